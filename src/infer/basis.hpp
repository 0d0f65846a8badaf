#pragma once

#include "infer/row_map.hpp"
#include "rows/memory_rows.hpp"
#include "solve/direct/least_squares.hpp"

namespace riata {

/// T = L⁻ᵀ/√W, and then 1/√W on the diagonal for an intercept. For LLᵀ = X̃ᵀX̃/W, Q = [X̃ √w]·T is orthonormal.
Matrix whitening(const ConstMatrixRef& lower, double weight, bool intercept);

/// The rows of [X̃[:, terms] √w]·B.
RowMap map_rows(MemoryRows& view, const Indices& terms, const Matrix& b);

/// Orthonormal coordinates for the span of some terms and the intercept. The hat matrix is QQᵀ, so every check is a
/// sum over the rows of Q, and none depends on units or on redundant terms. The view must outlive it.
class Basis {
 public:
  /// Constant terms are passed over.
  Basis(MemoryRows& view, IndexSpan terms);

  /// Its coefficients have meaning only where the terms were most of the view's.
  [[nodiscard]] const LeastSquares& fit() const { return fit_; }
  /// The independent terms.
  [[nodiscard]] const Indices& terms() const { return fit_.basis; }
  /// Their number, and one more for an intercept.
  [[nodiscard]] Index size() const { return whitening_.cols(); }
  /// Whether the independent term at this position has a part in a dependence.
  [[nodiscard]] bool is_entangled(Index position) const { return (fit_.combination.row(position).array() != 0).any(); }
  /// The error of a leverage.
  [[nodiscard]] double rounding() const;

  /// A, which turns coordinates into the coefficients of `terms()` and then the intercept. Their covariance is σ²AAᵀ.
  [[nodiscard]] const Matrix& to_coefficients() const { return to_coefficients_; }
  /// The rows of Q.
  [[nodiscard]] RowMap rows() const { return map_rows(view_, terms(), whitening_); }
  /// QᵀU, in one pass.
  [[nodiscard]] Matrix coordinates(const Matrix& u) const;

 private:
  MemoryRows& view_;
  LeastSquares fit_;
  Matrix whitening_;
  Matrix to_coefficients_;
};

}  // namespace riata
