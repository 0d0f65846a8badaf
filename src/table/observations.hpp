#pragma once

#include <span>
#include <string>
#include <vector>

#include "riata/dataset.hpp"
#include "table/cells.hpp"
#include "table/encoding.hpp"
#include "table/extremes.hpp"
#include "table/roles.hpp"

namespace riata {

/// Signs that a target which was given apart from the table was taken from one of its columns.
struct Kinship {
  bool namesake = false;  ///< It has the column's name.
  bool copy = false;      ///< It has the value of each cell that is not missing.
};

/// A column that may become terms, with what the user said of it.
struct Candidate {
  Column column;
  bool keep = false;
  bool categorical = false;
  Kinship kinship;
};

/// The column that each role was given by, as in `Encoding::offset`.
using RoleNames = ByRole<std::optional<std::string>>;

/// The rows of a table that have a target and a positive weight, with its columns sorted by role.
struct Observations {
  std::string target;
  Input classes;             ///< As in `Encoding`.
  Extremes target_extremes;  ///< In its own units. Empty for classes.
  std::vector<Candidate> predictors;
  std::vector<double> y;
  std::vector<double> weights;  ///< Empty without that role, like each of `row_fields`.
  std::vector<double> groups;   ///< As from `group_codes`, so that batches agree.
  std::vector<double> times;
  std::vector<double> offset;  ///< This and the next two are as in `Dataset::Contents`.
  std::vector<double> event;
  std::vector<double> strata;
  Input strata_levels;
  RoleNames role_names;
  std::vector<Index> input_rows;  ///< Where each row stood in the table. Empty if none was left out.
  Index rows_before = 0;          ///< In earlier batches.
  Index table_rows = 0;
  Index rows_without_target = 0;

  [[nodiscard]] Index rows() const { return std::ssize(y); }
  [[nodiscard]] RowNumbers row_numbers() const { return {.before = rows_before, .kept = input_rows}; }
};

/// Checks the roles and the cells that they govern. The result may have no rows. The target is coded by `classes` if
/// they are given, and else by those that it holds.
Observations observe(Table table, const Roles& roles, const Transforms& transforms, Index rows_before = 0,
                     const Input* classes = nullptr);

/// The same without predictors, and with the target coded as it is for a model that has this encoding.
Observations observe_roles(const Table& table, const Roles& roles, const Encoding& encoding, Index rows_before = 0);

/// The public one, for cells that have been read, with the row numbers for its errors.
std::vector<double> role_numbers(Role role, Column cells, const RowNumbers& rows);

/// Has the encoding remember the roles that its model will need again. Strata take their levels too.
void record_roles(const RoleNames& names, const Input& strata_levels, Encoding& encoding);

/// Throws, with the reason, if none of a table's rows is in use.
void require_rows(Index table_rows, Index in_use, Index without_target, const std::string& target);

}  // namespace riata
