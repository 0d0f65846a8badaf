#include "table/observations.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_set>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "linalg/types.hpp"
#include "table/levels.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

/// The roles, as positions in a table.
struct Layout {
  std::size_t target = 0;
  std::optional<std::size_t> weights;
  std::optional<std::size_t> groups;
  std::optional<std::size_t> time;
  std::vector<bool> predictor;
  std::vector<bool> keep;
  std::vector<bool> categorical;
};

std::vector<bool> mark(std::span<const std::string> names, std::span<const std::string> typed,
                       std::string_view purpose) {
  std::vector<bool> marked(names.size());
  for (const std::string& name : typed) {
    const std::string& found = names[find_column(names, name, purpose)];
    for (std::size_t column = 0; column < names.size(); ++column)
      marked[column] = marked[column] || names[column] == found;
  }
  return marked;
}

Layout lay_out(std::span<const std::string> names, const Roles& roles) {
  if (names.empty()) fail("the table has no columns");
  if (roles.target.empty()) fail("no target was named; the columns are {}", name_list(names));
  const auto find = [&](const std::string& typed, std::string_view purpose) {
    return typed.empty() ? std::nullopt : std::optional(find_column(names, typed, purpose));
  };
  Layout layout{.target = find_column(names, roles.target, "for the target"),
                .weights = find(roles.weights, "for the weights"),
                .groups = find(roles.groups, "for the groups"),
                .time = find(roles.time, "for the time order"),
                .keep = mark(names, roles.keep, "to keep"),
                .categorical = mark(names, roles.categorical, "to treat as categories")};
  const std::vector<bool> dropped = mark(names, roles.drop, "to drop");
  const std::string target = in_quotes(names[layout.target]);
  if (dropped[layout.target]) fail("column {} is the target, so it cannot be dropped", target);
  if (layout.categorical[layout.target]) fail("column {} is the target, so it cannot be categorical", target);
  if (layout.weights == layout.target) fail("column {} is the target, so it cannot be the weights too", target);

  std::unordered_set<std::string_view> seen(names.size());
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (dropped[column] && layout.keep[column]) fail("column {} is both dropped and kept", in_quotes(names[column]));
    if (!dropped[column] && !seen.insert(names[column]).second)
      fail("two columns are named {}", in_quotes(names[column]));
    // Under this name pandas exports a frame's row labels, which repeat after a concatenation.
    const bool has_role = column == layout.weights || column == layout.groups || column == layout.time ||
                          names[column].starts_with("__index_level_");
    layout.predictor.push_back(column != layout.target && !dropped[column] && (!has_role || layout.keep[column]));
  }
  return layout;
}

/// The cells of a column that has a role. Text must spell values of the kind `spelt`.
std::vector<double> role_values(const Table& table, std::size_t position, Kind spelt, const RowNumbers& rows) {
  const Column& column = table.columns[position];
  check_column(column, table.rows());
  return column.kind == Kind::text ? to_numbers(column, spelt, rows) : column.numbers;
}

std::vector<double> group_values(const Table& table, std::size_t position) {
  const Column& column = table.columns[position];
  check_column(column, table.rows());
  if (column.kind != Kind::text) return column.numbers;
  constexpr unsigned spare_bits = 11;  // A double holds 53.
  std::vector<double> values;
  values.reserve(column.codes.size());
  std::vector<double> hashes;
  hashes.reserve(column.levels.size());
  for (const std::string& level : column.levels)
    hashes.push_back(static_cast<double>(stable_hash(level) >> spare_bits));
  for (const std::int32_t code : column.codes)
    values.push_back(code == Column::missing_code ? undefined : hashes[code]);
  return values;
}

/// Makes one level of 1 and 1.0.
void unite_integers(Column& text) {
  LevelIndex united;
  std::vector<std::int32_t> recode;
  recode.reserve(text.levels.size());
  for (const std::string& level : text.levels) recode.push_back(united.add(without_point_zero(level)));
  for (std::int32_t& code : text.codes) code = code == Column::missing_code ? code : recode[code];
  text.levels = std::move(united).levels();
}

Kind time_kind(const Column& column) {
  const bool numeric = !column.levels.empty() && parse_cell(column.levels.front(), Kind::number);
  return numeric ? Kind::number : Kind::date;
}

