#include "table/profile.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/hash.hpp"
#include "base/run.hpp"
#include "table/lookalikes.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr double least_distinct_share = 0.9;  // A key with a few rows entered twice; a group's label has far less.
constexpr Index least_counted_rows = 10;      // Fewer may be the steps of an experiment.
constexpr Index longest_cycle = 31;           // Months, hours and days count up too, and then start again.
constexpr Index most_numeric_levels = 20;     // Grades and codes have fewer; measurements have more.
constexpr double most_stray_share = 0.05;     // More text than this among numbers is no accident.

ValueSample sample_of_numbers(std::span<const double> values) {
  std::vector<std::uint64_t> hashes;
  hashes.reserve(values.size());
  for (const double value : values) {
    if (!std::isnan(value)) hashes.push_back(stable_hash(std::bit_cast<std::uint64_t>(value + 0.0)));
  }
  return ValueSample::of(hashes);
}

Counting counting_of(std::span<const double> values, const RowNumbers& rows) {
  const auto lag = [&](Index row) { return static_cast<double>(rows.of(row) - rows.before) - values[row]; };
  Counting counting{.first_lag = lag(0), .last_lag = lag(std::ssize(values) - 1)};
  for (Index row = 1; row < std::ssize(values); ++row) counting.breaks += lag(row) == lag(row - 1) ? 0 : 1;
  return counting;
}

void profile_numbers(const Candidate& candidate, const RowNumbers& rows, Profile& found) {
  const Column& column = candidate.column;
  found.extremes = Extremes::of(column.numbers);
  found.missing = found.extremes.missing;
  if (found.missing < column.size() && !std::isfinite(found.extremes.extent().width()))
    count_missing(column.numbers, column.name, rows);  // It names the infinite cell.
  found.binary = std::ranges::all_of(column.numbers, [](double x) { return x == 0 || x == 1 || std::isnan(x); });
  if (candidate.keep || column.kind != Kind::number || column.numbers.empty()) return;
  if (!std::ranges::all_of(column.numbers, [](double x) { return x == std::trunc(x) || std::isnan(x); })) return;
  found.naming = naming_of(column.name);
  if (found.naming == Naming::key) found.sample = sample_of_numbers(column.numbers);
  found.counting = counting_of(column.numbers, rows);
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

void count_lookalikes(const Column& text, std::span<const Index> counts, Profile& found) {
  for (std::size_t code = 0; code < counts.size(); ++code) {
    const std::string& level = text.levels[code];
    if (counts[code] == 0 || !looks_like_value(level)) continue;
    if (found.lookalikes == 0 || level < found.least_lookalike) found.least_lookalike = level;
    found.lookalikes += counts[code];
  }
}

void profile_text(const Candidate& candidate, const RowNumbers& rows, Profile& found) {
  const Column& column = candidate.column;
  const std::vector<Index> counts = profile_levels(column, found);
  found.meant_as_text = candidate.categorical || naming_of(column.name) != Naming::ordinary;
  if (!found.meant_as_text) {
    count_strays(column, counts, rows, found);
    count_lookalikes(column, counts, found);
  } else if (!candidate.categorical && !candidate.keep) {
    found.naming = Naming::key;  // Also an index, since row labels that repeat are groups.
    found.sample = sample_of(found.levels);
  }
}

Profile profile(const Candidate& candidate, const RowNumbers& rows) {
  const Column& column = candidate.column;
  Profile found{.name = column.name, .kind = column.kind, .kinship = candidate.kinship};
  if (column.kind == Kind::text) {
    profile_text(candidate, rows, found);
  } else if (candidate.categorical) {
    count_missing(column.numbers, column.name, rows);
    profile_levels(to_text(column), found);
  } else {
    profile_numbers(candidate, rows, found);
  }
  found.observed = column.size() - found.missing;
  found.distinct = found.distinct && !candidate.keep;
  return found;
}

}  // namespace

bool Profile::is_identifier() const {
  // Where most cells are empty, that the rest differ says little, and being empty may well predict.
  if (is_target || observed <= std::max<Index>(missing, 1)) return false;
  if (distinct || naming == Naming::index) return true;
  return naming == Naming::key && sample.different_values() >= least_distinct_share * static_cast<double>(observed);
}

bool Profile::counts_rows() const {
  if (!counting || missing > 0 || (counting->first_lag != 0 && counting->first_lag != 1)) return false;
  return counting->breaks == 0 ? observed >= least_counted_rows : observed > longest_cycle * (counting->breaks + 1);
}

bool Profile::spells_numbers() const {
  if (kind != Kind::text || meant_as_text) return false;
  if (static_cast<double>(strays) > most_stray_share * static_cast<double>(observed)) return false;
  if (distinct) return observed - strays > most_numeric_levels;
  const auto is_number = [](const std::string& level) { return parse_cell(level, Kind::number).has_value(); };
  return std::ranges::count_if(levels, is_number) > most_numeric_levels;
}

ValueSample sample_of(std::span<const std::string> levels) {
  std::vector<std::uint64_t> hashes;
  hashes.reserve(levels.size());
  for (const std::string& level : levels) hashes.push_back(stable_hash(level));
  return ValueSample::of(hashes);
}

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
