#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "riata/table.hpp"

namespace riata {

/// Numbers texts in the order in which they first come. Open addressing keeps a million levels quick.
class LevelIndex {
 public:
  /// The text's code, which is new if the text is.
  std::int32_t add(std::string_view text) {
    const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
    Slot& slot = slots_[position(text, hash)];
    if (slot.code != Column::missing_code) return slot.code;
    const auto code = static_cast<std::int32_t>(levels_.size());
    slot = {.hash = hash, .code = code};
    levels_.emplace_back(text);
    if (2 * levels_.size() > slots_.size()) grow();
    return code;
  }

  /// `Column::missing_code` for a text that was not added.
  [[nodiscard]] std::int32_t find(std::string_view text) const {
    return slots_[position(text, static_cast<std::uint32_t>(std::hash<std::string_view>()(text)))].code;
  }

  [[nodiscard]] const std::vector<std::string>& levels() const& { return levels_; }
  [[nodiscard]] std::vector<std::string> levels() && { return std::move(levels_); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t code = Column::missing_code;
  };

  [[nodiscard]] std::size_t position(std::string_view text, std::uint32_t hash) const {
    for (std::size_t probe = hash;; ++probe) {
      const std::size_t at = probe & (slots_.size() - 1);
      const Slot& slot = slots_[at];
      if (slot.code == Column::missing_code || (slot.hash == hash && levels_[slot.code] == text)) return at;
    }
  }

  void grow() {
    std::vector<Slot> wider(2 * slots_.size());
    for (const Slot& slot : slots_) {
      if (slot.code == Column::missing_code) continue;
      std::size_t probe = slot.hash;
      while (wider[probe & (wider.size() - 1)].code != Column::missing_code) ++probe;
      wider[probe & (wider.size() - 1)] = slot;
    }
    slots_ = std::move(wider);
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);  ///< A power of two, at most half full.
  std::vector<std::string> levels_;
};

}  // namespace riata
