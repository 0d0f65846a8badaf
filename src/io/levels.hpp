#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace riata::io {

/// Numbers different texts in the order in which they come. The table holds codes alone, with linear probing, so
/// looking a cell up allocates nothing.
class Levels {
 public:
  std::int32_t code(std::string_view text) {
    if (2 * texts_.size() >= slots_.size()) grow();
    std::int32_t& slot = find(text);
    if (slot == vacant) {
      slot = static_cast<std::int32_t>(texts_.size());
      texts_.emplace_back(text);
    }
    return slot;
  }

  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

  std::vector<std::string> take() {
    slots_.clear();
    return std::exchange(texts_, {});
  }

 private:
  static constexpr std::int32_t vacant = -1;
  static constexpr std::size_t least_slots = 8;

  std::int32_t& find(std::string_view text) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = std::hash<std::string_view>()(text) & mask;
    while (slots_[at] != vacant && texts_[slots_[at]] != text) at = (at + 1) & mask;
    return slots_[at];
  }

  void grow() {
    slots_.assign(std::max(least_slots, 2 * slots_.size()), vacant);
    for (std::int32_t code = 0; code < std::ssize(texts_); ++code) find(texts_[code]) = code;
  }

  std::vector<std::string> texts_;
  std::vector<std::int32_t> slots_;  ///< A power of two of them, at most half taken.
};

}  // namespace riata::io
