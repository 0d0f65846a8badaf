#pragma once

#include <cmath>
#include <optional>

#include "linalg/types.hpp"

namespace riata {

/// A sum of many products is off by a few roundings of its largest terms (Higham and Mary, 2019). This many leave a
/// wide margin.
inline constexpr double sum_rounding = 64 * epsilon;

/// The rounding error of the squared loss's gradient at β, per unit of each term's deviation.
inline double gradient_rounding(double y_deviation, const ConstVectorRef& beta, const Vector& deviations) {
  return sum_rounding * (y_deviation + beta.cwiseAbs().dot(deviations));
}

/// That of the squared loss itself when it is found from a Gram matrix, as a difference of large terms.
inline double gram_loss_rounding(double y_deviation, const ConstVectorRef& beta, const Vector& deviations) {
  return sum_rounding * (y_deviation * y_deviation + beta.cwiseProduct(deviations).squaredNorm());
}

/// Coefficients with the loss and its gradient there, and how far rounding may have moved those. The defaults are for
/// a squared loss that was summed from its residuals.
struct Iterate {
  const Vector& beta;
  const Vector& gradient;
  double loss;
  const Vector& deviations;  ///< Of each coefficient's term, or 0 where its gradient is exact.
  double y_deviation;        ///< The root of the deviance with no terms.
  double rounding = gradient_rounding(y_deviation, beta, deviations);  ///< Of the gradient, per unit of deviation.
  double loss_rounding = rounding * (std::sqrt(2 * loss) + rounding);
  /// Set where `gradient` is the one after a Newton step on the unpenalised coefficients, and perhaps on others: a
  /// bound on that step's length in the Hessian's norm.
  std::optional<double> newton_decrement;
  /// At the dual point that is s times the gradient, the loss's part of the gap is at most (1 − s)² times this. It is
  /// also at most (1 − s) times the loss, by convexity and the lower bound of 0.
  double pearson = loss + loss_rounding;

  [[nodiscard]] double error(Index j) const { return rounding * deviations[j]; }
};

}  // namespace riata
