#include "table/lookalikes.hpp"

#include <algorithm>
#include <array>

#include "table/cell/date.hpp"

namespace riata {
namespace {

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

bool is_part_of_date(std::string_view word) {
  static constexpr auto marks = std::to_array<std::string_view>({"T", "AM", "PM", "am", "pm", "st", "nd", "rd", "th"});
  return std::ranges::find(marks, word) != marks.end();
}

/// As in USD 5, R$ 5 and Rs. 5.
bool is_currency(std::string_view word, std::string_view after) {
  const bool iso_code = word.size() == 3 && std::ranges::all_of(word, is_capital) && after.starts_with(' ');
  return iso_code || after.starts_with('$') || word == "Rs" || word == "kr";
}

}  // namespace

bool looks_like_value(std::string_view text) {
  if (text.starts_with('[') || text.ends_with(']')) return false;  // An interval, which names a bin.
  bool has_digit = false;
  int units = 0;  // Also currencies and time zones.
  while (!text.empty() && units <= 1) {
    if (!is_letter(text.front())) {
      has_digit = has_digit || is_digit(text.front());
      text.remove_prefix(1);
      continue;
    }
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_letter));
    text.remove_prefix(word.size());
    if (month_named(word) || weekday_named(word) || (has_digit && is_part_of_date(word))) continue;
    if (!has_digit && !is_currency(word, text)) return false;
    units += text.starts_with('/') ? 0 : 1;  // km/h is one.
  }
  return has_digit && units <= 1;
}

}  // namespace riata
