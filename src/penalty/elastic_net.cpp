#include "penalty/elastic_net.hpp"

#include <utility>

namespace riata {
namespace {

constexpr double level_scale = 0.5;  // The largest deviation that an indicator can have, so rare levels gain nothing.

Vector expand(const std::vector<double>& values, Index size, double otherwise) {
  if (values.size() > 1) return as_vector(values);
  return Vector::Constant(size, values.empty() ? otherwise : values[0]);
}

}  // namespace

ElasticNet::ElasticNet(Rows& rows, const Options& options, double l1_ratio) : l1_ratio_(l1_ratio) {
  const Vector& curvature = rows.statistics().curvature;
  const Index p = curvature.size();
  const PenaltyOptions& given = options.penalty;
  l1_ = expand(given.factors, p, 1);
  l2_ = l1_;
  if (options.standardize) {
    Vector scale = curvature.cwiseSqrt();
    for (const auto& [begin, end] : rows.terms().text_columns) scale.segment(begin, end - begin).fill(level_scale);
    l1_.array() *= scale.array();
    l2_.array() *= scale.array().square();
  }
  l1_ *= l1_ratio;
  l2_ *= 1 - l1_ratio;

  const auto finite = [](double bound) { return std::isfinite(bound); };
  if (std::ranges::any_of(given.lower, finite) || std::ranges::any_of(given.upper, finite)) {
    lower_ = expand(given.lower, p, -infinity);
    upper_ = expand(given.upper, p, infinity);
    bounded_ = true;
  }
  for (Index j = 0; j < p; ++j) {
    if (curvature[j] == 0) hold(j);
  }
}

void ElasticNet::hold(Index j) {
  if (lower_.size() == 0) {
    lower_.setConstant(size(), -infinity);
    upper_.setConstant(size(), infinity);
  }
  lower_[j] = upper_[j] = at(j, 0).origin();
}

Indices ElasticNet::free_terms() const {
  Indices terms;
  terms.reserve(size());
  for (Index j = 0; j < size(); ++j) {
    if (!is_held(j)) terms.push_back(j);
  }
  return terms;
}

Indices ElasticNet::unpenalised_terms(double lambda) const {
  Indices terms;
  for (Index j = 0; j < size(); ++j) {
    if (is_unpenalised(j, lambda)) terms.push_back(j);
  }
  return terms;
}

ElasticNet ElasticNet::subset(IndexSpan terms) const {
  ElasticNet part;
  part.l1_ratio_ = l1_ratio_;
  part.bounded_ = bounded_;
  part.l1_ = l1_(terms);
  part.l2_ = l2_(terms);
  if (lower_.size() > 0) {
    part.lower_ = lower_(terms);
    part.upper_ = upper_(terms);
  }
  return part;
}

ElasticNet ElasticNet::repeated(Index outputs) const {
  Indices terms = index_range(0, size() * outputs);
  for (Index& term : terms) term /= outputs;
  return subset(terms);
}

ElasticNet ElasticNet::with_reference_levels(Rows& rows) const {
  constexpr double tie = 1 + 1e-12;  // Equal counts must not be told apart by rounding.
  const Vector& share = rows.statistics().mean;
  ElasticNet result = *this;
  bool has_constant = rows.intercept();
  for (const auto& [begin, end] : rows.terms().text_columns) {
    // Without an intercept, the first text column's levels stand in for it.
    if (!std::exchange(has_constant, true) || begin == end) continue;
    Index commonest = begin;
    for (Index j = begin; j < end; ++j) {
      if (share[j] > share[commonest] * tie) commonest = j;
    }
    result.hold(commonest);
  }
  return result;
}

double ElasticNet::dual_scale(Index j, double lambda, const Iterate& point) const {
  const TermPenalty term = at(j, lambda);
  // A bound that the coefficient rests on bears any gradient that presses it there.
  const double rising = point.beta[j] < term.upper ? point.error(j) - point.gradient[j] : 0;
  const double falling = point.beta[j] > term.lower ? point.error(j) + point.gradient[j] : 0;
  const double size = std::max(rising, falling);
  return term.l1 > 0 && size > term.l1 ? term.l1 / size * (1 - 2 * epsilon) : 1;
}

double ElasticNet::dual_term(Index j, double lambda, const Iterate& point, double scale) const {
  const TermPenalty term = at(j, lambda);
  if (term.l2 == 0 && term.lower == -infinity && term.upper == infinity) {
    // The lasso's conjugate is 0 within the threshold.
    if (scale * (std::abs(point.gradient[j]) + point.error(j)) > term.l1) return infinity;
    return (term.l1 + scale * point.error(j)) * std::abs(point.beta[j]) + scale * point.gradient[j] * point.beta[j];
  }
  // It is convex in the gradient, so it is largest at an end of the range that rounding leaves open.
  return std::max(term.fenchel_gap(point.beta[j], scale * (point.error(j) - point.gradient[j])),
                  term.fenchel_gap(point.beta[j], -scale * (point.error(j) + point.gradient[j])));
}

}  // namespace riata
