#pragma once

#include <span>

#include "riata/cross_validation.hpp"
#include "rows/rows.hpp"

namespace riata {

/// The held-out score of the solution at one position, from its errors in each fold. `lambda` and `training_mse` are
/// the caller's to fill.
Score score_folds(std::span<const Rows::Errors> folds, Index position, int repeats);

/// Of the mean of a value from each fold. Repeats see the same rows again, so they steady it and do not shrink it.
double standard_error(std::span<const double> by_fold, int repeats);

/// The one-standard-error rule: the position of the largest λ whose loss is at most `acceptable`, or else `best`.
Index largest_within(double acceptable, std::span<const double> losses, std::span<const double> lambdas, Index best);

/// How many times the folds go over the rows.
int repeats_of(const ValidationOptions& validation);

}  // namespace riata
