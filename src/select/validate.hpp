#pragma once

#include <functional>
#include <memory>

#include "base/run.hpp"
#include "riata/fit.hpp"
#include "rows/rows.hpp"
#include "select/folds.hpp"

namespace riata {

struct FoldRows {
  std::unique_ptr<Rows> train;
  std::unique_ptr<Rows> test;
  std::unique_ptr<Rows> both;  ///< The two together, for a loss that is no sum over rows. Else null.

  /// Of a path that was fitted to `train`. With `both`, the deviance is theirs less that of the training rows, per
  /// unit of held-out weight (Verweij and van Houwelingen, 1993), so that a few rows need no risk sets of their own.
  /// All are NaN if the training rows have one class, or only zeros under a log link.
  [[nodiscard]] Rows::Errors held_out_errors(const Path& path, Metric metric) const;
};

/// Makes the sources of one fold. It is called from any thread.
using FoldMaker = std::function<FoldRows(Index fold)>;

/// Calls fit(0) ... fit(count − 1), in any order and on any threads.
using ForEach = std::function<void(Index count, const std::function<void(Index)>& fit)>;

/// Cross-validation over any kind of Rows. With no folds, it gives the path alone.
CrossValidation cross_validate(Rows& all, Index folds, const FoldMaker& make_fold, const Options& options,
                               const ForEach& for_each = parallel_for);

/// A fold shares the grid of all rows, unless the user gave it per total weight. Then this is the fold's own.
std::optional<std::vector<double>> own_grid(Rows& train, double l1_ratio, const Options& options);

/// Sets the choices from the curves, by their metric. Ties go to the larger λ, and then to the first mix.
void choose(CrossValidation& result, Rule rule);

/// The sum of the moments of some parts. Subtracting the others from the total would cancel under outliers.
Moments sum_parts(std::span<const Moments> moments, const std::vector<int>& parts);

/// A path for each target of a Rows, on the grid that the options give or imply.
std::vector<Path> fit_paths(Rows& source, const Options& options);

/// Puts a model and its validation together, with the effects by importance. The counts of rows are the caller's.
Fit make_fit(Model model, CrossValidation validation);

}  // namespace riata
