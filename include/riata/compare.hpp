#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "riata/notice.hpp"
#include "riata/summary.hpp"

namespace riata {

/// No penalty, ridge, lasso and elastic net, scored on the same outer folds. Each fold tunes on its training rows
/// alone. Other families than the Gaussian may have no unpenalised estimate. That entry is then absent, and a notice
/// says why.
struct Comparison {
  struct Entry {
    std::string name;  ///< "OLS" or "unpenalised", "ridge", "lasso" or "elastic net".
    std::vector<double> fold_mse;
    std::vector<double> fold_r2;  ///< NaN where a fold's target is constant.
    std::vector<double> fold_lambda;
    std::vector<double> fold_l1_ratio;
    std::vector<Index> fold_nonzeros;
    double mse = 0;             ///< Mean over the folds.
    double standard_error = 0;  ///< Of the mean metric.
    double r2 = 0;              ///< Of all the folds' held-out rows together, about their common mean.
    /// Of the mean by which its folds' metrics are worse than the best model's. Pairing removes what the folds share.
    double excess_standard_error = 0;
    std::vector<double> selected;  ///< For each of `columns`, the share of the folds whose model uses it.
    Model model;                   ///< Tuned and fitted on all rows.
    std::vector<double> fold_metric;
    double metric = 0;  ///< Mean over the folds. By default it is `deviance`.
    double deviance = 0;
  };

  std::vector<Entry> entries;
  std::size_t best = 0;              ///< The entry with the best metric.
  std::vector<std::string> columns;  ///< The predictors, then any squares and interactions.
  std::vector<double> deviations;    ///< Of each term. Times a coefficient, it gives an importance.
  Index rows = 0;
  Index rows_without_target = 0;
  bool converged = true;  ///< Every fit in every fold.
  Notices notices;
  Convergence convergence;  ///< Of those fits.
  Metric metric = Metric::deviance;
};

/// Nested cross-validation. `options.validation` gives the outer folds, the metric, the rule and the elastic net's
/// mixes.
Comparison compare(const Dataset& data, const Options& options = {});

/// The verdict and scores (always the first section), the folds, the coefficients side by side and the selections.
Summary summarize(const Comparison& comparison);

}  // namespace riata
