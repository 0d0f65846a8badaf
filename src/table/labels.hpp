#pragma once

// Columns as labels of the rows: their groups, their order in time, their classes.

#include <span>
#include <string>
#include <vector>

#include "table/cells.hpp"
#include "table/encoding.hpp"

namespace riata {

/// Throws unless the column can be used in a table of this many rows, and reads its cells if they are `unread`.
/// Every column that has a role or is a predictor comes through here, and no other.
Column used(Column column, Index rows, const CellOptions& options = {}, std::optional<Column::Kind> kind = {});
/// The same for groups, whose text stays as it is spelt: NA is a group like any other.
Column used_groups(Column column, Index rows, CellOptions options = {});

[[nodiscard]] bool is_missing(const Column& column, Index row);

/// Leaves only these rows, which are ascending.
void keep_rows(Column& column, std::span<const Index> rows);

/// Puts levels in their order, each once: numbers by value, then text by its bytes.
void sort_levels(std::vector<std::string>& levels);

/// `time_order`, with the row numbers for its error.
std::vector<double> time_order(Column labels, const RowNumbers& rows);

/// Whether a target of text with these different cells holds labels, and not numbers of which some are misspelt.
bool are_labels(std::span<const std::string> levels);

/// The classes that the cells hold, as the levels of the result. It has none if the rule takes them for numbers.
Input classes_of(const Column& target, Classes rule);

/// Each cell's position among the levels. NaN is a missing cell. Throws for another level, naming the `kind` of these.
std::vector<double> level_positions(const Column& column, const Input& levels, std::string_view kind,
                                    const RowNumbers& rows);

/// Each cell's position among the classes or, without classes, its number. NaN is a missing cell.
std::vector<double> target_values(Column target, const Input& classes, const RowNumbers& rows);

}  // namespace riata
