#include "table/plan.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "table/notices.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

void sort_levels(std::vector<std::string>& levels) {
  std::vector<std::pair<double, std::string>> keyed;
  keyed.reserve(levels.size());
  for (std::string& level : levels) {
    const double value = parse_cell(level, Kind::number).value_or(std::numeric_limits<double>::infinity());
    keyed.emplace_back(value, std::move(level));
  }
  std::ranges::sort(keyed);
  levels.clear();
  for (auto& [value, level] : keyed) {
    if (levels.empty() || level != levels.back()) levels.push_back(std::move(level));
  }
}

/// The levels are in order already.
Plan plan_of(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms) {
  Plan plan{.encoding = {.target = target, .transforms = transforms}};
  std::vector<bool> is_binary;
  for (std::size_t source = 0; source < profiles.size(); ++source) {
    Profile& column = profiles[source];
    if (column.left_out()) continue;
    const bool categorical = !column.levels.empty();
    plan.encoding.inputs.push_back({.name = column.name,
                                    .kind = column.kind,
                                    .levels = std::move(column.levels),
                                    .missing_level = categorical && column.missing > 0});
    plan.sources.push_back(source);
    is_binary.push_back(column.binary);
  }
  plan.encoding.add_products(is_binary);
  plan.encoding.name_terms();
  return plan;
}

}  // namespace

Plan plan_encoding(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms) {
  for (Profile& column : profiles) {
    if (!column.left_out()) sort_levels(column.levels);
  }
  return plan_of(std::move(profiles), target, transforms);
}

Plan final_plan(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms) {
  for (Profile& column : profiles) {
    if (column.strays > 0 && column.spells_numbers()) {
      fail("column {} holds numbers, but {} in row {}; correct such cells, or mark the column as categorical",
           in_quotes(column.name), in_quotes(column.first_stray), column.first_stray_row);
    }
    if (!column.left_out()) sort_levels(column.levels);
  }
  Notices notices = column_notices(profiles);
  Plan plan = plan_of(std::move(profiles), target, transforms);
  if (plan.sources.empty()) {
    fail("no column is left to predict {} from{}", in_quotes(target), notices.empty() ? "" : ". " + notices[0]);
  }
  plan.notices = std::move(notices);
  return plan;
}

}  // namespace riata
