#pragma once

#include <algorithm>
#include <cmath>

#include "penalty/penalty.hpp"
#include "rows/rows.hpp"

namespace riata {

/// h(β) = l1·|β| + l2·β²/2 on [lower, upper]: one term's penalty at one λ, in the data's own units.
struct TermPenalty {
  double l1 = 0;
  double l2 = 0;
  double lower = -infinity;
  double upper = infinity;

  [[nodiscard]] double value(double beta) const { return l1 * std::abs(beta) + l2 * beta * beta / 2; }

  /// The β that minimises curvature·β²/2 − linear·β + h(β). For z/t and 1/t, it is the proximal step t from z.
  [[nodiscard]] double minimiser(double linear, double curvature) const {
    const double excess = std::abs(linear) - l1;
    return std::clamp(excess > 0 ? std::copysign(excess, linear) / (curvature + l2) : 0.0, lower, upper);
  }

  /// The loss's gradient that would make β optimal, and is nearest to the given one.
  [[nodiscard]] double optimal_gradient(double beta, double gradient) const {
    const double least = beta < upper ? -(l2 * beta + (beta >= 0 ? l1 : -l1)) : -infinity;
    const double most = beta > lower ? -(l2 * beta + (beta <= 0 ? -l1 : l1)) : infinity;
    return std::clamp(gradient, least, most);
  }

  /// The objective's least subgradient: positive if β should fall, negative if it should rise, and 0 at the optimum.
  [[nodiscard]] double kkt_violation(double beta, double gradient) const {
    return gradient - optimal_gradient(beta, gradient);
  }

  /// h(β) + h*(u) − uβ, which is 0 if u is a subgradient at β (Fenchel and Young). It may be infinite.
  [[nodiscard]] double fenchel_gap(double beta, double u) const {
    const double best = minimiser(u, 0);
    return std::isinf(best) ? infinity : value(beta) - value(best) + u * (best - beta);
  }

  /// h is differentiable at β, and β is free to move both ways.
  [[nodiscard]] bool smooth_at(double beta) const { return (beta != 0 || l1 == 0) && beta > lower && beta < upper; }
  /// The feasible β nearest to 0.
  [[nodiscard]] double origin() const { return std::clamp(0.0, lower, upper); }
};

/// The penalty of every term, per unit of λ, with a block for each. It holds the scales s_j, so solvers never
/// standardise anything.
class ElasticNet final : public Penalty {
 public:
  /// For the rows of one fit. A term that is constant there is held at its origin.
  ElasticNet(Rows& rows, const Options& options, double l1_ratio);

  [[nodiscard]] Index size() const { return l1_.size(); }
  [[nodiscard]] TermPenalty at(Index j, double lambda) const {
    if (lower_.size() == 0) return {lambda * l1_[j], lambda * l2_[j]};
    return {lambda * l1_[j], lambda * l2_[j], lower_[j], upper_[j]};
  }
  [[nodiscard]] const Vector& l1() const { return l1_; }
  [[nodiscard]] const Vector& l2() const { return l2_; }
  [[nodiscard]] double l1_ratio() const { return l1_ratio_; }

  [[nodiscard]] bool is_held(Index j) const { return lower_.size() > 0 && lower_[j] == upper_[j]; }
  /// Some term has a bound, other than being held at 0.
  [[nodiscard]] bool bounded() const { return bounded_; }
  /// The terms that are not held.
  [[nodiscard]] Indices free_terms() const;
  /// Those of them that have no penalty at this λ.
  [[nodiscard]] Indices unpenalised_terms(double lambda) const;

  [[nodiscard]] ElasticNet subset(IndexSpan terms) const;
  /// For K outputs: each term's penalty on each of its coefficients.
  [[nodiscard]] ElasticNet repeated(Index outputs) const;
  /// For λ = 0: holds each text column's commonest level at 0, as the reference for the others.
  [[nodiscard]] ElasticNet with_reference_levels(Rows& rows) const;

  [[nodiscard]] Index blocks() const override { return size(); }
  [[nodiscard]] Indices coefficients(Index j) const override { return {j}; }
  [[nodiscard]] double value(Index j, double lambda, const Vector& beta) const override {
    return at(j, lambda).value(beta[j]);
  }
  void proximal_step(Index j, double lambda, double step, Vector& beta) const override {
    beta[j] = at(j, lambda * step).minimiser(beta[j], 1);
  }
  [[nodiscard]] double kkt_violation(Index j, double lambda, const Iterate& point) const override {
    const double violation = at(j, lambda).kkt_violation(point.beta[j], point.gradient[j]);
    return point.deviations[j] > 0 ? std::abs(violation) / point.deviations[j] : 0;
  }
  [[nodiscard]] bool is_unpenalised(Index j, double lambda) const override {
    return lambda * l1_[j] == 0 && lambda * l2_[j] == 0 && !is_held(j);
  }
  [[nodiscard]] bool is_screened(Index j, double lambda, const Iterate& point) const override {
    return point.beta[j] == 0 && std::abs(point.gradient[j]) + point.error(j) <= lambda * l1_[j];
  }
  [[nodiscard]] double dual_scale(Index j, double lambda, const Iterate& point) const override;
  [[nodiscard]] double dual_term(Index j, double lambda, const Iterate& point, double scale) const override;
  [[nodiscard]] std::unique_ptr<Penalty> restricted(IndexSpan terms) const override {
    return std::make_unique<ElasticNet>(subset(terms));
  }
  [[nodiscard]] const ElasticNet* piecewise_quadratic() const override { return this; }

 private:
  ElasticNet() = default;
  void hold(Index j);

  double l1_ratio_ = 1;
  Vector l1_;
  Vector l2_;
  Vector lower_;  ///< Both are empty where nothing is bounded or held.
  Vector upper_;
  bool bounded_ = false;
};

}  // namespace riata
