#pragma once

#include <span>

#include "riata/cross_validation.hpp"
#include "rows/rows.hpp"

namespace riata {

/// The held-out score of the solution at one position, from its errors in each fold. A mean leaves out the folds in
/// which it is undefined. `lambda` and `training_mse` are the caller's to fill.
Score score_folds(std::span<const Rows::Errors> folds, Index position, int repeats, Metric metric);

/// Of the mean of a value from each fold, NaN aside. Repeats see the same rows again, so they steady it and do not
/// shrink it.
double standard_error(std::span<const double> by_fold, int repeats);

/// A metric's value, turned so that less is better.
double as_loss(double value, Metric metric);

/// Whether a metric's value is better than another by more than rounding can make it.
bool is_better(double value, double other, Metric metric);

/// Of the best score along a curve. Ties go to the larger λ.
std::size_t best_position(const Curve& curve, Metric metric);

/// Says which folds have no value of the metric, and why. Throws if none has.
Notices unscored_folds(std::span<const double> by_fold, Metric metric, Family family);

/// The one-standard-error rule: the position of the largest λ whose loss is at most `acceptable`, or else `best`.
Index largest_within(double acceptable, std::span<const double> losses, std::span<const double> lambdas, Index best);

/// How many times the folds go over the rows.
int repeats_of(const ValidationOptions& validation);

}  // namespace riata
