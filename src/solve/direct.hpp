#pragma once

#include "linalg/shifted_system.hpp"
#include "solve/solve.hpp"

namespace riata {

/// Paths for some targets that share a penalty without bounds, and a grid.
struct Batch {
  const Penalty& penalty;
  Indices targets;
  std::vector<double> lambdas;
  std::vector<Path> paths;  ///< One per target, with room for the solutions.
};

/// OLS, for a batch whose one λ is 0.
void solve_least_squares(Source& source, const SolverOptions& options, Batch& batch);

/// OLS or ridge by conjugate gradients, which give up after `budget` products with X in all. The result tells whether
/// they finished.
bool solve_by_conjugate_gradients(DataView& rows, const SolverOptions& options, Batch& batch, double budget = infinity);

/// Whether a direct solve of ridge or OLS costs less than iterating.
bool can_factorise(Source& source, const Penalty& penalty);

/// Ridge on the terms' side: (X̃ᵀX̃/W + λD)·β = X̃ᵀỹ/W.
class PrimalRidge {
 public:
  PrimalRidge(Source& source, const Batch& batch);

  /// A root of `matrix` that was not found by squaring, or nothing where the rows are out of reach.
  std::optional<Matrix> root();
  /// First solves by QR at each λ whose condition number has cost too many digits.
  void deliver(ShiftedSolutions& solved, const SolverOptions& options, Batch& batch);

  Indices terms;
  Matrix matrix;
  Vector diagonal;
  Matrix right_sides;

 private:
  const std::optional<Matrix>& triangular_factor();

  Source& source_;
  std::optional<Matrix> factor_;
};

/// Ridge on the rows' side, for more terms than rows: (X̃D⁻¹X̃ᵀ/W + λ)·α = ỹ, and β = D⁻¹X̃ᵀα/W.
class DualRidge {
 public:
  /// Every term must be penalised.
  static bool applies(Source& source, const Penalty& penalty);

  DualRidge(DataView& rows, const Batch& batch);

  /// A root of `matrix`. It is a copy of X.
  std::optional<Matrix> root();
  /// Finishes by iteration at each λ whose condition number has cost too many digits.
  void deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch);

  /// With an intercept, √w is a null vector of the rows' Gram matrix. It is given this eigenvalue instead.
  double lift = 0;
  Matrix matrix;
  Vector diagonal;
  Matrix right_sides;

 private:
  DataView& rows_;
  Vector inverse_penalty_;
};

/// Ridge by whichever side is smaller.
void solve_ridge(Source& source, const SolverOptions& options, Batch& batch);

/// Past this condition number, a direct solve has fewer than nine digits.
inline constexpr double largest_sound_condition = 1e7;

}  // namespace riata
