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

/// Cuts "status=2" after the name of a column, and gives the value. A column that has the whole name comes first.
std::optional<std::string> take_marker(std::span<const std::string> names, std::string& typed) {
  if (find_name(typed, names) || !typed.contains('=')) return std::nullopt;
  std::size_t sign = typed.rfind('=');
  while (sign > typed.find('=') && !find_name(typed.substr(0, sign), names)) sign = typed.rfind('=', sign - 1);
  std::string marker = typed.substr(sign + 1);
  typed.resize(sign);
  return marker;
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
  RoleColumns found;
  for (const RoleField& field : role_fields) {
    std::string typed = roles.*field.name;
    if (typed.empty()) continue;
    if (roles.*field.values)
      fail("{} is given twice: as the column {}, and as values", option_name(field.option), in_quotes(typed));
    if (field.role == Role::event) found.event_marker = take_marker(names, typed);
    const std::size_t column = find_column(names, typed, field.option);
    const bool may_be_target = field.role == Role::groups || field.role == Role::time;  // They only deal the folds.
    if (column == found[Role::target] && !may_be_target)
      fail("column {} is the target, so it cannot be the {} too", in_quotes(names[column]), field.unnamed);
    found[field.role] = column;
  }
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
    const bool is_target = column == found[Role::target];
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
