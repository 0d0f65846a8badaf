#include "select/folds.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "fit/settle.hpp"
#include "loss/metrics.hpp"
#include "riata/cross_validation.hpp"

namespace riata {
namespace {

constexpr int most_folds = 20'000;  // The lists of parts grow with its square.

/// A random number that depends on its arguments alone.
std::uint64_t draw(std::uint64_t seed, int repeat, Index position) {
  constexpr std::uint64_t golden = 0x9E3779B97F4A7C15U;
  return stable_hash(stable_hash(stable_hash(seed + golden) + repeat) + golden * (position + 1));
}

/// The rank of each row's value among the distinct ones, and how many rows have each.
std::pair<std::vector<int>, Indices> rank_values(const Vector& values, const Sample& used) {
  std::vector<double> distinct(used.size);
  for (Index i = 0; i < used.size; ++i) distinct[i] = values[used.row(i)];
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  std::vector<int> ranks(used.size);
  Indices sizes(distinct.size());
  for (Index i = 0; i < used.size; ++i) {
    ranks[i] = static_cast<int>(std::ranges::lower_bound(distinct, values[used.row(i)]) - distinct.begin());
    ++sizes[ranks[i]];
  }
  return {ranks, sizes};
}

int usable_folds(int asked, Index available, const char* what) {
  if (available < 2) fail("cross-validation needs at least 2 {}, and there is only {}", what, available);
  const auto folds = std::min<Index>(asked, available);
  if (folds > most_folds) fail("{} is {}; the limit is {}", option_name("folds"), asked, most_folds);
  return static_cast<int>(folds);
}

/// Consecutive runs of about equal size that never split a unit.
std::vector<int> runs(const Indices& unit_sizes, int count) {
  const Index units = std::ssize(unit_sizes);
  Index left = std::accumulate(unit_sizes.begin(), unit_sizes.end(), Index{0});
  std::vector<int> run_of_unit(units);
  Index unit = 0;
  for (int run = 0; run < count; ++run) {
    const Index share = (left + count - run - 1) / (count - run);
    for (Index taken = 0; taken < share && units - unit >= count - run; ++unit) {
      run_of_unit[unit] = run;
      taken += unit_sizes[unit];
      left -= unit_sizes[unit];
    }
  }
  return run_of_unit;
}

FoldScheme scheme_for(const Dataset::Contents& data, const Options& options) {
  const FoldScheme asked = options.validation.scheme;
  const bool groups = data.groups.size() > 0;
  if (is_stratified(options, groups || data.times.size() > 0)) return FoldScheme::stratified;
  if (asked == FoldScheme::grouped && !groups)
    fail("grouped folds need a group for each row, which {} gives", option_name("groups"));
  if (asked != FoldScheme::automatic) return asked;
  if (groups && data.times.size() > 0) fail("the rows have both groups and times; choose one for the folds");
  if (groups) return FoldScheme::grouped;
  return data.times.size() > 0 ? FoldScheme::time_ordered : FoldScheme::shuffled;
}

bool fills_every_fold(const std::vector<int>& fold_of_row, int folds) {
  std::vector<bool> filled(folds);
  for (const int fold : fold_of_row) filled[fold] = true;
  return !std::ranges::contains(filled, false);
}

Partition scheme_partition(const Dataset::Contents& data, const Sample& used, const Options& options, int repeat) {
  const FoldScheme scheme = scheme_for(data, options);
  const int asked = options.validation.folds;
  if (repeat > 0 && (scheme == FoldScheme::contiguous || scheme == FoldScheme::time_ordered)) {
    fail("{} is {}; contiguous and time-ordered folds would be the same each time", option_name("repeats"),
         options.validation.repeats);
  }
  Partition result;
  std::vector<int> parts;
  if (scheme == FoldScheme::shuffled || scheme == FoldScheme::stratified) {
    result.parts = usable_folds(asked, used.size, "rows (samples)");
    if (scheme == FoldScheme::stratified) {
      const Indices rows = used.rows.empty() ? index_range(0, used.size) : used.rows;
      parts = stratified_folds(fold_classes(data, options.family, rows), {}, result.parts, options.run.seed, repeat);
    }
    // Classes that all have fewer rows than there are folds, as when each row is left out, can leave a fold empty.
    if (!fills_every_fold(parts, result.parts))
      parts = shuffled_folds(0, used.size, result.parts, options.run.seed, repeat);
  } else if (scheme == FoldScheme::contiguous || (scheme == FoldScheme::time_ordered && data.times.size() == 0)) {
    result.parts = usable_folds(std::min(asked, most_folds) + (scheme == FoldScheme::contiguous ? 0 : 1), used.size,
                                "rows (samples)");
    parts = runs(Indices(used.size, 1), result.parts);
  } else {
    const bool grouped = scheme == FoldScheme::grouped;
    auto [ranks, sizes] = rank_values(grouped ? data.groups : data.times, used);
    result.parts = usable_folds(std::min(asked, most_folds) + (grouped ? 0 : 1), std::ssize(sizes),
                                grouped ? "groups" : "distinct times");
    const auto part_of_rank =
        grouped ? grouped_folds(sizes, result.parts, options.run.seed, repeat) : runs(sizes, result.parts);
    parts = std::move(ranks);
    for (int& part : parts) part = part_of_rank[part];
  }
  result.part_of_row.assign(data.design->rows(), -1);
  for (Index i = 0; i < used.size; ++i) result.part_of_row[used.row(i)] = parts[i];
  result.folds = leave_each_out(result.parts);
  if (scheme == FoldScheme::time_ordered) {
    for (Fold& fold : result.folds) fold.train.resize(fold.test[0]);
    result.folds.erase(result.folds.begin());
  }
  return result;
}

}  // namespace

Indices Partition::rows_of(const std::vector<int>& some_parts) const {
  std::vector<int> times(parts + 1);
  for (const int part : some_parts) ++times[part + 1];
  Indices rows;
  for (Index row = 0; row < std::ssize(part_of_row); ++row) {
    for (int k = times[part_of_row[row] + 1]; k > 0; --k) rows.push_back(row);
  }
  return rows;
}

std::vector<Partition> make_partitions(const Dataset::Contents& data, const Options& options) {
  const Sample used = Sample::of(data.design->rows(), data.weights);
  if (!options.validation.splits.empty()) return partitions_of_splits(data, used, options.validation.splits);
  if (options.validation.folds < 2)
    fail("{} is {}; it must be at least 2 to choose lambda", option_name("folds"), options.validation.folds);
  std::vector<Partition> partitions;
  for (int repeat = 0; repeat < options.validation.repeats; ++repeat) {
    partitions.push_back(scheme_partition(data, used, options, repeat));
  }
  return partitions;
}

std::vector<int> shuffled_folds(Index first, Index count, int folds, std::uint64_t seed, int repeat) {
  std::vector<int> result(count);
  std::vector<int> order(folds);
  for (Index block = first / folds * folds; block < first + count; block += folds) {
    for (int k = 0; k < folds; ++k) {  // Fisher and Yates, inside out.
      const auto other = static_cast<int>((draw(seed, repeat, block + k) >> 32U) * (k + 1) >> 32U);
      order[k] = order[other];
      order[other] = k;
    }
    for (Index row = std::max(block, first); row < std::min(block + folds, first + count); ++row) {
      result[row - first] = order[row - block];
    }
  }
  return result;
}

bool is_stratified(const Options& options, bool has_groups_or_times) {
  const Family family = options.family;
  const bool possible = has_classes(family) || family == Family::cox;
  const FoldScheme asked = options.validation.scheme;
  if (asked == FoldScheme::stratified && !possible)
    fail("stratified folds need classes or events, and the {} family has neither", family_name(family));
  return asked == FoldScheme::stratified || (asked == FoldScheme::automatic && possible && !has_groups_or_times);
}

std::vector<int> fold_classes(const Dataset::Contents& data, Family family, IndexSpan rows) {
  const auto class_of = [&](Index row) -> int {
    if (family == Family::multinomial) return static_cast<int>(data.y(row, 0));
    if (family == Family::cox) return data.event.size() == 0 || data.event[row] > 0 ? 1 : 0;
    return data.y(row, 0) > 0 ? 1 : 0;
  };
  return rows | std::views::transform(class_of) | std::ranges::to<std::vector>();
}

std::vector<int> stratified_folds(std::span<const int> classes, IndexSpan seen, int folds, std::uint64_t seed,
                                  int repeat) {
  if (classes.empty()) return {};
  std::vector<Indices> members(std::ranges::max(classes) + 1);
  for (Index i = 0; i < std::ssize(classes); ++i) members[classes[i]].push_back(i);
  std::vector<int> result(classes.size());
  for (Index c = 0; c < std::ssize(members); ++c) {
    const Index first = c < std::ssize(seen) ? seen[c] : 0;
    const std::vector<int> dealt = shuffled_folds(first, std::ssize(members[c]), folds, draw(seed, 0, c), repeat);
    for (const auto& [member, fold] : std::views::zip(members[c], dealt)) result[member] = fold;
  }
  return result;
}

std::vector<int> grouped_folds(std::span<const Index> group_sizes, int folds, std::uint64_t seed, int repeat) {
  // Each group in turn joins the smallest fold. Those that could unbalance the folds go first, the rest at random.
  const Index large = std::accumulate(group_sizes.begin(), group_sizes.end(), Index{0}) / folds / 2;
  Indices order = index_range(0, std::ssize(group_sizes));
  std::ranges::sort(order, {},
                    [&](Index g) { return std::pair(-std::max(group_sizes[g], large), draw(seed, repeat, g)); });
  Indices rows(folds);
  std::vector<int> result(group_sizes.size());
  for (const Index group : order) {
    result[group] = static_cast<int>(std::ranges::min_element(rows) - rows.begin());
    rows[result[group]] += group_sizes[group];
  }
  return result;
}

std::vector<Fold> leave_each_out(int parts) {
  std::vector<Fold> folds(parts);
  for (int k = 0; k < parts; ++k) {
    folds[k].test = {k};
    for (int part = 0; part < parts; ++part) {
      if (part != k) folds[k].train.push_back(part);
    }
  }
  return folds;
}

std::vector<Split> make_splits(const Dataset& given, const Options& asked) {
  const auto [data, options, notices] = settle(given, asked);
  const Indices& input_rows = data.contents().input_rows;
  std::vector<Split> splits;
  for (const Partition& partition : make_partitions(data.contents(), options)) {
    for (const Fold& fold : partition.folds) {
      Split& split = splits.emplace_back(Split{partition.rows_of(fold.train), partition.rows_of(fold.test)});
      if (input_rows.empty()) continue;
      for (Index& row : split.train) row = input_rows[row];
      for (Index& row : split.test) row = input_rows[row];
    }
  }
  return splits;
}

}  // namespace riata