/// Returns the rows to use, and counts those without a target.
Indices select_rows(Observations& found, std::string_view weights_name) {
  Indices kept;
  kept.reserve(found.y.size());
  for (Index row = 0; row < found.rows(); ++row) {
    const double weight = found.weights.empty() ? 1 : found.weights[row];
    if (weight == 0) continue;
    if (std::isnan(found.y[row])) {
      ++found.rows_without_target;
      continue;
    }
    if (weight < 0 || !std::isfinite(weight)) {
      fail("the weight in row {} of column {} is {}; it must be a finite number, 0 or more",
           found.row_numbers().of(row), in_quotes(weights_name),
           std::isnan(weight) ? "missing" : fmt::format("{}", weight));
    }
    kept.push_back(row);
  }
  return kept;
}

template <class T>
void keep_only(std::vector<T>& values, IndexSpan rows) {
  if (values.empty()) return;
  for (std::size_t i = 0; i < rows.size(); ++i) values[i] = values[rows[i]];
  values.resize(rows.size());
}

void keep_only(Observations& found, Indices rows) {
  for (std::vector<double>* values : {&found.y, &found.weights, &found.groups, &found.times}) keep_only(*values, rows);
  const Index columns = std::ssize(found.predictors);
  const Index parts = task_count(static_cast<double>(columns * std::ssize(rows)));
  parallel_ranges(columns, parts, [&](Index, Index begin, Index end) {
    for (Candidate& candidate : std::span(found.predictors).subspan(begin, end - begin))
      keep_rows(candidate.column, rows);
  });
  found.input_rows = std::move(rows);
}

void require_cells(std::span<const double> values, const std::string& name, std::string_view what,
                   const RowNumbers& rows) {
  if (count_missing(values, name, rows) == 0) return;
  const auto gap = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
  fail("column {} is empty in row {}; each row needs a {}", in_quotes(name), rows.of(gap - values.begin()), what);
}

void take_logs(Observations& found) {
  for (Index row = 0; row < found.rows(); ++row) {
    if (found.y[row] <= 0) {
      fail("the target {} is {} in row {}; a log target must be above 0", in_quotes(found.target), found.y[row],
           found.row_numbers().of(row));
    }
    found.y[row] = std::log(found.y[row]);
  }
}

}  // namespace

std::size_t find_column(std::span<const std::string> names, const std::string& typed, std::string_view purpose) {
  if (const std::optional<std::size_t> found = find_name(typed, names)) return *found;
  if (names.empty()) fail("there is no column {} {}; the table has no columns", in_quotes(typed), purpose);
  fail("there is no column {} {}; the nearest name is {}", in_quotes(typed), purpose,
       in_quotes(nearest_name(typed, names)));
}

void keep_rows(Column& column, IndexSpan rows) {
  if (column.kind == Kind::text) {
    keep_only(column.codes, rows);
  } else {
    keep_only(column.numbers, rows);
  }
}

void require_rows(Index table_rows, Index in_use, Index without_target, const std::string& target) {
  if (in_use > 0) return;
  if (table_rows == 0) fail("the table has no rows");
  if (without_target == 0) fail("all weights are zero; at least one must be positive");
  fail("no row is left to fit: the target {} is missing in all {}", in_quotes(target), count_of(without_target, "row"));
}

Observations observe(Table table, const Roles& roles, bool log_target, Index rows_before) {
  const std::vector<std::string> names = column_names(table);
  const Layout layout = lay_out(names, roles);
  const Index rows = table.rows();
  Observations found{.target = names[layout.target], .rows_before = rows_before, .table_rows = rows};
  const RowNumbers all = found.row_numbers();
  found.y = role_values(table, layout.target, Kind::number, all);
  if (layout.weights) found.weights = role_values(table, *layout.weights, Kind::number, all);
  if (layout.groups) found.groups = group_values(table, *layout.groups);
  if (layout.time) found.times = role_values(table, *layout.time, time_kind(table.columns[*layout.time]), all);
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (!layout.predictor[column]) continue;
    check_column(table.columns[column], rows);
    if (layout.categorical[column] && table.columns[column].kind == Kind::text) unite_integers(table.columns[column]);
    found.predictors.push_back({.column = std::move(table.columns[column]),
                                .keep = layout.keep[column],
                                .categorical = layout.categorical[column]});
  }

  Indices kept = select_rows(found, layout.weights ? names[*layout.weights] : "");
  if (std::ssize(kept) < rows) keep_only(found, std::move(kept));
  require_cells(found.y, found.target, "target", found.row_numbers());
  if (layout.groups) require_cells(found.groups, names[*layout.groups], "group", found.row_numbers());
  if (layout.time) require_cells(found.times, names[*layout.time], "time", found.row_numbers());
  if (log_target) take_logs(found);
  return found;
}

}  // namespace riata
