#pragma once

#include "select/validate.hpp"

namespace riata {

/// The folds of a Dataset as Sources: sums of its parts' Moments where those serve, and else views of its rows.
/// The Sources refer to this object.
class Folds {
 public:
  Folds(const Dataset::Contents& data, const Options& options);
  /// `fits` is the number of fits that will share the parts.
  Folds(const Dataset::Contents& data, std::vector<Partition> partitions, const Options& options, Index fits);

  [[nodiscard]] Index count() const { return std::ssize(folds_); }
  [[nodiscard]] const std::vector<Partition>& partitions() const { return partitions_; }
  [[nodiscard]] std::unique_ptr<Rows> all() const;
  [[nodiscard]] std::unique_ptr<Rows> source(std::size_t partition, const std::vector<int>& parts) const;
  [[nodiscard]] FoldRows rows_of(std::size_t partition, const Fold& fold) const;
  FoldRows operator()(Index fold) const;
  [[nodiscard]] Indices test_rows(Index fold) const;

 private:
  [[nodiscard]] bool moments_pay(const Options& options, Index fits) const;
  [[nodiscard]] std::vector<Sample> samples_of(const Partition& partition) const;

  const Dataset::Contents& data_;
  bool intercept_;
  bool needs_both_;  ///< See `FoldRows::both`.
  std::vector<Partition> partitions_;
  std::vector<std::pair<std::size_t, std::size_t>> folds_;  ///< Each one's partition, and its place there.
  std::vector<std::vector<Moments>> moments_;               ///< For each part of each partition, or empty.
};

}  // namespace riata
