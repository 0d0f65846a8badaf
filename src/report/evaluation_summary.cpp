#include <cmath>

#include "riata/evaluate.hpp"

namespace riata {

Summary summarize(const Evaluation& evaluation) {
  Summary::Section section = {
      .title = "Test set",
      .facts = {{"test_rows", "Rows", evaluation.rows},
                {"test_mse", "MSE", evaluation.mse, evaluation.log_mse ? "(in the target's own units)" : ""},
                {"test_rmse", "RMSE", std::sqrt(evaluation.mse)},
                {"test_mae", "Mean absolute error", evaluation.mae},
                {"test_r2", "R²", evaluation.r2}}};
  if (evaluation.deviance && evaluation.error_rate) {
    section.facts = {{"test_rows", "Rows", evaluation.rows},
                     {"test_deviance", "Deviance", *evaluation.deviance},
                     {"test_error_rate", "Error rate", *evaluation.error_rate},
                     {"test_mse", "Brier score", evaluation.mse}};
  }
  if (evaluation.log_mse) {
    section.facts.push_back(
        {"test_log_mse", "MSE of the logarithm", *evaluation.log_mse, "(comparable with the fit's own errors)"});
  }
  return {.title = "Errors of the model", .sections = {std::move(section)}};
}

}  // namespace riata
