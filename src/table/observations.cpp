#include "table/observations.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "linalg/types.hpp"
#include "table/labels.hpp"
#include "table/roles.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

/// Copies of the cells that have a role, whether they were named or given apart.
struct RoleCells {
  Column target;
  std::optional<Column> weights;
  std::optional<Column> groups;
  std::optional<Column> time;
};

RoleCells role_cells(const Table& table, const Roles& roles) {
  const RoleColumns named = find_roles(column_names(table), roles);
  const auto cells = [&](std::optional<std::size_t> position, const std::optional<Column>& values,
                         const char* unnamed) -> std::optional<Column> {
    if (!position && !values) return std::nullopt;
    Column column = position ? table.columns[*position] : *values;
    if (!position && column.name.empty()) column.name = unnamed;
    if (&values == &roles.group_values) return used_groups(std::move(column), table.rows(), table.options);
    return used(std::move(column), table.rows(), table.options);
  };
  return {.target = cells(named.target, roles.target_values, "y").value_or(Column()),
          .weights = cells(named.weights, roles.weight_values, "weights"),
          .groups = cells(named.groups, roles.group_values, "groups"),
          .time = cells(named.time, roles.time_values, "time")};
}

/// Leaves the rows that have a target and a positive weight, and returns an account of them with their weights.
Observations select_rows(RoleCells& cells, Index rows_before) {
  Observations found{.target = cells.target.name, .rows_before = rows_before, .table_rows = cells.target.size()};
  const RowNumbers all = found.row_numbers();
  std::vector<double> weights;
  if (cells.weights) weights = target_values(*cells.weights, {}, all);
  Indices kept;
  kept.reserve(found.table_rows);
  for (Index row = 0; row < found.table_rows; ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    if (weight == 0) continue;
    if (is_missing(cells.target, row)) {
      ++found.rows_without_target;
      continue;
    }
    kept.push_back(row);
    if (!cells.weights) continue;
    if (weight < 0 || !std::isfinite(weight)) {
      fail("the weight in row {} of column {} is {}; it must be a finite number, 0 or more", all.of(row),
           in_quotes(cells.weights->name), std::isnan(weight) ? "missing" : fmt::format("{}", weight));
    }
    found.weights.push_back(weight);
  }
  if (std::ssize(kept) == found.table_rows) return found;
  keep_rows(cells.target, kept);
  if (cells.groups) keep_rows(*cells.groups, kept);
  if (cells.time) keep_rows(*cells.time, kept);
  found.input_rows = std::move(kept);
  return found;
}

Column required(Column column, std::string_view what, const RowNumbers& rows) {
  count_missing(column.numbers, column.name, rows);
  for (Index row = 0; row < column.size(); ++row) {
    if (is_missing(column, row))
      fail("column {} is empty in row {}; each row needs a {}", in_quotes(column.name), rows.of(row), what);
  }
  return column;
}

void take_logs(Observations& found) {
  if (found.classes.categorical()) fail("the target {} holds classes, which have no log", in_quotes(found.target));
  for (Index row = 0; row < found.rows(); ++row) {
    if (found.y[row] <= 0) {
      fail("the target {} is {} in row {}; a log target must be above 0", in_quotes(found.target), found.y[row],
           found.row_numbers().of(row));
    }
    found.y[row] = std::log(found.y[row]);
  }
}

/// Turns the cells of the rows in use into numbers. The classes are known.
void read_roles(RoleCells cells, bool log_target, Observations& found) {
  const RowNumbers rows = found.row_numbers();
  found.y = target_values(std::move(cells.target), found.classes, rows);
  count_missing(found.y, found.target, rows);
  if (!found.classes.categorical()) found.target_extremes = Extremes::of(found.y);
  if (cells.groups) found.groups = group_codes(required(*cells.groups, "group", rows));
  if (cells.time) found.times = time_order(required(*cells.time, "time", rows), rows);
  if (log_target) take_logs(found);
}

/// Whether each cell that is not missing is the target's, whatever their types and to the precision of a float32.
bool holds_target(const Column& column, const Column& target) {
  const auto number = [](const Column& own, const Column& other, Index row) {
    return own.kind == Kind::text ? parse_cell(own.levels[own.codes[row]], other.kind).value_or(undefined)
                                  : own.numbers[row];
  };
  const auto same = [&](Index row) {
    if (is_missing(column, row)) return true;
    if (column.kind == Kind::text && target.kind == Kind::text)
      return column.levels[column.codes[row]] == target.levels[target.codes[row]];
    const double cell = number(column, target, row);
    const double value = number(target, column, row);
    return cell == value || static_cast<float>(cell) == value || cell == static_cast<float>(value);
  };
  return std::ranges::all_of(std::views::iota(Index{0}, column.size()), same);
}

}  // namespace

void require_rows(Index table_rows, Index in_use, Index without_target, const std::string& target) {
  if (in_use > 0) return;
  if (table_rows == 0) fail("the table has no rows");
  if (without_target == 0) fail("all weights are zero; at least one must be positive");
  fail("no row is left to fit: the target {} is missing in all {}", in_quotes(target), count_of(without_target, "row"));
}

Observations observe(Table table, const Roles& roles, const Transforms& transforms, Index rows_before) {
  const std::vector<ColumnUse> uses = column_uses(column_names(table), roles);
  RoleCells cells = role_cells(table, roles);
  Observations found = select_rows(cells, rows_before);
  for (auto [column, use] : std::views::zip(table.columns, uses)) {
    if (use.predictor)
      found.predictors.push_back({.column = std::move(column), .keep = use.keep, .categorical = use.categorical});
  }
  const auto prepare = [&](Candidate& candidate) {
    Column& column = candidate.column;
    column = used(std::move(column), found.table_rows, table.options);
    if (candidate.categorical && column.kind == Kind::text) respell_levels(column, without_point_zero);
    if (cells.target.size() < found.table_rows) keep_rows(column, found.input_rows);
    if (!roles.target_values || candidate.keep) return;
    candidate.kinship = {.namesake = !column.name.empty() && column.name == roles.target_values->name,
                         .copy = holds_target(column, cells.target)};
  };
  const Index columns = std::ssize(found.predictors);
  const auto has_work = [&](const Candidate& candidate) {
    return cells.target.size() < found.table_rows || candidate.column.kind == Kind::text;
  };
  const Index work = std::ranges::count_if(found.predictors, has_work) * found.table_rows;
  parallel_ranges(columns, task_count(static_cast<double>(work)), [&](Index, Index begin, Index end) {
    std::ranges::for_each(std::span(found.predictors).subspan(begin, end - begin), prepare);
  });
  found.classes = classes_of(cells.target, transforms.classes);
  read_roles(std::move(cells), transforms.log_target, found);
  return found;
}

Observations observe_roles(const Table& table, const Roles& roles, const Encoding& encoding) {
  RoleCells cells = role_cells(table, roles);
  Observations found = select_rows(cells, 0);
  found.classes = encoding.classes;
  read_roles(std::move(cells), encoding.transforms.log_target, found);
  return found;
}

}  // namespace riata
