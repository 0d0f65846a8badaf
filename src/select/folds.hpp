#pragma once

#include <cstdint>
#include <vector>

#include "riata/options.hpp"
#include "table/dataset.hpp"

namespace riata {

/// A fold as lists of parts. A part may appear more than once.
struct Fold {
  std::vector<int> train;
  std::vector<int> test;
};

/// Rows cut into parts, and the folds that can be built from them.
struct Partition {
  std::vector<int> part_of_row;  ///< −1 for a row that is not used.
  int parts = 0;
  std::vector<Fold> folds;

  [[nodiscard]] Indices rows_of(const std::vector<int>& some_parts) const;
};

/// All the folds that the options ask for. Rows of weight 0 are absent.
std::vector<Partition> make_partitions(const Dataset::Contents& data, const Options& options);

/// The user's own splits, whose rows are positions in the input, as few partitions of the rows in use.
std::vector<Partition> partitions_of_splits(const Dataset::Contents& data, const Sample& used,
                                            const std::vector<Split>& splits);

/// The default folds: the fold of each of the rows [first, first + count), counted among the rows in use.
/// It depends on the position alone, so rows that arrive in batches get the same folds as in memory.
std::vector<int> shuffled_folds(Index first, Index count, int folds, std::uint64_t seed, int repeat = 0);

/// Whether the options deal each class, or the events, evenly among the folds. Throws if they ask that of a family
/// without either.
bool is_stratified(const Options& options, bool has_groups_or_times);

/// The class by which each of these rows is dealt: its own, or 1 if it has any event.
std::vector<int> fold_classes(const Dataset::Contents& data, Family family, IndexSpan rows);

/// The fold of each of some consecutive rows in use, from its class and its rank within that class. Each class is
/// dealt as `shuffled_folds` deals all rows. `seen` counts the earlier rows of each class, and may stop short.
std::vector<int> stratified_folds(std::span<const int> classes, IndexSpan seen, int folds, std::uint64_t seed,
                                  int repeat = 0);

/// The fold of each group, from the number of rows in each, in the order of the groups' values.
std::vector<int> grouped_folds(std::span<const Index> group_sizes, int folds, std::uint64_t seed, int repeat = 0);

/// Each of `parts` in turn against the rest.
std::vector<Fold> leave_each_out(int parts);

}  // namespace riata
