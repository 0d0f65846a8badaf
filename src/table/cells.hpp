#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riata/notice.hpp"
#include "riata/table.hpp"
#include "table/cell/cell.hpp"

namespace riata {

/// Turns a position in a column into the row number that a user sees, counted from 1.
struct RowNumbers {
  Index before = 0;             ///< Rows in earlier batches.
  std::span<const Index> kept;  ///< Where each row stood in its batch. Empty if none was left out.

  [[nodiscard]] Index of(Index position) const { return before + (kept.empty() ? position : kept[position]) + 1; }
};

std::string_view kind_name(Column::Kind kind);

/// The value that the text spells in a column of this kind: a plain number, true or false, or a date that
/// cannot be read in two ways.
std::optional<double> parse_cell(std::string_view text, Column::Kind kind);

/// The shortest text that `parse_cell` reads as this value.
std::string format_cell(double value, Column::Kind kind);

/// 12 for 12.0, which is how pandas writes an integer in a column with a missing cell. Other text stays as it is.
std::string_view without_point_zero(std::string_view text);

/// The column's cells as values of the given kind. Throws for the first that is not one.
std::vector<double> to_numbers(const Column& column, Column::Kind kind, const RowNumbers& rows);

/// From 2^53 on, a double cannot tell one integer from the next.
inline bool is_long(double value) { return std::abs(value) >= 0x1p53; }
bool has_long_numbers(std::span<const double> values);
/// For `Column::remainders`: what a long value lacks of the integer that it was rounded from. The integer is given
/// modulo 2^64, or as text, which has no remainder unless it is plain digits.
std::int64_t remainder_of(std::uint64_t low_bits, double value);
std::int64_t remainder_of(std::string_view text, double value);

/// A value as a level: as `format_cell` has it, but with every digit of a long number, and only those of a float32.
std::string format_level(double value, Column::Kind kind, std::int64_t remainder = 0,
                         int precision = Column().precision);

/// A text column with a level for each distinct value.
Column to_text(const Column& values);

/// Gives each level a new spelling, or none to make its cells missing. Levels that come to be alike are united.
void respell_levels(Column& text, const std::function<std::optional<std::string_view>(std::string_view)>& spelling);

/// How many cells are NaN. Throws for an infinite one.
Index count_missing(std::span<const double> values, std::string_view name, const RowNumbers& rows);

/// Throws unless the column can be used as one of a table with this many rows.
void check_column(const Column& column, Index rows);

Notice filled_notice(Index cells, std::span<const std::string> columns);

std::vector<std::string> column_names(const Table& table);

}  // namespace riata
