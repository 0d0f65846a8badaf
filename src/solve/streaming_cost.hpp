#pragma once

#include "solve/cost_model.hpp"

namespace riata::cost {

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

}  // namespace riata::cost
