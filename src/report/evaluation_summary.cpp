#include <cmath>

#include "riata/evaluate.hpp"

namespace riata {

Summary summarize(const Evaluation& evaluation) {
  Summary::Section section = {.title = "Test set", .facts = {{"test_rows", "Rows", evaluation.rows}}};
  const auto add = [&](const char* key, const char* label, const std::optional<double>& value,
                       const char* remark = "") {
    if (value) section.facts.push_back({key, label, *value, remark});
  };
  add("test_deviance", "Deviance", evaluation.deviance);
  add("test_error_rate", "Error rate", evaluation.error_rate);
  add("test_auc", "AUC", evaluation.auc);
  add("test_concordance", "Concordance", evaluation.concordance);
  if (evaluation.error_rate) {
    add("test_mse", "Brier score", evaluation.mse);
  } else {
    add("test_mse", "MSE", evaluation.mse, evaluation.log_mse ? "(in the target's own units)" : "");
    add("test_rmse", "RMSE", evaluation.mse.transform([](double mse) { return std::sqrt(mse); }));
  }
  add("test_mae", "Mean absolute error", evaluation.mae);
  add("test_r2", "R²", evaluation.r2);
  add("test_log_mse", "MSE of the logarithm", evaluation.log_mse, "(comparable with the fit's own errors)");
  return {.title = "Errors of the model", .sections = {std::move(section)}};
}

}  // namespace riata
