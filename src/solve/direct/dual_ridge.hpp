#pragma once

#include "solve/direct/direct.hpp"
#include "solve/precise/dual_ridge.hpp"

namespace riata {

/// Ridge on the rows' side, for more terms than rows: (K + λ)·α = ỹ with K = X̃D⁻¹X̃ᵀ/W, and β = D⁻¹X̃ᵀα/W.
///
/// Two kinds of direction among the rows have no part in that: those that the intercept and the unpenalised terms fit
/// exactly, and those that no term can fit, as the difference of two equal rows. They are projected out of K and ỹ, and
/// given the eigenvalue `lift` so that K stays well conditioned.
class DualRidge {
 public:
  DualRidge(Rows& rows, const Batch& batch);

  /// Looks for directions of the second kind, which takes another Gram matrix, and tells whether there were any.
  bool lift_dependent_rows();
  /// For every λ of the batch. It lifts dependent rows if the system is not sound without that.
  ShiftedSolutions solve(const Batch& batch);
  /// Of all terms, a column for each shift.
  Matrix coefficients(const ShiftedSolutions& solved, const Batch& batch);
  /// Solves again at each λ whose condition number has cost too many digits.
  void deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch);

  [[nodiscard]] const Matrix& matrix() const { return matrix_; }
  /// The same system in doubled precision, which is made on first use.
  PreciseDualRidge& precise(const Batch& batch);

  Vector diagonal;
  Matrix right_sides;
  double lift = 0;
  Matrix fitted;  ///< Orthonormal columns for each kind of direction.
  Matrix unfitted;
  Matrix left_over;  ///< The part of each target along `unfitted`.

 private:
  void project_out_unpenalised(const Indices& terms);
  void add_lift(const Matrix& directions);

  Rows& rows_;
  const ElasticNet& penalty_;
  Vector inverse_penalty_;
  Matrix matrix_;
  double trace_ = 0;  ///< Of K, before anything is projected out or lifted.
  std::optional<PreciseDualRidge> precise_;
  /// The coefficients of the independent unpenalised terms are `base_` − `slopes_`ᵀ·α, with a base for each target.
  Indices unpenalised_;
  Matrix base_;
  Matrix slopes_;
};

}  // namespace riata
