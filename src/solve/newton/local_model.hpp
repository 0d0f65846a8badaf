#pragma once

#include "loss/loss.hpp"
#include "solve/quadratic/minimiser.hpp"

namespace riata {

/// The coefficients of all terms and outputs, or a gradient or a step for them.
struct Parameters {
  Vector beta;    ///< Term j's for output k is at j·K + k.
  Vector levels;  ///< η at the terms' centres. They stay at 0 without an intercept.

  [[nodiscard]] Rows::Predictors predictors() const;
};

/// The Hessian of a loss over some blocks of a penalty, with the levels eliminated. It serves for several steps.
class LocalModel {
 public:
  LocalModel(Rows& rows, Index target, const Loss& loss, const Penalty& penalty, Indices blocks, const Parameters& at,
             const SolverOptions& options);

  /// Ascending.
  [[nodiscard]] const Indices& blocks() const { return blocks_; }
  [[nodiscard]] const Indices& coefficients() const { return coefficients_; }

  /// The minimum of the penalty plus the quadratic that has this value and gradient at `from`.
  Parameters minimise(const Parameters& from, double loss, const Parameters& gradient, double lambda);

  struct Step {
    Parameters change;
    double decrement = 0;  ///< Its length in the Hessian's norm.
    Indices dependent;     ///< These coefficients took no part.
  };

  /// The plain Newton step on the levels and on some of the model's coefficients.
  [[nodiscard]] Step newton_step(const Parameters& gradient, const Indices& coefficients) const;

 private:
  [[nodiscard]] Index slot(Index coefficient) const;
  /// Over the slots, once the levels have followed.
  [[nodiscard]] Vector reduced(const Parameters& gradient) const;
  [[nodiscard]] Vector change_of_levels(const Parameters& gradient, const Vector& change) const;
  void descend_by_blocks(Quadratic& quadratic, double lambda, Vector& beta) const;

  const Penalty& penalty_;
  Indices blocks_;
  Indices coefficients_;  ///< Ascending, one in each slot.
  Matrix hessian_;
  Matrix level_inverse_;  ///< The pseudo-inverse of the levels' own Hessian.
  Matrix level_shares_;   ///< How the best levels fall as each coefficient rises.
  std::unique_ptr<Penalty> own_;
  const SolverOptions& options_;
  Minimiser minimiser_;
};

}  // namespace riata
