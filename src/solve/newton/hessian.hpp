#pragma once

#include "solve/newton/objective.hpp"

namespace riata {

/// The plain Newton step on the levels and on some coefficients.
struct NewtonStep {
  Vector change;                                    ///< Of all the parameters.
  double decrement = 0;                             ///< Its length in the Hessian's norm.
  std::vector<std::pair<Index, double>> dependent;  ///< The coefficients that took no part, with their gradients.
};

/// The Hessian of a loss over some coefficients, once the levels have been made to follow them.
struct Hessian {
  Indices coefficients;  ///< Ascending, one in each slot.
  Matrix matrix;
  Matrix level_inverse;  ///< Of the levels' own Hessian.
  Matrix level_shares;   ///< How the best levels fall as each coefficient rises.

  /// From about `share` of the rows. `damping` is added to every row's curvature, on the diagonal alone.
  Hessian(const Objective& objective, const Vector& at, Indices coefficients, double share = 1, double damping = 0);

  /// Over the slots.
  [[nodiscard]] Vector reduced(const Vector& gradient) const;
  [[nodiscard]] Vector change_of_levels(const Vector& gradient, const Vector& change) const;
  [[nodiscard]] NewtonStep newton_step(const Vector& gradient, const Indices& some) const;
};

/// A loss may not change when all its levels rise together, as that of several classes does not, so this is a
/// pseudo-inverse. It is 0 where the levels are not fitted.
Matrix invert_levels(const Objective& objective, Matrix hessian);

}  // namespace riata
