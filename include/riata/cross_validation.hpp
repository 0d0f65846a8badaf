#pragma once

#include <cstddef>
#include <vector>

#include "riata/convergence.hpp"
#include "riata/path.hpp"

namespace riata {

/// Held-out error at one λ. A fold in which a figure is undefined has NaN for it, and is left out of its mean.
struct Score {
  double lambda = 0;
  std::vector<double> fold_mse;
  std::vector<double> fold_r2;  ///< Each about the fold's own mean. NaN where its target is constant.
  double mse = 0;               ///< Mean over the folds.
  double standard_error = 0;    ///< Of the mean metric. NaN with one fold.
  double r2 = 0;                ///< Of all the folds' held-out rows together, about their common mean.
  double training_mse = 0;      ///< Mean over the folds.
  std::vector<double> fold_deviance;
  double deviance = 0;  ///< Mean over the folds. For least squares it is `mse`.
  std::vector<double> fold_metric;
  double metric = 0;  ///< Mean over the folds, by which λ is chosen. By default it is `deviance`.
};

/// The scores of one mix along its grid.
struct Curve {
  double l1_ratio = 1;
  std::vector<Score> scores;
};

struct CrossValidation {
  std::vector<Curve> curves;
  std::size_t best_curve = 0;  ///< The mix with the best metric.
  std::size_t minimum = 0;     ///< Each rule's choice, as a position on that curve.
  std::size_t one_standard_error = 0;
  std::size_t chosen = 0;   ///< That of the rule asked for.
  Path path;                ///< The best mix refitted on all rows, along the same grid.
  bool converged = true;    ///< Every fit in every fold.
  Convergence convergence;  ///< Of those fits, and of the path.
  Metric metric = Metric::deviance;
  Notices notices;  ///< Of folds that have no value of the metric, or that did not converge.

  /// The tuning score: it is a little optimistic, because λ was chosen on the same folds.
  [[nodiscard]] const Score& score() const { return curves[best_curve].scores[chosen]; }
  [[nodiscard]] const Solution& solution() const { return path.solutions[chosen]; }
  /// Counts more fits in `convergence` and `converged`.
  void record(const Convergence& more) { converged = (convergence += more).converged(); }
};

/// Scores every mix and λ on held-out rows. Centres, scales and fill values come from each fold's training rows.
CrossValidation cross_validate(const Dataset& data, const Options& options = {});

/// The folds that `cross_validate` would use.
std::vector<Split> make_splits(const Dataset& data, const Options& options = {});

/// Closed-form validation of ridge along a grid, for one target.
struct LeaveOneOut {
  Path path;
  std::vector<double> mse;  ///< Weighted mean squared error of each row's prediction from the others, per λ.
  std::vector<double> gcv;  ///< Generalised cross-validation: the same with every leverage at its mean.
  std::vector<double> degrees_of_freedom;
  std::vector<double> residuals;  ///< If asked for: the held-out residual of row i at λ k is [k * rows + i].
  bool approximate = false;       ///< Scales or fill values had to come from all rows.
};

/// Given the scores of every target, gives each one's position on the grid.
using LambdaChooser = std::function<std::vector<Index>(const std::vector<LeaveOneOut>& scores)>;

/// One result per target. The mix is taken as 0, and the penalty λW stays fixed as a row is left out.
/// With `choose`, each path holds only the chosen solution, which saves time and memory where there are many targets.
std::vector<LeaveOneOut> ridge_leave_one_out(const Dataset& data, const Options& options = {},
                                             bool keep_residuals = false, const LambdaChooser& choose = nullptr);

}  // namespace riata
