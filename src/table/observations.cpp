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
#include "table/events.hpp"
#include "table/labels.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

/// Copies of the cells that have a role, whether they were named or given apart.
struct RoleCells : ByRole<std::optional<Column>> {
  RoleNames names;
  std::optional<std::string> event_marker;

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `find_roles` insists on a target.
  Column& target() { return *(*this)[Role::target]; }
};

RoleCells role_cells(const Table& table, const Roles& roles) {
  const RoleColumns named = find_roles(column_names(table), roles);
  RoleCells cells{.event_marker = named.event_marker};
  for (const RoleField& field : role_fields) {
    const std::optional<std::size_t> position = named[field.role];
    const std::optional<Column>& values = roles.*field.values;
    if (!position && !values) continue;
    Column column = position ? table.columns[*position] : *values;
    const bool marked = field.role == Role::event && named.event_marker;
    cells.names[field.role] = !position ? "" : marked ? column.name + "=" + *named.event_marker : column.name;
    if (!position && column.name.empty()) column.name = field.unnamed;
    cells[field.role] = !position && field.role == Role::groups
                            ? used_groups(std::move(column), table.rows(), table.options)
                            : used(std::move(column), table.rows(), table.options);
  }
  return cells;
}

/// Leaves the rows that have a target and a positive weight, and returns an account of them with their weights.
Observations select_rows(RoleCells& cells, Index rows_before) {
  const Column& target = cells.target();
  const std::optional<Column> weight_cells = std::exchange(cells[Role::weights], std::nullopt);
  Observations found{
      .target = target.name, .role_names = cells.names, .rows_before = rows_before, .table_rows = target.size()};
  const RowNumbers all = found.row_numbers();
  std::vector<double> weights;
  if (weight_cells) weights = role_numbers(Role::weights, *weight_cells, all);
  Indices kept;
  kept.reserve(found.table_rows);
  for (Index row = 0; row < found.table_rows; ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    if (weight == 0) continue;
    if (is_missing(target, row)) {
      ++found.rows_without_target;
      continue;
    }
    kept.push_back(row);
    if (!weight_cells) continue;
    if (weight < 0 || !std::isfinite(weight)) {
      fail("the weight in row {} of column {} is {}; it must be a finite number, 0 or more", all.of(row),
           in_quotes(weight_cells->name), std::isnan(weight) ? "missing" : fmt::format("{}", weight));
    }
    found.weights.push_back(weight);
  }
  if (std::ssize(kept) == found.table_rows) return found;
  for (std::optional<Column>& column : cells.each) {
    if (column) keep_rows(*column, kept);
  }
  found.input_rows = std::move(kept);
  return found;
}

void require_cells(const Column& column, Role role, const RowNumbers& rows) {
  count_missing(column.numbers, column.name, rows);
  for (Index row = 0; row < column.size(); ++row) {
    if (!is_missing(column, row)) continue;
    fail("column {} is empty in row {}; {} needs a value in each row", in_quotes(column.name), rows.of(row),
         option_name(field_of(role).option));
  }
}

/// `holder` and `kind` are for the message: "the target 'price'", and "a log target".
void take_logs(std::span<double> values, const std::string& holder, std::string_view kind, const RowNumbers& rows) {
  for (const auto [row, value] : std::views::enumerate(values)) {
    if (value <= 0) fail("{} is {} in row {}; {} must be above 0", holder, value, rows.of(row), kind);
    value = std::log(value);
  }
}

/// Turns the cells of the rows in use into numbers. The classes are known, and the strata may be.
void read_roles(RoleCells cells, bool log_target, Observations& found) {
  const RowNumbers rows = found.row_numbers();
  found.y = target_values(std::move(cells.target()), found.classes, rows);
  count_missing(found.y, found.target, rows);
  if (!found.classes.categorical()) found.target_extremes = Extremes::of(found.y);
  if (log_target) {
    if (found.classes.categorical()) fail("the target {} holds classes, which have no log", in_quotes(found.target));
    take_logs(found.y, "the target " + in_quotes(found.target), "a log target", rows);
  }
  for (const RoleField& field : role_fields) {
    const std::optional<Column>& column = cells[field.role];
    if (column && field.role != Role::target) require_cells(*column, field.role, rows);
  }
  const auto numbers = [&](Role role) {
    const std::optional<Column>& column = cells[role];
    return column ? role_numbers(role, *column, rows) : std::vector<double>();
  };
  found.groups = numbers(Role::groups);
  found.times = numbers(Role::time);
  found.offset = numbers(Role::offset);
  if (const std::optional<Column>& exposure = cells[Role::exposure]) {
    std::vector<double> logs = numbers(Role::exposure);
    take_logs(logs, "column " + in_quotes(exposure->name), "an exposure", rows);
    found.offset.resize(logs.size());
    std::ranges::transform(found.offset, logs, found.offset.begin(), std::plus());
  }
  if (const std::optional<Column>& event = cells[Role::event])
    found.event = event_flags(*event, cells.event_marker, rows);
  if (const std::optional<Column>& strata = cells[Role::strata]) {
    if (!found.strata_levels.categorical()) found.strata_levels = classes_of(*strata, Classes::always);
    found.strata = level_positions(*strata, found.strata_levels, "strata", rows);
  }
}

