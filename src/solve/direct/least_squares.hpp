#pragma once

#include <functional>

#include "penalty/elastic_net.hpp"

namespace riata {

/// Ordinary least squares on some terms, by a factorisation that reveals their rank.
struct LeastSquares {
  Indices basis;       ///< Independent terms, in the order of the factor.
  Indices dependent;   ///< The other terms that were offered.
  Matrix lower;        ///< L, with LLᵀ = X̃[:, basis]ᵀ·X̃[:, basis]/W.
  Matrix combination;  ///< X̃[:, dependent] = X̃[:, basis]·combination, with exact zeros for terms not involved.
  Matrix beta;         ///< Of all terms, a column per target: the least in norm among those that fit best.
  Vector intercepts;
  Vector mse;            ///< Weighted, with divisor W.
  double condition = 1;  ///< An estimate for the scaled columns of the basis.
  double error = 0;      ///< An estimate of the relative error of the scaled coefficients.
  bool by_qr = false;
  bool sound = true;  ///< False where the Gram matrix lacked the digits, and the rows could not be read again.
};

/// A column is dependent when what is left of it is below tolerance·size. That covers the rounding of the sums, which
/// goes with its spread, and that of its own cells, which goes with its offset too.
struct RankRule {
  explicit RankRule(Rows& rows);

  double tolerance;
  Vector size;
};

/// A factor that has no coefficients yet.
struct Factored {
  LeastSquares fit;
  Matrix reduced_targets;  ///< L⁻¹ times the products of the basis with the targets.
};

/// A Cholesky factor of the terms' Gram matrix that is good to a few digits, or nothing. Its dependences have been
/// checked on the rows, unless those cannot be read again.
std::optional<LeastSquares> checked_cholesky(Rows& rows, IndexSpan terms);

/// By pivoted QR of the rows' `triangular_factor`.
Factored factor_by_qr(Rows& rows, const Matrix& r, IndexSpan terms);

enum class Accurate : std::uint8_t {
  coefficients,
  factor,  ///< The factor too, for standard errors and leverages.
};

/// Scaled Cholesky; QR where the condition number calls for it; refinement with residuals in doubled precision.
/// `terms` must not be constant. Memory is that of a Gram matrix, or of X where that is smaller.
LeastSquares least_squares(Rows& rows, IndexSpan terms, Accurate wanted = Accurate::coefficients);

}  // namespace riata
