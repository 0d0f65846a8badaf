#pragma once

#include <algorithm>
#include <cmath>

#include "rows/rows.hpp"

namespace riata {

/// h(β) = l1·|β| + l2·β²/2 on [lower, upper]: one term's penalty at one λ, in the data's own units.
struct TermPenalty {
  double l1 = 0;
  double l2 = 0;
  double lower = -infinity;
  double upper = infinity;

  [[nodiscard]] double value(double beta) const { return l1 * std::abs(beta) + l2 * beta * beta / 2; }

  /// The β that minimises curvature·β²/2 − pull·β + h(β). With pull = z/t and curvature = 1/t, it is the proximal step.
  [[nodiscard]] double minimiser(double pull, double curvature) const {
    const double excess = std::abs(pull) - l1;
    return std::clamp(excess > 0 ? std::copysign(excess, pull) / (curvature + l2) : 0.0, lower, upper);
  }

  /// The distance from optimality: how fast the objective falls as β rises (positive) or falls (negative), or 0.
  /// `correlation` is minus the slope of the loss.
  [[nodiscard]] double descent(double beta, double correlation) const {
    const double pull = correlation - l2 * beta;
    const double rising = pull - (beta >= 0 ? l1 : -l1);
    if (rising > 0) return beta < upper ? rising : 0;
    const double falling = pull + (beta <= 0 ? l1 : -l1);
    return falling < 0 && beta > lower ? falling : 0;
  }

  /// h*(u) = sup uβ − h(β), which may be infinite.
  [[nodiscard]] double conjugate(double u) const {
    const double best = minimiser(u, 0);
    return std::isinf(best) ? infinity : u * best - value(best);
  }

  /// h is differentiable at β, and β is free to move both ways.
  [[nodiscard]] bool smooth_at(double beta) const { return (beta != 0 || l1 == 0) && beta > lower && beta < upper; }
  /// The feasible β nearest to 0.
  [[nodiscard]] double origin() const { return std::clamp(0.0, lower, upper); }
};

/// The penalty of every term, per unit of λ. It holds the scales s_j, so solvers never standardise anything.
class ElasticNet {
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

  [[nodiscard]] ElasticNet subset(IndexSpan terms) const;
  /// For λ = 0: holds each text column's commonest level at 0, as the reference for the others.
  [[nodiscard]] ElasticNet with_reference_levels(Rows& rows) const;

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
