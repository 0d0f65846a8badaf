#include "test_set.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "console.hpp"

namespace riata::cli {

namespace {

struct Errors {
  Index rows = 0;
  double mse = 0;
  double mae = 0;
  double r2 = 0;  ///< Against the test rows' own mean.
};

/// Weighted, with each value first passed through `scale`.
Errors errors_of(const Outcomes& outcomes, double (*scale)(double)) {
  Errors errors;
  double total = 0;
  double mean = 0;
  double spread = 0;
  for (std::size_t i = 0; i < outcomes.actual.size(); ++i) {
    const double weight = outcomes.weights.empty() ? 1 : outcomes.weights[i];
    if (weight == 0) continue;
    const double actual = scale(outcomes.actual[i]);
    const double residual = actual - scale(outcomes.predicted[i]);
    ++errors.rows;
    errors.mse += weight * residual * residual;
    errors.mae += weight * std::abs(residual);
    // West's weighted update, which gives a constant target a spread of exactly 0.
    const double step = actual - mean;
    total += weight;
    mean += weight / total * step;
    spread += weight * step * (actual - mean);
  }
  errors.r2 = spread > 0 ? 1 - errors.mse / spread : std::nan("");
  errors.mse /= total;
  errors.mae /= total;
  return errors;
}

}  // namespace

Summary::Section score_test_set(Input training, const std::vector<std::string>& files, const Model& model,
                                const RunOptions& run) {
  if (const std::optional<std::string> file = shared_file(files, training.files)) {
    tell("note", fmt::format("--test names {}, which the model was fitted to, so its scores flatter the model",
                             in_quotes(*file)));
  }
  training.files = files;
  const Outcomes outcomes = read_outcomes(training, model, run);
  const Errors errors = errors_of(outcomes, [](double value) { return value; });
  if (errors.rows == 0) fail("--test: no row of {} has a target and a weight above 0", name_list(files));
  const bool logged = model.transforms().log_target;
  Summary::Section section = {.title = "Test set",
                              .facts = {{"test_rows", "Rows", errors.rows},
                                        {"test_mse", "MSE", errors.mse, logged ? "(in the target's own units)" : ""},
                                        {"test_rmse", "RMSE", std::sqrt(errors.mse)},
                                        {"test_mae", "Mean absolute error", errors.mae},
                                        {"test_r2", "R²", errors.r2}}};
  if (logged) {
    const double mse = errors_of(outcomes, [](double value) { return std::log(value); }).mse;
    section.facts.push_back({"test_log_mse", "MSE of the logarithm", mse, "(comparable with the errors above)"});
  }
  return section;
}

}  // namespace riata::cli
