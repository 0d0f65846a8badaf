#include "data/table/profile.hpp"

#include <cmath>

#include "base/run.hpp"
#include "data/table/identifiers.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

bool distinct_integers(std::span<const double> values) {
  std::vector<double> seen;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    if (value != std::trunc(value)) return false;
    seen.push_back(value);
  }
  if (!std::ranges::is_sorted(seen)) std::ranges::sort(seen);
  return std::ranges::adjacent_find(seen) == seen.end();
}

void profile_numbers(const Candidate& candidate, const RowNumbers& rows, Profile& found) {
  const Column& column = candidate.column;
  found.missing = count_missing(column.numbers, column.name, rows);
  found.binary = std::ranges::all_of(column.numbers, [](double x) { return x == 0 || x == 1 || std::isnan(x); });
  found.distinct = column.kind == Kind::number && is_identifier_name(column.name) && distinct_integers(column.numbers);
}

/// Returns the number of cells with each code.
std::vector<Index> profile_levels(const Column& text, Profile& found) {
  std::vector<Index> counts(text.levels.size());
  for (const std::int32_t code : text.codes) ++(code == Column::missing_code ? found.missing : counts[code]);
  for (std::size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] > 0) found.levels.push_back(text.levels[code]);
  }
  found.distinct = std::ssize(found.levels) == text.size() - found.missing;
  return counts;
}

void count_strays(const Column& text, std::span<const Index> counts, const RowNumbers& rows, Profile& found) {
  std::vector<bool> is_stray(counts.size());
  for (std::size_t code = 0; code < counts.size(); ++code) {
    is_stray[code] = counts[code] > 0 && !parse_cell(text.levels[code], Kind::number);
    found.strays += is_stray[code] ? counts[code] : 0;
  }
  if (found.strays == 0) return;
  const auto first = std::ranges::find_if(text.codes, [&](std::int32_t code) { return code >= 0 && is_stray[code]; });
  found.first_stray = text.levels[*first];
  found.first_stray_row = rows.of(first - text.codes.begin());
}

Profile profile(const Candidate& candidate, const RowNumbers& rows) {
  const Column& column = candidate.column;
  Profile found{.name = column.name, .kind = column.kind};
  if (column.kind == Kind::text) {
    const std::vector<Index> counts = profile_levels(column, found);
    found.meant_as_text = candidate.categorical || is_identifier_name(column.name);
    if (!found.meant_as_text) count_strays(column, counts, rows, found);
  } else if (candidate.categorical) {
    count_missing(column.numbers, column.name, rows);
    profile_levels(to_text(column.numbers, column.kind), found);
  } else {
    profile_numbers(candidate, rows, found);
  }
  found.observed = column.size() - found.missing;
  found.distinct = found.distinct && !candidate.keep;
  return found;
}

}  // namespace

std::vector<Profile> profiles(const Observations& observations) {
  const Index columns = std::ssize(observations.predictors);
  std::vector<Profile> found(columns);
  const Index parts = task_count(static_cast<double>(columns * observations.rows()));
  parallel_ranges(columns, parts, [&](Index, Index begin, Index end) {
    for (Index j = begin; j < end; ++j) found[j] = profile(observations.predictors[j], observations.row_numbers());
  });
  return found;
}

}  // namespace riata
