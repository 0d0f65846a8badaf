#include "table/roles.hpp"

#include <ranges>
#include <unordered_set>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata {
namespace {

std::size_t find_column(std::span<const std::string> names, const std::string& typed, std::string_view option) {
  std::optional<std::size_t> found = find_name(typed, names);
  if (!found && typed == "(unnamed)") found = find_name("", names);  // As terms and notices call it.
  if (found) return *found;
  fail("{} names the column {}, but there is none; the nearest name is {}", option_name(option), in_quotes(typed),
       in_quotes(nearest_name(typed, names)));
}

/// A name marks every column that bears it, so that two of one name can be dropped.
std::vector<bool> mark(std::span<const std::string> names, std::span<const std::string> typed,
                       std::string_view option) {
  std::unordered_set<std::string_view> meant;
  for (const std::string& name : typed) meant.insert(names[find_column(names, name, option)]);
  return names | std::views::transform([&](const std::string& name) { return meant.contains(name); }) |
         std::ranges::to<std::vector>();
}

/// The names under which pandas and Dask store a frame's row labels in Parquet and Arrow.
bool is_stored_index(std::string_view name) {
  return name.starts_with("__index_level_") || name == "__null_dask_index__";
}

}  // namespace

RoleColumns find_roles(std::span<const std::string> names, const Roles& roles) {
  if (names.empty()) fail("the table has no columns");
  if (roles.target.empty() && !roles.target_values) fail("no target was named; the columns are {}", name_list(names));
  const auto find = [&](const std::string& typed, const std::optional<Column>& values, std::string_view option) {
    if (typed.empty()) return std::optional<std::size_t>();
    if (values) fail("{} is given twice: as the column {}, and as values", option_name(option), in_quotes(typed));
    return std::optional(find_column(names, typed, option));
  };
  const RoleColumns found{.target = find(roles.target, roles.target_values, "target"),
                          .weights = find(roles.weights, roles.weight_values, "weights"),
                          .groups = find(roles.groups, roles.group_values, "groups"),
                          .time = find(roles.time, roles.time_values, "time")};
  if (found.target && found.weights == found.target)
    fail("column {} is the target, so it cannot be the weights too", in_quotes(names[*found.target]));
  return found;
}

std::vector<ColumnUse> column_uses(std::span<const std::string> names, const Roles& roles) {
  const RoleColumns found = find_roles(names, roles);
  const std::vector<bool> keep = mark(names, roles.keep, "keep");
  const std::vector<bool> categorical = mark(names, roles.categorical, "categorical");
  const std::vector<bool> dropped = mark(names, roles.drop, "drop");
  std::unordered_set<std::string_view> seen(names.size());
  std::vector<ColumnUse> uses;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    const bool is_target = column == found.target;
    if (is_target && dropped[column]) fail("column {} is the target, so it cannot be dropped", in_quotes(name));
    if (is_target && categorical[column]) fail("column {} is the target, so it cannot be categorical", in_quotes(name));
    if (dropped[column] && keep[column]) fail("column {} is both dropped and kept", in_quotes(name));
    if (!dropped[column] && !seen.insert(name).second) fail("two columns are named {}", in_quotes(name));
    const bool spoken_for = found.has(column) || is_stored_index(name);
    const bool predictor = !is_target && !dropped[column] && (!spoken_for || keep[column]);
    uses.push_back({.read = predictor || found.has(column),
                    .predictor = predictor,
                    .keep = keep[column],
                    .categorical = categorical[column]});
  }
  return uses;
}

Roles without_unread(Roles roles, std::span<const std::string> names, std::span<const ColumnUse> uses) {
  roles.drop = roles.keep = roles.categorical = {};
  for (const auto& [name, use] : std::views::zip(names, uses)) {
    if (use.read && use.keep) roles.keep.push_back(name);
    if (use.read && use.categorical) roles.categorical.push_back(name);
  }
  return roles;
}

}  // namespace riata
