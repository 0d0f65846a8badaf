#include "select/criterion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "fit/solve.hpp"
#include "select/likelihood.hpp"
#include "table/dataset.hpp"

namespace riata {
namespace {

void check_suited(const Dataset::Contents& data, const Options& options) {
  const std::string on_folds = spell_option("criterion", "cv");
  if (!options.validation.splits.empty()) fail("{} has no effect without {}", option_name("splits"), on_folds);
  if (options.validation.metric != Metric::deviance)
    fail("{} has no effect without {}", option_name("metric"), on_folds);
  if (data.groups.size() > 0 || data.times.size() > 0) {
    fail("{} has no effect without {}: the other criteria take rows to be independent",
         option_name(data.groups.size() > 0 ? "groups" : "time"), on_folds);
  }
}

void by_likelihood(const Dataset& data, const Options& options, Choice& choice, Path& path) {
  if (!has_likelihood(options.family)) {
    fail("AIC and BIC need a likelihood in closed form, which the {} family lacks; choose λ by cross-validation",
         family_name(options.family));
  }
  // Both tend to −∞ as the fit nears an exact one, so they would always take the smallest λ.
  if (data.terms() + 1 >= data.rows()) {
    fail("AIC and BIC need more rows than coefficients, and there are {} rows for {}; choose λ by cross-validation",
         data.rows(), data.terms() + 1);
  }
  path = fit_path(data, options);
  choice.criteria = information_criteria(data, path, options);
  for (const Criteria& each : choice.criteria)
    choice.scores.push_back(choice.criterion == Criterion::aic ? each.aic : each.bic);
}

void by_leaving_out(const Dataset& data, const Options& options, Choice& choice, Path& path) {
  LeaveOneOut& found = choice.leave_one_out = std::move(ridge_leave_one_out(data, options).front());
  path = std::exchange(found.path, {});
  if (options.solver.method != Solver::automatic) path = fit_path(data, options);
  choice.scores = choice.criterion == Criterion::gcv ? found.gcv : found.mse;
}

}  // namespace

Choice choose_by_criterion(const Dataset& data, const Options& options, CrossValidation& result) {
  validate(options, data.contents().terms);
  check_suited(data.contents(), options);
  Options one_mix = options;
  if (!options.validation.l1_ratios.empty()) one_mix.penalty.l1_ratio = options.validation.l1_ratios.front();
  Choice choice{.criterion = options.validation.criterion};
  const bool likelihood = choice.criterion == Criterion::aic || choice.criterion == Criterion::bic;
  (likelihood ? by_likelihood : by_leaving_out)(data, one_mix, choice, result.path);
  const auto best =
      std::ranges::min_element(choice.scores, {}, [](double score) { return std::isnan(score) ? infinity : score; });
  if (std::isnan(*best)) fail("the criterion is undefined at every λ; choose λ by cross-validation");
  result.chosen = result.minimum = result.one_standard_error = best - choice.scores.begin();
  result.record(Convergence::of(result.path));
  return choice;
}

void require_folds(const Options& options, std::string_view job) {
  if (options.validation.criterion == Criterion::cross_validation) return;
  fail("{} takes only {}", job, spell_option("criterion", "cv"));
}

}  // namespace riata
