#include "stream/term_moments.hpp"

#include <utility>

#include "design/missing.hpp"
#include "rows/memory_rows.hpp"
#include "simd/doubled.hpp"

namespace riata {
namespace {

simd::Doubled mean_of(const TermMoments& moments, Index j) { return {moments.mean[j], moments.mean_error[j]}; }

double mean_difference(const TermMoments& from, const TermMoments& to, Index j) {
  return (to.mean[j] - from.mean[j]) + (to.mean_error[j] - from.mean_error[j]);
}

}  // namespace

TermMoments TermMoments::of(const Dataset::Contents& batch, const Sample& sample) {
  const Index count = batch.terms.count;
  const ObservedCells observed = observed_cells(*batch.design, batch.terms, sample);
  Vector fill = Vector::Zero(batch.design->cols());
  fill.head(count) = observed.mean;
  const std::shared_ptr<const Design> x = filled_design(batch, fill);
  const Marginals all = x->marginals(sample, batch.y);
  if (!all.squares.allFinite() || !all.mean.cwiseAbs2().allFinite()) reject_values(*x, sample);

  const auto joined = [count](const auto& terms, double target) {
    return Vector((Vector(count + 1) << terms.head(count), target).finished());
  };
  const auto without_indicators = [&](const Vector& values) { return joined(values, values[values.size() - 1]); };
  TermMoments found{.rows = all.rows,
                    .weight = joined(observed.weight, all.weight),
                    .mean = without_indicators(all.mean),
                    .mean_error = Vector::Zero(count + 1),
                    .squares = without_indicators(all.squares),
                    .products = joined(all.products.col(0), 0),
                    .y_offset = Vector::Zero(count + 1)};
  if (all.mean_error.size() > 0) found.mean_error = without_indicators(all.mean_error);
  Index indicator = count;
  for (const Terms::Incomplete& incomplete : batch.terms.incomplete) {
    const double in_missing = all.products(indicator++, 0);
    if (const double weight = found.weight[incomplete.term]; weight > 0) {
      found.y_offset[incomplete.term] = -in_missing / weight;
    }
  }
  return found;
}

TermMoments& TermMoments::operator+=(const TermMoments& other) {
  if (other.rows == 0) return *this;
  if (rows == 0) return *this = other;
  const Index target = mean.size() - 1;
  const double y_difference = mean_difference(*this, other, target);
  const double y_share = other.weight[target] / (weight[target] + other.weight[target]);
  for (Index j = 0; j <= target; ++j) {
    const double both = weight[j] + other.weight[j];
    if (both == 0) continue;
    const double share = other.weight[j] / both;
    const double difference = mean_difference(*this, other, j);
    const double spread = weight[j] * share * difference;
    squares[j] += other.squares[j] + spread * difference;
    products[j] += other.products[j] + spread * (y_difference + other.y_offset[j] - y_offset[j]);
    y_offset[j] += share * (other.y_offset[j] - y_offset[j]) + (share - y_share) * y_difference;
    // A step from the heavier side, so that a light row far away does not cost the mean its digits.
    const simd::Doubled merged = share <= 0.5 ? mean_of(*this, j) + simd::Doubled{share * difference}
                                              : mean_of(other, j) + simd::Doubled{-weight[j] / both * difference};
    mean[j] = merged.high;
    mean_error[j] = merged.low;
    weight[j] = both;
  }
  rows += other.rows;
  return *this;
}

Marginals TermMoments::marginals() && {
  if (rows == 0) return {};
  const Index count = mean.size() - 1;
  return {.rows = rows,
          .weight = weight[count],
          .mean = std::move(mean),
          .squares = std::move(squares),
          .products = products.head(count),
          .mean_error = std::move(mean_error)};
}

}  // namespace riata
