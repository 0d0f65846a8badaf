#pragma once

#include "penalty/elastic_net.hpp"

namespace riata {

/// The side of the largest square matrix that a fit will hold: 3.2 GB.
inline constexpr Index most_gram_terms = 20'000;

/// The same in doubled precision: 400 MB, and some tens of seconds for a factor.
inline constexpr Index most_precise_terms = 5'000;

}  // namespace riata

/// Every choice between methods. Each follows counted work, never the clock, and changes a fit's time but not its
/// answer. Work is counted in the multiply-adds of a dense matrix-vector product.
namespace riata::cost {

// The first pass

/// Whether to begin with the Gram matrix of all terms, when this many fits will share it.
bool prefers_gram(const Rows::Shape& shape, Index terms, const Options& options, Index fits);

/// The same once the statistics are known: noise alone would bring most terms of tall data into the model at this λ, so
/// a working set would only delay their Gram matrix.
bool expects_most_terms(Rows& rows, Index target, const Options& options, double l1_ratio, double lambda);

/// Whether moments for each part of the rows fit in memory and merge cheaply. Repeats make `all_parts` the larger.
bool affords_moments(const Rows::Shape& shape, Index columns, Index parts, Index all_parts);

/// Whether LARS for these targets begins with the whole Gram matrix. A path that ends early may need little of it.
bool lars_begins_with_gram(const Rows& rows, bool ends_early);
/// Whether its passes for single columns have come to cost half as much as the whole matrix would.
bool lars_turns_to_gram(const Rows& rows);

// OLS and ridge

/// Whether a direct solve with a matrix of this side is sure to cost less than iterating.
bool can_factorise(const Rows& rows, Index side);

/// Ridge works on the rows' side.
bool ridge_is_dual(const Rows& rows, const ElasticNet& penalty);

/// Products with X that conjugate gradients may try before a direct solve of ridge: none, as many as it would cost, or
/// infinitely many where it is out of reach. There are `solves` in all, at `lambdas` distinct values.
double ridge_iteration_budget(const Rows& rows, const ElasticNet& penalty, Index solves, Index lambdas);

/// Where the rows' Gram matrix lacks digits, making it again in doubled precision is cheaper than trying iteration.
bool precise_rows_are_cheap(const Rows& rows);

/// The routes that OLS tries, in this order.
struct LeastSquaresPlan {
  double iteration_budget = 0;  ///< Products with X for conjugate gradients.
  bool by_rows = false;         ///< The Gram matrix of the rows.
  bool factorises = true;       ///< Else it ends with conjugate gradients on scaled columns.
};
LeastSquaresPlan plan_least_squares(const Rows& rows, Index targets);

// The working set

/// Its columns serve best, unless they are out of reach, or are a large copy where a Gram matrix is not.
bool working_set_needs_gram(const Rows::Shape& shape, Index size);

/// The terms that it holds beyond those in use.
Index least_candidates(const Rows& rows);

/// Reading this many columns again costs as much as a pass over all.
bool reads_all_columns(const Rows& rows, Index columns);

/// One rough solve just short of a far λ finds its terms, in place of a series of waypoints.
bool leaps_down_the_path(const Rows& rows);

/// A waypoint that missed this many terms says little of the next λ, and is solved again.
bool repeats_waypoint(Index missed, Index support);

/// The λ values that are solved before one pass checks them all: how many, and the largest over the smallest.
struct LambdaBatch {
  Index most = 0;
  double widest = 0;
};
LambdaBatch lambda_batch(const Rows& rows);

// Streamed rows

/// The doubles that the folds may hold together, as moments or as answers to one pass: 2 GB.
inline constexpr double most_streaming_cells = 2.5e8;
/// The moments of ten folds of this many terms take that much. No working set of streamed rows is larger.
inline constexpr Index most_summed_terms = 5000;
/// Where moments travel with every batch. Ten folds of this many terms are 180 MB; with more, passes move less.
inline constexpr Index most_shipped_terms = 1500;

/// The most terms for which so many parts of the rows are summed into moments.
Index summable_terms(Index parts);

/// Past this many terms in a working set, or in OLS or ridge, the rest is solved without a matrix.
Index largest_gram_side(const Rows& rows);

/// The λ values that are then solved side by side.
Index matrix_free_lambdas(Index terms);

// Steps on a support

inline constexpr double sparse_entry = 4;         ///< Its index and its scattered row, beside a dense entry.
inline constexpr double affordable_factor = 7e7;  ///< Some ten milliseconds, which an exact answer is worth.

struct Step {
  double product = 0;       ///< Of the Hessian with a vector.
  double factor = 0;        ///< Of computing and factoring the Hessian.
  bool factor_wins = true;  ///< It beats iteration at the usual rate of convergence.
};
Step dense_step(Index rows, Index support);
/// `pass` is the cost of reading the support's columns.
Step sparse_step(double pass, Index support);

/// Conjugate gradients do better than sweeps that each leave more than this share of the error.
double slowest_sweep(const Step& step);

/// A factor holds the ridge term of an earlier λ, and preconditions conjugate gradients until the two are this far
/// apart, or at once if the support is so small that factoring again is cheaper.
inline constexpr double stalest_ridge = 2;
inline constexpr Index cheap_to_factor = 150;

/// Rotating this many terms out of a factor costs more than starting it again.
bool factors_afresh(Index leaving, Index size);

}  // namespace riata::cost
