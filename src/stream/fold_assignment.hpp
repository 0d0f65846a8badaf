#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "riata/options.hpp"
#include "table/dataset.hpp"

namespace riata {

/// A row is in one part for each repeat: part `repeat × folds + fold`.
using Parts = std::vector<int>;

/// Rows by the value of their group.
using GroupSizes = std::map<double, Index>;

/// Gives each row the fold that it would get in memory, from its position, its group or its rank in its class alone.
class FoldAssignment {
 public:
  /// One part, for a fit without validation.
  FoldAssignment() = default;
  /// Throws for a scheme that needs all the rows at hand.
  explicit FoldAssignment(const Options& options);

  /// The same scheme, before it has learnt anything of the rows.
  [[nodiscard]] FoldAssignment afresh() const;

  /// Once the groups are known they are balanced as in memory. Until then a hash of each gives its fold.
  void balance(const GroupSizes& groups);
  /// The folds of this family are stratified. Throws if they were asked to be, and cannot.
  [[nodiscard]] bool wants_classes(Family family, bool data_has_groups) const;
  /// From now on they are. `class_rows` are the sizes of the classes.
  void stratify(IndexSpan class_rows);
  [[nodiscard]] bool uses_classes() const { return !stratified_.empty(); }

  [[nodiscard]] int folds() const { return folds_; }
  [[nodiscard]] int repeats() const { return repeats_; }
  [[nodiscard]] int parts() const { return folds_ * repeats_; }
  [[nodiscard]] bool uses_groups(bool data_has_groups) const;
  [[nodiscard]] int fold_of_group(double group, int repeat) const;

  /// For each part, the batch's rows in it. `positions` are those of its rows in use, among all that are.
  /// Stratified folds need the `classes` of those rows, and the rows that each class has had before them.
  [[nodiscard]] std::vector<Indices> rows_by_part(const Dataset::Contents& batch, IndexSpan positions,
                                                  std::span<const int> classes = {}, IndexSpan seen = {}) const;

  /// The parts that hold every row once.
  [[nodiscard]] Parts all_parts() const;
  /// The parts of the same repeat as this one, without it.
  [[nodiscard]] Parts training_parts(int held_out) const;

  bool operator==(const FoldAssignment&) const = default;
  void serialize(auto& archive) { archive(folds_, repeats_, scheme_, seed_, groups_, group_folds_, stratified_); }

 private:
  int folds_ = 1;
  int repeats_ = 1;
  FoldScheme scheme_ = FoldScheme::automatic;
  std::uint64_t seed_ = 0;
  std::vector<double> groups_;                 ///< Ascending.
  std::vector<std::vector<int>> group_folds_;  ///< For each repeat, the fold of each group.
  std::vector<int> stratified_;                ///< For each repeat, whether it is.
};

/// The batch's rows of positive weight.
Indices rows_in_use(const Dataset::Contents& batch);

}  // namespace riata
