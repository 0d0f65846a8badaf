#pragma once

#include <optional>
#include <span>

#include "riata/summary.hpp"

namespace riata {

/// A model's weighted errors on a test set, in the target's own units.
struct Evaluation {
  Index rows = 0;  ///< Those of weight above 0.
  double mse = 0;
  double mae = 0;
  double r2 = 0;                     ///< About the test rows' own mean. NaN where their target is constant.
  std::optional<double> log_mse;     ///< With a log target: that of the logarithm, which compares with held-out errors.
  std::optional<double> deviance;    ///< For two classes. `mse` is then the Brier score.
  std::optional<double> error_rate;  ///< Of taking the likelier class.
};

/// A test set's targets as numbers, or as the codes of the model's classes. NaN is a missing one. `rows_before` counts
/// those of earlier batches, for errors.
std::vector<double> coded_targets(const Model& model, Column targets, Index rows_before = 0);

/// From the model's predictions, beside the true targets. No weights means all 1.
Evaluation evaluate(const Model& model, std::span<const double> actual, std::span<const double> predicted,
                    std::span<const double> weights = {});

/// On rows that `Model::dataset` has put in the model's terms.
Evaluation evaluate(const Model& model, const Dataset& data, const RunOptions& run = {});

/// One section, whose keys start with "test_".
Summary summarize(const Evaluation& evaluation);

}  // namespace riata
