#pragma once

#include "linalg/shifted_system.hpp"
#include "solve/solve.hpp"

namespace riata {

/// Tasks that share a penalty, with their paths.
struct Batch {
  /// Makes room for the solutions.
  Batch(Source& source, const Penalty& shared, std::vector<Task> given);

  [[nodiscard]] Indices targets() const;
  /// Every λ of every task, in order. Each one's column is the position of its task.
  [[nodiscard]] std::vector<Shift> shifts() const;
  /// In the same order.
  [[nodiscard]] std::vector<Solution*> solutions();

  const Penalty& penalty;
  std::vector<Task> tasks;
  std::vector<Path> paths;
};

/// OLS, for tasks whose one λ is 0.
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
  /// Solves again by QR at each λ whose condition number has cost too many digits.
  void improve(ShiftedSolutions& solved, const Batch& batch);
  void deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch);
  [[nodiscard]] ConstMatrixRef matrix() const;

  Indices terms;
  Vector diagonal;
  Matrix right_sides;

 private:
  const std::optional<Matrix>& triangular_factor();

  Source& source_;
  Matrix picked_;  ///< The Gram matrix of `terms`, unless they are all the terms.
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
  [[nodiscard]] const Matrix& matrix() const { return matrix_; }

  /// With an intercept, √w is a null vector of the rows' Gram matrix. It is given this eigenvalue instead.
  double lift = 0;
  Vector diagonal;
  Matrix right_sides;

 private:
  DataView& rows_;
  Vector inverse_penalty_;
  Matrix matrix_;
};

/// Ridge by whichever side is smaller.
void solve_ridge(Source& source, const SolverOptions& options, Batch& batch);

/// Past this condition number, a direct solve has fewer than nine digits.
inline constexpr double largest_sound_condition = 1e7;

}  // namespace riata
