#pragma once

#include "penalty/elastic_net.hpp"

namespace riata {

/// The rounding error of a correlation at β, per unit of its term's deviation.
double rounding_level(double y_deviation, const ConstVectorRef& beta, const Vector& deviations);

/// A candidate solution over some terms. The rest must be zero and optimal there.
struct Point {
  const Vector& beta;
  const Vector& correlations;  ///< X̃ᵀr̃/W
  double loss;                 ///< r̃ᵀr̃/2W
  const Vector& deviations;    ///< √diag(X̃ᵀX̃/W)
  double y_deviation;          ///< √(ỹᵀỹ/W)

  [[nodiscard]] double rounding() const { return rounding_level(y_deviation, beta, deviations); }
};

/// The duality gap at the best rescaling of the residual, or the optimality residual where there is no gap to be had.
/// The status tells whether it meets the tolerance, or the level of rounding if that is higher.
Certificate certify(const Point& point, const ElasticNet& penalty, double lambda, double tolerance);

/// The Solution with coefficients `beta` at `terms` (all terms, if that is empty), and its intercept.
Solution make_solution(const Rows::Statistics& statistics, Index target, double lambda, IndexSpan terms,
                       const Vector& beta, double loss, const Certificate& certificate);

/// The Solution for coefficients of all terms, certified by a pass over the rows unless they have their Gram matrix.
Solution certified_solution(Rows& rows, Index target, const ElasticNet& penalty, double lambda, const Vector& beta,
                            double tolerance);

}  // namespace riata
