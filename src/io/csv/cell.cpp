#include "io/csv/cell.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <span>

#include "base/names.hpp"
#include "io/csv/cursor.hpp"
#include "io/decimal.hpp"
#include "table/cells.hpp"

namespace riata::io {
namespace {

using Spellings = std::initializer_list<std::string_view>;

const Spellings minus_signs = {"-", "−"};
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

constexpr bool is_letter(char byte) { return (byte | ' ') >= 'a' && (byte | ' ') <= 'z'; }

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
  // Letters that run into plain digits make a code, such as EUR2 or Rs1234.
  if (symbol.empty() || (is_letter(symbol.back()) && std::ranges::all_of(rest, is_digit))) return {};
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
    plain.append(".").append(take_digits(text));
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
  double value = 0;
  if (scan_decimal(plain.c_str(), '.', value) != nullptr) return value;
  return tiny ? 0 : HUGE_VAL;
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
  if (!negative) negative = !take_prefix(text, minus_signs).empty();
  const std::optional<std::string_view> after = as_unit(text);
  if (!after || (!after->empty() && !unit.empty())) return std::nullopt;
  return Quantity{.value = negative ? -*magnitude : *magnitude, .unit = unit.empty() ? *after : unit};
}

/// The usual case, without the cost of trying both marks.
std::optional<Cell> read_plain_number(std::string_view text) {
  double value = 0;
  if (scan_decimal(text.data(), '.', value) != text.data() + text.size()) return std::nullopt;
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return Cell{.shape = Shape::whole, .value = value, .other = value};
  const bool may_group = text.size() == point + 4 && std::abs(value) >= 1;
  return may_group ? std::nullopt : std::optional(Cell{.shape = Shape::point, .value = value});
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
    const bool has_point = text.find('.') != std::string_view::npos;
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

/// The one order that a model's dates had, if there is one.
DateOrder common_order(const Notations& notations) {
  DateOrder common = DateOrder::automatic;
  for (const auto& [name, notation] : notations) {
    if (notation.date_order == DateOrder::automatic) continue;
    if (common != DateOrder::automatic && common != notation.date_order) return DateOrder::automatic;
    common = notation.date_order;
  }
  return common;
}

}  // namespace

bool is_symbol(std::string_view unit) { return std::ranges::find(symbols, unit) != symbols.end(); }

CellReader::CellReader(const ReadOptions& options)
    : usual_missing_(options.usual_missing),
      date_order_(options.date_order),
      likely_order_(common_order(options.expected)) {
  for (const std::string& spelling : options.missing) {
    const std::string& text = missing_.emplace_back(trimmed(spelling));
    double value = 0;
    if (scan_decimal(text.c_str(), '.', value) == text.c_str() + text.size()) missing_numbers_.push_back(value);
  }
}

bool CellReader::is_missing(std::string_view text) const {
  return text.empty() || (usual_missing_ && spells_missing(text)) ||
         std::ranges::find(missing_, text) != missing_.end();
}

Cell CellReader::read(std::string_view text) const {
  if (is_missing(text)) return {.shape = Shape::missing};
  if (const std::optional<Cell> plain = read_plain_number(text)) return *plain;
  if (const std::optional<Cell> date = read_date(text, date_order_, likely_order_)) return *date;
  if (const std::optional<Cell> number = read_number(text)) return *number;
  return read_keyword(text).value_or(Cell{});
}

}  // namespace riata::io
