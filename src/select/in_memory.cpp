// The public entry points for a Dataset.
#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "rows/memory_rows.hpp"
#include "select/criterion.hpp"
#include "select/fold_rows.hpp"
#include "solve/lars/lars.hpp"

namespace riata {
namespace {

void check_one_target(const Dataset& data, const char* job) {
  if (data.targets() != 1) fail("{} takes one target, and the data has {}", job, data.targets());
}

CrossValidation on_folds(const Dataset& data, const Options& options) {
  const Folds folds(data.contents(), options);
  return cross_validate(*folds.all(), folds.count(), std::cref(folds), options);
}

}  // namespace

std::vector<Path> fit_paths(const Dataset& given, const Options& asked) {
  const Run run(asked.run);
  const auto [data, options, notices] = settle(given, asked);
  MemoryRows rows(data.contents(), options.fit_intercept);
  return fit_paths(rows, options);
}

Path fit_path(const Dataset& data, const Options& options) {
  check_one_target(data, "fit_path");
  return std::move(fit_paths(data, options)[0]);
}

std::vector<Path> lars_paths(const Dataset& given, const Options& asked, const LarsOptions& lars) {
  const Run run(asked.run);
  const auto [data, options, notices] = settle(given, asked);
  require_least_squares(options.family, "LARS");
  MemoryRows rows(data.contents(), options.fit_intercept);
  const bool ends_early = lars.min_lambda != 0 || lars.max_terms >= 0 || lars.max_steps >= 0;
  if (cost::lars_begins_with_gram(rows, ends_early)) rows.gram();
  return lars_knots(rows, ElasticNet(rows, options, options.penalty.l1_ratio), lars, options.solver.tolerance);
}

Path lars_path(const Dataset& data, const Options& options, const LarsOptions& lars) {
  check_one_target(data, "lars_path");
  return std::move(lars_paths(data, options, lars)[0]);
}

CrossValidation cross_validate(const Dataset& data, const Options& options) {
  const Run run(options.run);
  check_one_target(data, "cross-validation");
  const Settled settled = settle(data, options);
  return on_folds(settled.data, settled.options);
}

Fit fit(const Dataset& given, const Options& asked) {
  const Run run(asked.run);
  check_one_target(given, "cross-validation");
  const auto [data, options, notices] = settle(given, asked);
  const ValidationOptions& validation = options.validation;
  const bool nothing_to_choose = options.grid.lambdas.size() == 1 && validation.l1_ratios.size() <= 1;
  CrossValidation result;
  std::optional<Choice> choice;
  if (validation.criterion != Criterion::cross_validation) {
    choice = choose_by_criterion(data, options, result);
  } else if (nothing_to_choose && validation.splits.empty() && (validation.folds == 0 || data.rows() < 2)) {
    MemoryRows rows(data.contents(), options.fit_intercept);
    result = cross_validate(rows, 0, nullptr, options);
  } else {
    result = on_folds(data, options);
  }
  Model model = make_model(data, result.path, result.chosen, options);
  Fit outcome = make_fit(std::move(model), std::move(result));
  outcome.choice = std::move(choice);
  outcome.rows = data.rows();
  outcome.rows_without_target = data.rows_without_target();
  outcome.notices.insert_range(outcome.notices.begin(), notices);
  return outcome;
}

}  // namespace riata
