#pragma once

#include "rows/rows.hpp"

/// The choices between methods for a loss other than the squared one. Like those of solve/cost_model.hpp, each follows
/// counted work, and changes a fit's time but not its answer. A step is one λ's share of a pass, with its solve.
namespace riata::cost {

/// A model of this many coefficients holds its Hessian as a matrix.
bool holds_hessian(const Rows& rows, Index outputs, Index coefficients);

/// A Hessian of all the coefficients costs little more than one of a few.
bool hessian_takes_all(const Rows& rows, Index outputs);

/// The share of the rows that gives a Hessian good enough to step by.
double hessian_share(const Rows& rows, Index coefficients);

/// What such a Hessian costs, in the steps of this many λ that share their passes.
double hessian_steps(const Rows& rows, Index outputs, Index coefficients, Index lanes);

/// A new λ gets a new Hessian once the last has served this many times its own cost.
inline constexpr double hessian_payback = 4;

/// How many λ are solved side by side, how many join in one pass, and how far below those before them.
struct Lanes {
  Index most = 1;
  Index joining = 1;
  double widest = 0;
};
Lanes lanes(const Rows& rows, Index outputs, bool hessian_is_held);

/// A working set has at least this many terms that are not in use.
Index least_newton_candidates(const Rows& rows);

/// Steps on a copy of this many terms save more than the copy and its checks cost.
bool narrowing_pays(const Rows& rows, Index terms);

}  // namespace riata::cost
