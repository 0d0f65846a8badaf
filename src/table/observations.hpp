#pragma once

#include <span>
#include <vector>

#include "riata/dataset.hpp"
#include "table/cells.hpp"

namespace riata {

/// A column that may become terms, with what the user said of it.
struct Candidate {
  Column column;
  bool keep = false;
  bool categorical = false;
};

/// The rows of a table that have a target and a positive weight, with its columns sorted by role.
struct Observations {
  std::string target;
  std::vector<Candidate> predictors;
  std::vector<double> y;
  std::vector<double> weights;  ///< Empty without that role, like the next two.
  std::vector<double> groups;   ///< A text group is a hash of its name, so that batches agree.
  std::vector<double> times;
  std::vector<Index> input_rows;  ///< Where each row stood in the table. Empty if none was left out.
  Index rows_before = 0;          ///< In earlier batches.
  Index table_rows = 0;
  Index rows_without_target = 0;

  [[nodiscard]] Index rows() const { return std::ssize(y); }
  [[nodiscard]] RowNumbers row_numbers() const { return {.before = rows_before, .kept = input_rows}; }
};

/// Checks the roles and the cells that they govern. The result may have no rows.
Observations observe(Table table, const Roles& roles, bool log_target, Index rows_before = 0);

/// Leaves only these rows, which are ascending.
void keep_rows(Column& column, std::span<const Index> rows);

/// Throws, with the reason, if none of a table's rows is in use.
void require_rows(Index table_rows, Index in_use, Index without_target, const std::string& target);

/// The position of the column that the user named for a purpose. Throws with the nearest name.
std::size_t find_column(std::span<const std::string> names, const std::string& typed, std::string_view purpose);

}  // namespace riata
