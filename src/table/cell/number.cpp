// Numbers and keywords, as programs and people write them.

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>

#include "base/names.hpp"
#include "table/cell/date.hpp"
#include "table/cell/decimal.hpp"

namespace riata {
namespace {

using Spellings = std::initializer_list<std::string_view>;

const Spellings minus_signs = {"-", "−", "–"};
const Spellings symbols = {"$",   "€",   "£",   "¥",   "₹",   "%",   "₩",   "₽",   "₺",   "₪",   "₱",   "₦",
                           "₫",   "฿",   "R$",  "US$", "A$",  "AU$", "C$",  "CA$", "NZ$", "HK$", "S$",  "MX$",
                           "NT$", "Rs.", "Rs",  "Rp",  "kr.", "kr",  "zł",  "Kč",  "USD", "EUR", "GBP", "JPY",
                           "CHF", "CNY", "RMB", "AUD", "NZD", "HKD", "SGD", "SEK", "NOK", "DKK", "ISK", "PLN",
                           "CZK", "HUF", "BGN", "RUB", "UAH", "INR", "PKR", "BDT", "KRW", "TWD", "THB", "IDR",
                           "MYR", "VND", "BRL", "MXN", "CLP", "ZAR", "NGN", "EGP", "AED", "ILS"};
// Currencies that also start other labels, as in CAD 101, PHP 7 and RON 95. They are judged as a unit like kg is.
const Spellings doubtful_currencies = {"CAD", "PHP", "RON", "COP", "PEN", "ARS", "SAR", "TRY", "KES"};
const Spellings blank_groupers = {" ", "\u00A0", "\u202F", "\u2009", "'", "’"};
constexpr std::size_t longest_unit = 8;
constexpr std::size_t longest_keyword = 9;  // "-infinity"

/// Removes and returns the spelling that the text starts with, if there is one.
std::string_view take_prefix(std::string_view& text, Spellings spellings) {
  for (const std::string_view spelling : spellings) {
    if (text.empty() || text.front() != spelling.front() || !text.starts_with(spelling)) continue;
    text.remove_prefix(spelling.size());
    return spelling;
  }
  return {};
}

std::string_view take_symbol(std::string_view& text) {
  if (text.empty() || is_digit(text.front())) return {};
  std::string_view rest = text;
  std::string_view symbol = take_prefix(rest, symbols);
  if (symbol.empty()) symbol = take_prefix(rest, doubtful_currencies);
  // Letters that run into plain digits make a code, such as EUR2, Rs1234 or CAD-101.
  const std::string_view serial = rest.substr(rest.starts_with('-') ? 1 : 0);
  if (symbol.empty() || (is_letter(symbol.back()) && std::ranges::all_of(serial, is_digit))) return {};
  text = trimmed(rest);
  return symbol;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// Takes the digits before the decimal mark. They may come in threes, or as in India in twos and a last three.
std::string take_whole_part(std::string_view& text, std::string_view grouper) {
  std::string digits(take_digits(text));
  if (digits.empty() || digits.size() > 3 || digits.front() == '0') return digits;
  std::string grouped = digits;
  for (std::string_view rest = text;
       !take_prefix(rest, {grouper}).empty() || !take_prefix(rest, blank_groupers).empty();) {
    const std::string_view group = take_digits(rest);
    if (group.size() != 3 && (group.size() != 2 || grouper != ",")) break;
    grouped += group;
    if (group.size() == 2) continue;
    digits = grouped;
    text = rest;
  }
  return digits;
}

/// Takes an unsigned number that is written with this decimal mark.
std::optional<double> take_magnitude(std::string_view& text, char mark) {
  std::string plain = take_whole_part(text, mark == '.' ? "," : ".");
  if (text.starts_with(mark)) {
    text.remove_prefix(1);
    // Prices such as 12.- and 12,-- have a dash for no cents.
    const std::string_view decimals = take_digits(text);
    while (!plain.empty() && decimals.empty() && !take_prefix(text, minus_signs).empty()) continue;
    plain.append(".").append(decimals);
  }
  if (plain.empty() || plain == ".") return std::nullopt;
  bool tiny = false;
  if (std::string_view rest = text; !take_prefix(rest, {"e", "E", "D"}).empty()) {
    const std::string_view sign = take_prefix(rest, {"+", "-"});
    // Fortran's D always has a sign after it, and codes such as 1D4 have none.
    if (const std::string_view digits = take_digits(rest); !digits.empty() && (!sign.empty() || text.front() != 'D')) {
      plain.append("e").append(sign).append(digits);
      tiny = sign == "-";
      text = rest;
    }
  }
  return read_plain_number(plain).value_or(tiny ? 0 : HUGE_VAL);
}

/// The unit that makes up all of the text, such as kg, m/s or €. An empty text has the empty unit.
std::optional<std::string_view> as_unit(std::string_view text) {
  text = trimmed(text);
  if (text.empty() || is_symbol(text)) return text;

  const auto spells = [&](char byte) { return is_letter(byte) || static_cast<unsigned char>(byte) > 0x7F; };
  const std::string_view stem =
      text.substr(0, text.ends_with("m2") || text.ends_with("m3") ? text.size() - 1 : text.size());
  const bool spelt =
      spells(stem.front()) && std::ranges::all_of(stem, [&](char byte) { return spells(byte) || byte == '/'; });
  return spelt && text.size() <= longest_unit ? std::optional(text) : std::nullopt;
}

struct Quantity {
  double value = 0;
  std::string_view unit;
};

/// All of the text as a number with this decimal mark. A sign may also be written as (5) or 5-.
std::optional<Quantity> read_quantity(std::string_view text, char mark) {
  std::string_view unit = take_symbol(text);
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  if (bracketed) text = text.substr(1, text.size() - 2);
  bool negative = bracketed || !take_prefix(text, minus_signs).empty();
  if (!negative) take_prefix(text, {"+"});
  if (unit.empty()) unit = take_symbol(text);
  const std::optional<double> magnitude = take_magnitude(text, mark);
  if (!magnitude) return std::nullopt;
  const bool dash = !negative && !take_prefix(text, minus_signs).empty();
  const std::optional<std::string_view> after = as_unit(text);
  if (!after || (!after->empty() && !unit.empty())) return std::nullopt;
  // A dash that joins a word, as in 12-month, is a hyphen. Only accounts put a minus sign last, so only before money.
  if (dash && month_named(*after)) return std::nullopt;
  const bool joins = !text.empty() && is_letter(text.front());
  if (dash && !joins && (after->empty() || is_symbol(*after) || std::ranges::contains(doubtful_currencies, *after)))
    negative = true;
  return Quantity{.value = negative ? -*magnitude : *magnitude, .unit = unit.empty() ? *after : unit};
}

}  // namespace

bool is_symbol(std::string_view unit) { return std::ranges::contains(symbols, unit); }

const char* parse_decimal(const char* start, const char* end, char mark, double& value) {
  const fast_float::parse_options notation{fast_float::chars_format::general, mark};
  const auto [stop, error] = fast_float::from_chars_advanced(start, end, value, notation);
  return error == std::errc() && std::isfinite(value) ? stop : nullptr;
}

std::optional<double> read_plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  if (text.empty() || parse_decimal(text.begin(), text.end(), '.', value) != text.end()) return std::nullopt;
  return value;
}

std::optional<Cell> read_number(std::string_view text) {
  if (std::ranges::none_of(text, is_digit)) return std::nullopt;
  if (std::string_view rest = text; is_letter(text.front()) && take_symbol(rest).empty()) return std::nullopt;
  const std::optional<Quantity> point = read_quantity(text, '.');
  const std::optional<Quantity> comma = read_quantity(text, ',');
  if (!point && !comma) return std::nullopt;
  Cell cell{.shape = point ? Shape::point : Shape::comma,
            .value = point ? point->value : 0,
            .other = comma ? comma->value : 0,
            .unit = point ? point->unit : comma->unit};
  if (point && comma) {
    const bool has_point = text.contains('.');
    cell.shape = cell.value == cell.other ? Shape::whole : has_point ? Shape::point_or_group : Shape::comma_or_group;
  }
  if (std::isinf(cell.value) || std::isinf(cell.other)) cell.shape = Shape::infinite;
  return cell;
}

std::optional<Cell> read_keyword(std::string_view text) {
  if (text.size() > longest_keyword) return std::nullopt;
  const std::string lowered = lower_case(text);
  std::string_view word = lowered;
  if (word == "t" || word == "true") return Cell{.shape = Shape::boolean, .value = 1};
  if (word == "f" || word == "false") return Cell{.shape = Shape::boolean, .value = 0};
  if (word == "y" || word == "yes") return Cell{.shape = Shape::answer, .value = 1};
  if (word == "n" || word == "no") return Cell{.shape = Shape::answer, .value = 0};
  take_prefix(word, {"+", "-"});
  if (word == "inf" || word == "infinity" || word == "∞") return Cell{.shape = Shape::infinite};
  return std::nullopt;
}

}  // namespace riata
