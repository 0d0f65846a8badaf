#include "select/fold_rows.hpp"

#include <algorithm>
#include <numeric>

#include "base/run.hpp"
#include "fit/solve.hpp"
#include "rows/memory_rows.hpp"
#include "rows/moment_rows.hpp"

namespace riata {

Folds::Folds(const Dataset::Contents& data, const Options& options)
    : Folds(data, make_partitions(data, options), options, 0) {}

Folds::Folds(const Dataset::Contents& data, std::vector<Partition> partitions, const Options& options, Index fits)
    : data_(data),
      intercept_(options.fit_intercept),
      needs_both_(options.family == Family::cox),
      partitions_(std::move(partitions)) {
  for (std::size_t p = 0; p < partitions_.size(); ++p) {
    for (std::size_t f = 0; f < partitions_[p].folds.size(); ++f) folds_.emplace_back(p, f);
  }
  if (!moments_pay(options, std::max(fits, count() + 1))) return;
  const Stage stage("summing", static_cast<double>(partitions_.size()));
  for (const Partition& partition : partitions_) {
    moments_.push_back(raw_moments(data, samples_of(partition)));
    stage.advance();
  }
}

bool Folds::moments_pay(const Options& options, Index fits) const {
  const Rows::Shape shape{
      .rows = data_.design->rows(), .targets = data_.y.cols(), .stored = static_cast<double>(data_.design->stored())};
  Index parts = 0;
  for (const Partition& partition : partitions_) parts += partition.parts;
  return cost::affords_moments(shape, data_.design->cols(), partitions_[0].parts, parts) &&
         cost::prefers_gram(shape, data_.terms.count, options, fits);
}

std::vector<Sample> Folds::samples_of(const Partition& partition) const {
  std::vector<Sample> samples(partition.parts);
  for (Sample& sample : samples) sample.rows.reserve(partition.part_of_row.size() / samples.size() + 1);
  for (Index row = 0; row < std::ssize(partition.part_of_row); ++row) {
    if (const int part = partition.part_of_row[row]; part >= 0) samples[part].rows.push_back(row);
  }
  for (Sample& sample : samples) {
    sample.size = std::ssize(sample.rows);
    if (data_.weights.size() > 0) sample.weights = data_.weights(sample.rows);
  }
  return samples;
}

std::unique_ptr<Rows> Folds::all() const {
  std::vector<int> parts(partitions_[0].parts);
  std::iota(parts.begin(), parts.end(), 0);
  return source(0, parts);
}

std::unique_ptr<Rows> Folds::source(std::size_t partition, const std::vector<int>& parts) const {
  auto view = [this, partition, parts]() -> std::unique_ptr<Rows> {
    const Indices rows = partitions_[partition].rows_of(parts);
    return std::make_unique<MemoryRows>(data_, Sample::of(data_.design->rows(), data_.weights, &rows), intercept_);
  };
  if (moments_.empty()) return view();
  return std::make_unique<MomentRows>(sum_parts(moments_[partition], parts), data_.terms, intercept_, std::move(view));
}

FoldRows Folds::rows_of(std::size_t partition, const Fold& fold) const {
  FoldRows rows{source(partition, fold.train), source(partition, fold.test)};
  if (needs_both_) {
    std::vector<int> parts = fold.train;
    parts.append_range(fold.test);
    rows.both = source(partition, parts);
  }
  return rows;
}

FoldRows Folds::operator()(Index fold) const {
  const auto [partition, place] = folds_[fold];
  return rows_of(partition, partitions_[partition].folds[place]);
}

Indices Folds::test_rows(Index fold) const {
  const Partition& partition = partitions_[folds_[fold].first];
  return partition.rows_of(partition.folds[folds_[fold].second].test);
}

}  // namespace riata
