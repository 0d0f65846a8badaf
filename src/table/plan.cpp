#include "table/plan.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "table/labels.hpp"
#include "table/leaks.hpp"
#include "table/notices.hpp"

namespace riata {
namespace {

/// The levels are in order already.
Plan plan_of(std::span<const Profile> profiles, const std::string& target, const Transforms& transforms) {
  Plan plan{.encoding = {.target = target, .transforms = transforms}};
  std::vector<bool> is_binary;
  for (std::size_t source = 0; source < profiles.size(); ++source) {
    const Profile& column = profiles[source];
    if (column.left_out()) continue;
    plan.encoding.inputs.push_back({.name = column.name,
                                    .kind = column.kind,
                                    .levels = column.levels,
                                    .missing_level = !column.levels.empty() && column.missing > 0});
    plan.sources.push_back(source);
    is_binary.push_back(column.binary);
  }
  plan.encoding.add_products(is_binary);
  plan.encoding.name_terms();
  return plan;
}

Notice namesake_notice(const Profile& column) {
  const std::string name = in_quotes(column.name);
  const std::string keep = spell_option("keep", column.name);
  if (column.is_target) {
    return {
        "target_column",
        fmt::format("y is named {} and follows from that column, which is left out. To use it, pass {}.", name, keep),
        {{"columns", std::vector{column.name}}}};
  }
  return {
      "target_namesake",
      fmt::format("y is named {}, as is a column with other values, which is used as a predictor. Leave it out with "
                  "{}, or confirm it with {}.",
                  name, spell_option("drop", column.name), keep),
      {{"columns", std::vector{column.name}}}};
}

/// Marks the columns that a target which was given apart was taken from. It gets the name of one that it is a copy of,
/// and otherwise a name that no column has.
Notices mark_target(std::span<Profile> columns, const RowSample& sample, std::string& target) {
  Notices notices;
  const auto namesake = std::ranges::find_if(columns, [](const Profile& c) { return c.kinship.namesake; });
  if (namesake != columns.end() && namesake->kinship.copy) {
    namesake->is_target = true;
    return notices;
  }
  if (namesake != columns.end() && !namesake->left_out()) {
    namesake->is_target = determines_target(sample, namesake - columns.begin());
    notices.push_back(namesake_notice(*namesake));
  }
  const auto is_copy = [](const Profile& c) { return c.kinship.copy && c.observed > c.missing; };
  // A sole predictor is there on purpose.
  if (std::ranges::any_of(columns, [&](const Profile& c) { return !c.left_out() && !is_copy(c); })) {
    std::vector<std::string> copies;
    for (Profile& column : columns | std::views::filter(is_copy)) {
      column.is_target = true;
      copies.push_back(column.name);
    }
    if (!copies.empty()) {
      target = copies.front();
      notices.push_back({"target_column",
                         fmt::format("Left out for holding the target's own values: {}. To use such a column, pass {}.",
                                     name_list(copies), spell_option("keep")),
                         {{"columns", copies}}});
      return notices;
    }
  }
  while (std::ranges::contains(columns, target, &Profile::name)) target += '_';
  return notices;
}

}  // namespace

Plan plan_encoding(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms) {
  for (Profile& column : profiles) {
    if (!column.left_out()) sort_levels(column.levels);
  }
  return plan_of(profiles, target, transforms);
}

Plan final_plan(std::vector<Profile> profiles, const Screening& screening, std::string target,
                const Transforms& transforms) {
  Notices notices = mark_target(profiles, screening.sample, target);
  for (Profile& column : profiles) {
    if (column.strays > 0 && !column.is_target && column.spells_numbers()) {
      fail("column {} holds numbers, but {} in row {}; correct such cells, or mark the column as categorical",
           in_quotes(column.name), in_quotes(column.first_stray), column.first_stray_row);
    }
    if (!column.left_out()) sort_levels(column.levels);
  }
  notices.append_range(column_notices(profiles));
  Plan plan = plan_of(profiles, target, transforms);
  if (plan.sources.empty()) {
    fail("no column is left to predict {} from{}", in_quotes(target), notices.empty() ? "" : ". " + notices[0]);
  }
  plan.encoding.target_range = screening.target.extent();
  for (const std::size_t source : plan.sources) plan.encoding.ranges.push_back(profiles[source].extremes.extent());
  notices.append_range(screening.notices(profiles, plan.encoding));
  plan.notices = std::move(notices);
  return plan;
}

}  // namespace riata
