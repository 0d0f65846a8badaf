#include "base/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

namespace riata {
namespace {

constexpr std::size_t longest_shown = 120;  // Bytes: a line of a terminal. It also bounds the quadratic edit distance.
constexpr std::size_t most_listed = 5;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// Insertions, deletions, substitutions and swaps of neighbours (the optimal string alignment distance).
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> before(to.size() + 1);
  std::vector<std::size_t> previous(to.size() + 1);
  std::vector<std::size_t> current(to.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    current[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t substituted = previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, substituted});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) current[j] = std::min(current[j], before[j - 2] + 1);
    }
    std::swap(before, previous);
    std::swap(previous, current);
  }
  return previous.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = std::min(text.size(), longest_shown);
  while (length > 0 && length < text.size() && continues_character(text[length])) --length;
  std::string shown = "'";
  for (std::size_t i = 0; i < length; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are control characters too.
    const bool upper_control = byte == 0xC2 && i + 1 < length && static_cast<unsigned char>(text[i + 1]) < 0xA0;
    if (upper_control) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[i];
    }
  }
  return shown + (length < text.size() ? "...'" : "'");
}

std::string name_list(std::span<const std::string> names) {
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), most_listed))) {
    list += (list.empty() ? "" : ", ") + in_quotes(name);
  }
  if (names.size() > most_listed) list += fmt::format(" and {} more", names.size() - most_listed);
  return list;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::size_t> find_name(std::string_view typed, std::span<const std::string> names) {
  if (const auto exact = std::ranges::find(names, typed); exact != names.end()) return exact - names.begin();
  const auto bare = [](std::string_view name) {
    name.remove_prefix(std::min(name.find_first_not_of(" \t"), name.size()));
    return name.substr(0, name.find_last_not_of(" \t") + 1);
  };
  const std::string lowered = lower_case(bare(typed));
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (bare(names[i]).size() != lowered.size() || lower_case(bare(names[i])) != lowered) continue;
    if (found) return std::nullopt;
    found = i;
  }
  return found;
}

std::string nearest_name(std::string_view typed, std::span<const std::string> names) {
  const std::string wanted = lower_case(typed.substr(0, longest_shown));
  std::string nearest;
  double least = std::numeric_limits<double>::infinity();
  for (const std::string& name : names) {
    const std::string candidate = lower_case(std::string_view(name).substr(0, longest_shown));
    auto distance = static_cast<double>(edit_distance(wanted, candidate));
    // One who types "price" means "SalePrice" rather than "Order", so a name that holds the text is under two edits.
    if (wanted.size() > 2 && candidate.contains(wanted)) distance = 2 * distance / (distance + 1);
    if (distance < least) {
      least = distance;
      nearest = name;
    }
  }
  return nearest;
}

}  // namespace riata
