#pragma once

// Choosing λ as scikit-learn does: by the highest of any score, for several targets at once.

#include <cstdint>
#include <functional>
#include <vector>

#include "riata/convergence.hpp"

namespace riata {

/// Each vector but the last has an entry for each target. `options.validation.rule` chose, with ties to the first λ.
struct Tuning {
  std::vector<Solution> solutions;  ///< On all rows.
  std::vector<Index> chosen;        ///< Positions on the grid.
  std::vector<double> scores;       ///< At those positions, of all the targets that share the choice.
  Convergence convergence;
  bool approximate = false;  ///< As `LeaveOneOut` has it.
  /// If asked for: each row's weighted squared error or, with a scorer, its prediction; by row, target and λ.
  std::vector<double> by_row;
};

struct FoldScoring {
  enum class Metric : std::uint8_t {
    r2,   ///< A fold's own. Those where it is undefined are left out, and if all are, the next is used.
    mse,  ///< Negated.
  };

  Metric metric = Metric::r2;  ///< Averaged over the targets, then over the folds.
  /// In place of the metric: the score on a fold's held-out rows of each target's fit at one position of the grid.
  /// It is called on the calling thread.
  std::function<double(Index fold, Index position, const std::vector<Solution>& fits)> scorer;
};

/// One λ of `options.grid.lambdas` for all targets, by its mean score over the folds.
Tuning tune_on_folds(const Dataset& data, const Options& options, const FoldScoring& scoring = {});

struct RowScoring {
  bool per_target = false;  ///< Each target gets its own λ.
  bool keep_rows = false;   ///< Fills `Tuning::by_row`.
  /// In place of the negated MSE: the score of the held-out predictions of the targets from `first` on, a whole target
  /// after another. It is called on the calling thread.
  std::function<double(Index first, const std::vector<double>& predictions)> scorer;
};

/// Ridge's λ by leave-one-out in closed form.
Tuning tune_by_leaving_out(const Dataset& data, const Options& options, const RowScoring& scoring = {});

}  // namespace riata
