#include "criterion.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata::cli {

namespace {

Choice least(const Path& path, const std::vector<double>& values, Summary::Fact fact, Summary listing) {
  const auto best =
      std::ranges::min_element(values, {}, [](double value) { return std::isnan(value) ? INFINITY : value; });
  if (std::isnan(*best)) fail("{} is undefined at every λ; choose λ by cross-validation", fact.label);
  fact.value = *best;
  fact.remark = fmt::format("(the least of {}{})", count_of(std::ssize(values), "value"), fact.remark);
  return {.lambda = path.solutions[best - values.begin()].lambda,
          .converged = path.converged(),
          .reason = {.title = "Choice of λ", .facts = {{"criterion", "", fact.key}, std::move(fact)}},
          .path = std::move(listing.sections.back())};
}

Choice by_likelihood(const Dataset& data, bool aic, const Options& options) {
  // Both tend to −∞ as the fit nears an exact one, so they would always take the smallest λ.
  if (data.terms() + 1 >= data.rows()) {
    fail("AIC and BIC need more rows than coefficients, and there are {} rows for {}; choose λ by cross-validation",
         data.rows(), data.terms() + 1);
  }
  const Path path = fit_path(data, options);
  const std::vector<Criteria> criteria = information_criteria(data, path, options);
  std::vector<double> values;
  for (const Criteria& entry : criteria) values.push_back(aic ? entry.aic : entry.bic);
  return least(path, values, {.key = aic ? "aic" : "bic", .label = aic ? "AIC" : "BIC"}, summarize(path, criteria));
}

Choice by_leaving_out(const Dataset& data, bool gcv, const Options& options) {
  const LeaveOneOut result = std::move(ridge_leave_one_out(data, options).front());
  Summary::Fact fact = {.key = gcv ? "gcv" : "loo", .label = gcv ? "GCV" : "Leave-one-out MSE"};
  fact.remark = ": the tuning score";
  if (result.approximate) fact.remark += "; approximate, as scales and fill values come from all rows";
  Choice choice = least(result.path, gcv ? result.gcv : result.mse, fact, summarize(result));
  choice.reason.facts.push_back({"approximate", "", result.approximate});
  return choice;
}

}  // namespace

Choice choose_lambda(const Dataset& data, Criterion criterion, const Options& options) {
  if (criterion == Criterion::aic || criterion == Criterion::bic) {
    return by_likelihood(data, criterion == Criterion::aic, options);
  }
  return by_leaving_out(data, criterion == Criterion::gcv, options);
}

}  // namespace riata::cli
