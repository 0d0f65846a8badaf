#include "data/table/plan.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr Index most_numeric_levels = 20;  // Grades and codes have fewer; measurements have more.
constexpr double most_stray_share = 0.05;  // More text than this among numbers is no accident.

/// Whether a text column is one of numbers, but for a few cells at most.
bool spells_numbers(const Profile& column) {
  if (column.kind != Kind::text || column.meant_as_text) return false;
  if (static_cast<double>(column.strays) > most_stray_share * static_cast<double>(column.observed)) return false;
  if (column.distinct) return column.observed - column.strays > most_numeric_levels;
  const auto is_number = [](const std::string& level) { return parse_cell(level, Kind::number).has_value(); };
  return std::ranges::count_if(column.levels, is_number) > most_numeric_levels;
}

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

/// The names of the columns that each notice is about.
struct Remarks {
  std::vector<std::string> identifiers;
  std::vector<std::string> empty;
  std::vector<std::string> digits;
  std::vector<std::string> filled;
  Index filled_cells = 0;

  [[nodiscard]] std::vector<std::string> notices() const {
    std::vector<std::string> lines;
    if (!identifiers.empty()) {
      lines.push_back(
          fmt::format("Left out as {}, with a different value in every row: {}. The keep option overrides this.",
                      identifiers.size() == 1 ? "an identifier" : "identifiers", name_list(identifiers)));
    }
    if (!empty.empty()) lines.push_back(fmt::format("Left out for having no values: {}.", name_list(empty)));
    if (!digits.empty()) {
      lines.push_back(
          fmt::format("Treated as categories, because the numbers are stored as text: {}.", name_list(digits)));
    }
    if (!filled.empty()) lines.push_back(filled_notice(filled_cells, filled));
    return lines;
  }
};

}  // namespace

Plan plan_encoding(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms) {
  Plan plan{.encoding = {.target = target, .transforms = transforms}};
  Remarks remarks;
  std::vector<bool> is_binary;
  for (std::size_t source = 0; source < profiles.size(); ++source) {
    Profile& column = profiles[source];
    if (column.observed == 0 || column.is_identifier()) {
      (column.observed == 0 ? remarks.empty : remarks.identifiers).push_back(column.name);
      continue;
    }
    const bool categorical = !column.levels.empty();
    if (spells_numbers(column)) remarks.digits.push_back(column.name);
    if (!categorical && column.missing > 0) {
      remarks.filled.push_back(column.name);
      remarks.filled_cells += column.missing;
    }
    sort_levels(column.levels);
    plan.encoding.inputs.push_back({.name = column.name,
                                    .kind = column.kind,
                                    .levels = std::move(column.levels),
                                    .missing_level = categorical && column.missing > 0});
    plan.sources.push_back(source);
    is_binary.push_back(column.binary);
  }
  plan.notices = remarks.notices();
  plan.encoding.add_products(is_binary);
  plan.encoding.name_terms();
  return plan;
}

Plan final_plan(std::vector<Profile> profiles, const std::string& target, const Transforms& transforms) {
  for (const Profile& column : profiles) {
    if (column.strays == 0 || !spells_numbers(column)) continue;
    fail("column {} holds numbers, but {} in row {}; correct such cells, or mark the column as categorical",
         in_quotes(column.name), in_quotes(column.first_stray), column.first_stray_row);
  }
  Plan plan = plan_encoding(std::move(profiles), target, transforms);
  if (plan.sources.empty()) {
    fail("no column is left to predict {} from{}", in_quotes(target),
         plan.notices.empty() ? "" : ". " + plan.notices[0]);
  }
  return plan;
}

}  // namespace riata
