#pragma once

#include "solve/direct/direct.hpp"

namespace riata {

/// Ridge on the terms' side: (X̃ᵀX̃/W + λD)·β = X̃ᵀỹ/W.
class PrimalRidge {
 public:
  PrimalRidge(Rows& rows, const Batch& batch);

  /// A root of `matrix` that was not found by squaring, or nothing where the rows are out of reach.
  std::optional<Matrix> root();
  /// Solves again by QR at each λ whose condition number has cost too many digits.
  void improve(ShiftedSolutions& solved, const Batch& batch);
  void deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch);
  [[nodiscard]] ConstMatrixRef matrix() const;

  Indices terms;
  Vector diagonal;
  Matrix right_sides;

 private:
  const std::optional<Matrix>& triangular_factor();

  Rows& rows_;
  Matrix picked_;  ///< The Gram matrix of `terms`, unless they are all the terms.
  std::optional<Matrix> factor_;
};

}  // namespace riata
