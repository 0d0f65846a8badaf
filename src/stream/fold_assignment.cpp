#include "stream/fold_assignment.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "fit/solve.hpp"
#include "riata/accumulator.hpp"
#include "select/folds.hpp"

namespace riata {
namespace {

constexpr Index most_parts = 1000;  // Each has moments of its own, and each batch must visit them all.

bool has_streaming_folds(const ValidationOptions& validation) {
  const bool ordered = validation.scheme == FoldScheme::contiguous || validation.scheme == FoldScheme::time_ordered;
  return !ordered && validation.splits.empty() &&
         static_cast<Index>(validation.folds) * validation.repeats <= most_parts;
}

}  // namespace

bool can_stream(const Roles& roles, const Options& options) {
  return roles.time.empty() && options.family != Family::cox && !is_descent(options.solver.method) &&
         has_streaming_folds(options.validation);
}

FoldAssignment::FoldAssignment(const Options& options)
    : folds_(std::max(options.validation.folds, 1)),
      repeats_(folds_ > 1 ? options.validation.repeats : 1),
      scheme_(options.validation.scheme),
      seed_(options.run.seed) {
  Options of_folds{.validation = options.validation};
  of_folds.validation.metric = Metric::deviance;
  validate(of_folds, 1);
  if (!has_streaming_folds(options.validation)) {
    fail(
        "rows in batches take shuffled, stratified or grouped folds, at most {} with their repeats; other folds need a "
        "fit in "
        "memory",
        most_parts);
  }
}

FoldAssignment FoldAssignment::afresh() const {
  FoldAssignment fresh = *this;
  fresh.groups_.clear();
  fresh.group_folds_.clear();
  fresh.stratified_.clear();
  return fresh;
}

void FoldAssignment::balance(const GroupSizes& groups) {
  Indices sizes;
  for (const auto& [group, size] : groups) {
    groups_.push_back(group);
    sizes.push_back(size);
  }
  if (groups.size() == 1) fail("all rows are in one group, so no group can be held out");
  const int folds = static_cast<int>(std::min<Index>(folds_, std::ssize(sizes)));
  for (int repeat = 0; repeat < repeats_; ++repeat) group_folds_.push_back(grouped_folds(sizes, folds, seed_, repeat));
}

bool FoldAssignment::wants_classes(Family family, bool data_has_groups) const {
  return is_stratified({.validation = {.scheme = scheme_}, .family = family}, data_has_groups) && folds_ > 1;
}

void FoldAssignment::stratify(IndexSpan class_rows) {
  // As in memory, a repeat is shuffled where the classes are so small that they would leave a fold empty.
  std::vector<int> classes;
  for (const auto [code, rows] : std::views::enumerate(class_rows))
    classes.insert(classes.end(), std::min<Index>(rows, folds_), static_cast<int>(code));
  for (int repeat = 0; repeat < repeats_; ++repeat) {
    const std::set filled(std::from_range, stratified_folds(classes, {}, folds_, seed_, repeat));
    stratified_.push_back(std::ssize(filled) == folds_ ? 1 : 0);
  }
}

bool FoldAssignment::uses_groups(bool data_has_groups) const {
  if (folds_ == 1 || scheme_ == FoldScheme::shuffled || scheme_ == FoldScheme::stratified) return false;
  if (scheme_ == FoldScheme::grouped && !data_has_groups) fail("grouped folds need groups, and the data has none");
  return data_has_groups;
}

int FoldAssignment::fold_of_group(double group, int repeat) const {
  if (groups_.empty()) {
    const std::uint64_t key = stable_hash(stable_hash(seed_) + repeat) ^ std::bit_cast<std::uint64_t>(group + 0.0);
    return static_cast<int>(stable_hash(key) % folds_);
  }
  const auto found = std::ranges::lower_bound(groups_, group);
  if (found == groups_.end() || *found != group)
    fail("the data changed between two passes over it: it has a new group");
  return group_folds_[repeat][found - groups_.begin()];
}

std::vector<Indices> FoldAssignment::rows_by_part(const Dataset::Contents& batch, IndexSpan positions,
                                                  std::span<const int> classes, IndexSpan seen) const {
  const Indices rows = rows_in_use(batch);
  if (folds_ == 1) return {rows};
  std::vector<Indices> parts(static_cast<std::size_t>(folds_) * repeats_);
  const bool by_group = uses_groups(batch.groups.size() > 0);
  for (int repeat = 0; repeat < repeats_; ++repeat) {
    const auto place = [&](std::size_t i, int fold) { parts[repeat * folds_ + fold].push_back(rows[i]); };
    if (uses_classes() && stratified_[repeat] != 0) {
      for (std::size_t i = 0; const int fold : stratified_folds(classes, seen, folds_, seed_, repeat)) place(i++, fold);
      continue;
    }
    for (std::size_t i = 0; by_group && i < rows.size(); ++i) place(i, fold_of_group(batch.groups[rows[i]], repeat));
    // Positions come in runs, one for each batch that was joined into this one.
    for (std::size_t i = 0; !by_group && i < rows.size();) {
      Index run = 1;
      while (i + run < rows.size() && positions[i + run] == positions[i] + run) ++run;
      for (const int fold : shuffled_folds(positions[i], run, folds_, seed_, repeat)) place(i++, fold);
    }
  }
  return parts;
}

Parts FoldAssignment::all_parts() const {
  Parts parts(folds_);
  std::iota(parts.begin(), parts.end(), 0);
  return parts;
}

Parts FoldAssignment::training_parts(int held_out) const {
  Parts parts(folds_);
  std::iota(parts.begin(), parts.end(), held_out - held_out % folds_);
  std::erase(parts, held_out);
  return parts;
}

Indices rows_in_use(const Dataset::Contents& batch) {
  Sample sample = Sample::of(batch.y.rows(), batch.weights);
  return sample.rows.empty() ? index_range(0, sample.size) : std::move(sample.rows);
}

}  // namespace riata
