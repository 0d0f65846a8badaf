#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riata/notice.hpp"
#include "riata/table.hpp"

namespace riata {

/// Turns a position in a column into the row number that a user sees, counted from 1.
struct RowNumbers {
  Index before = 0;             ///< Rows in earlier batches.
  std::span<const Index> kept;  ///< Where each row stood in its batch. Empty if none was left out.

  [[nodiscard]] Index of(Index position) const { return before + (kept.empty() ? position : kept[position]) + 1; }
};

std::string_view kind_name(Column::Kind kind);

/// The value that the text spells in a column of this kind: a number, true or false, or an ISO 8601 date.
std::optional<double> parse_cell(std::string_view text, Column::Kind kind);

/// NA, NaN, null, ? and the like, as people and programs write a missing value. An empty cell is not among them.
bool spells_missing(std::string_view text);
std::span<const std::string_view> usual_missing_spellings();

/// The shortest text that `parse_cell` reads as this value.
std::string format_cell(double value, Column::Kind kind);

/// 12 for 12.0, which is how pandas writes an integer in a column with a missing cell. Other text stays as it is.
std::string_view without_point_zero(std::string_view text);

/// The column's cells as values of the given kind. Throws for the first that is not one.
std::vector<double> to_numbers(const Column& column, Column::Kind kind, const RowNumbers& rows);

/// A text column with a level for each distinct value.
Column to_text(std::span<const double> values, Column::Kind kind);

/// How many cells are NaN. Throws for an infinite one.
Index count_missing(std::span<const double> values, std::string_view name, const RowNumbers& rows);

/// Throws unless the column can be used as one of a table with this many rows.
void check_column(const Column& column, Index rows);

Notice filled_notice(Index cells, std::span<const std::string> columns);

std::vector<std::string> column_names(const Table& table);

}  // namespace riata