/// Whether each cell that is not missing is that of `values`, whatever their types and to the precision of a float32.
bool holds_values(const Column& column, const Column& values) {
  const auto number = [](const Column& own, const Column& other, Index row) {
    return own.kind == Kind::text ? parse_cell(own.levels[own.codes[row]], other.kind).value_or(undefined)
                                  : own.numbers[row];
  };
  const auto same = [&](Index row) {
    if (is_missing(column, row)) return true;
    if (column.kind == Kind::text && values.kind == Kind::text)
      return column.levels[column.codes[row]] == values.levels[values.codes[row]];
    const double cell = number(column, values, row);
    const double value = number(values, column, row);
    return cell == value || static_cast<float>(cell) == value || cell == static_cast<float>(value);
  };
  return std::ranges::all_of(std::views::iota(Index{0}, column.size()), same);
}

/// Values that have a column's name and cells, as a Series of the table has, stand for that column where a model needs
/// the role again.
void claim_columns(const Roles& roles, const RoleCells& cells, Observations& found) {
  for (const Role role : {Role::offset, Role::exposure, Role::event, Role::strata}) {
    const std::optional<Column>& given = roles.*field_of(role).values;
    const std::optional<Column>& values = cells[role];
    if (!given || !values || given->name.empty()) continue;
    const auto source = std::ranges::find_if(found.predictors, [&](const Candidate& candidate) {
      return candidate.column.name == given->name && holds_values(candidate.column, *values);
    });
    if (source == found.predictors.end()) continue;
    found.role_names[role] = given->name;
    if (!source->keep) found.predictors.erase(source);
  }
}

}  // namespace

std::vector<double> role_numbers(Role role, Column cells, const RowNumbers& rows) {
  switch (role) {
    case Role::groups:
    case Role::strata:
      return group_codes(std::move(cells));
    case Role::time:
      return time_order(std::move(cells), rows);
    case Role::event:
      return event_flags(cells, std::nullopt, rows);
    default:
      return cells.kind == Kind::text ? to_numbers(cells, Kind::number, rows) : std::move(cells.numbers);
  }
}

std::vector<double> role_numbers(Role role, Column cells) {
  const Index rows = cells.size();
  if (cells.name.empty()) cells.name = field_of(role).unnamed;
  return role_numbers(role, role == Role::groups ? std::move(cells) : used(std::move(cells), rows), {});
}

void record_roles(const RoleNames& names, const Input& strata_levels, Encoding& encoding) {
  encoding.offset = names[Role::offset];
  encoding.exposure = names[Role::exposure];
  encoding.event = names[Role::event];
  if (const std::optional<std::string>& name = names[Role::strata]) encoding.strata.emplace(strata_levels).name = *name;
}

void require_rows(Index table_rows, Index in_use, Index without_target, const std::string& target) {
  if (in_use > 0) return;
  if (table_rows == 0) fail("the table has no rows");
  if (without_target == 0) fail("all weights are zero; at least one must be positive");
  fail("no row is left to fit: the target {} is missing in all {}", in_quotes(target), count_of(without_target, "row"));
}

Observations observe(Table table, const Roles& roles, const Transforms& transforms, Index rows_before,
                     const Input* classes) {
  const std::vector<ColumnUse> uses = column_uses(column_names(table), roles);
  RoleCells cells = role_cells(table, roles);
  Observations found = select_rows(cells, rows_before);
  const Column& target = cells.target();
  for (auto [column, use] : std::views::zip(table.columns, uses)) {
    if (use.predictor)
      found.predictors.push_back({.column = std::move(column), .keep = use.keep, .categorical = use.categorical});
  }
  const auto prepare = [&](Candidate& candidate) {
    Column& column = candidate.column;
    column = used(std::move(column), found.table_rows, table.options);
    if (candidate.categorical && column.kind == Kind::text) respell_levels(column, without_point_zero);
    if (target.size() < found.table_rows) keep_rows(column, found.input_rows);
    if (!roles.target_values || candidate.keep) return;
    candidate.kinship = {.namesake = !column.name.empty() && column.name == roles.target_values->name,
                         .copy = holds_values(column, target)};
  };
  const Index columns = std::ssize(found.predictors);
  const auto has_work = [&](const Candidate& candidate) {
    return target.size() < found.table_rows || candidate.column.kind == Kind::text;
  };
  const Index work = std::ranges::count_if(found.predictors, has_work) * found.table_rows;
  parallel_ranges(columns, task_count(static_cast<double>(work)), [&](Index, Index begin, Index end) {
    std::ranges::for_each(std::span(found.predictors).subspan(begin, end - begin), prepare);
  });
  claim_columns(roles, cells, found);
  found.classes = classes != nullptr ? *classes : classes_of(target, transforms.classes);
  read_roles(std::move(cells), transforms.log_target, found);
  return found;
}

Observations observe_roles(const Table& table, const Roles& roles, const Encoding& encoding, Index rows_before) {
  RoleCells cells = role_cells(table, roles);
  Observations found = select_rows(cells, rows_before);
  found.classes = encoding.classes;
  found.strata_levels = encoding.strata.value_or(Input());
  read_roles(std::move(cells), encoding.transforms.log_target, found);
  return found;
}

}  // namespace riata
