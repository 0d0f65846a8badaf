#include "table/cell/cell.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "table/cell/date.hpp"

namespace riata {
namespace {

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

/// The nearest number with this many significant bits.
double rounded(double value, int precision) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, precision)), exponent - precision);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_padding = [](char byte) { return byte == ' ' || byte == '\t' || byte == '\0'; };
  while (!text.empty() && (is_padding(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_padding(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_padding(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_padding(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

std::span<const std::string_view> usual_missing_spellings() {
  // "None" and "-" are left out: the first is often a level, and accountants write the second for zero.
  static constexpr auto spellings =
      std::to_array<std::string_view>({"NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "null", "NULL", "Null",
                                       "?", ".", "#N/A", "<NA>", "NaT", "\\N"});
  return spellings;
}

bool spells_missing(std::string_view text) { return std::ranges::contains(usual_missing_spellings(), text); }

CellReader::CellReader(CellOptions options)
    : options_(std::move(options)), likely_order_(common_order(options_.expected)) {
  for (std::string& spelling : options_.missing) {
    spelling = std::string(trimmed(spelling));
    const Cell cell = read_value(spelling);
    if (const std::optional<double> plain = read_plain_number(spelling)) {
      missing_numbers_.push_back(*plain);
    } else if (cell.unit.empty() &&
               (cell.shape == Shape::comma || (cell.shape == Shape::comma_or_group && options_.decimal == ','))) {
      missing_numbers_.push_back(cell.other);
    } else if (is_date(cell.shape) && cell.shape < Shape::either_first) {
      missing_dates_.push_back(cell.value);
    }
  }
}

bool CellReader::is_named_missing(std::string_view text) const {
  if (std::ranges::contains(options_.missing, text)) return true;
  const std::optional<double> number = missing_numbers_.empty() ? std::nullopt : read_plain_number(text);
  // A label such as 09 is not the code 9.
  return number && text.contains('.') && std::ranges::contains(missing_numbers_, *number);
}

bool CellReader::is_missing(std::string_view text) const {
  return text.empty() || (options_.usual_missing && spells_missing(text)) || is_named_missing(text);
}

std::optional<std::string_view> CellReader::level(std::string_view cell, std::span<const std::string> labels) const {
  const std::string_view text = trimmed(cell);
  const std::string_view spelling = std::ranges::contains(labels, cell) ? cell : text;
  if (std::ranges::contains(labels, spelling) ? is_named_missing(text) : is_missing(text)) return std::nullopt;
  return spelling;
}

void CellReader::blank(std::span<double> values, Column::Kind kind, int precision) const {
  if (kind == Column::Kind::boolean) return;
  for (const double code : kind == Column::Kind::date ? missing_dates_ : missing_numbers_)
    std::ranges::replace(values, rounded(code, precision), std::numeric_limits<double>::quiet_NaN());
}

Cell CellReader::read(std::string_view text) const {
  return is_missing(text) ? Cell{.shape = Shape::missing} : read_value(text);
}

Cell CellReader::read_value(std::string_view text) const {
  // The usual case, without the cost of trying both marks.
  if (const std::optional<double> value = read_plain_number(text)) {
    const std::size_t point = text.find('.');
    if (point == std::string_view::npos) return {.shape = Shape::whole, .value = *value, .other = *value};
    const bool may_group = text.size() == point + 4 && std::abs(*value) >= 1;
    if (!may_group) return {.shape = Shape::point, .value = *value};
  }
  return read_date(text, options_.date_order, likely_order_)
      .or_else([&] { return read_number(text); })
      .or_else([&] { return read_keyword(text); })
      .value_or(Cell{});
}

}  // namespace riata
