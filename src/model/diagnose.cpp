// The checks of a model as it is given.

#include "riata/diagnose.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "fit/solve.hpp"
#include "infer/regression.hpp"
#include "model/model.hpp"
#include "penalty/elastic_net.hpp"

namespace riata {
namespace {

using Standing = Diagnosis::Standing;

void check_terms(const Encoding& data, const Encoding& model) {
  if (data.transforms.log_target != model.transforms.log_target) {
    fail("one of the model and the data has a log target, and the other has not");
  }
  const bool both_named = !data.inputs.empty() && !model.inputs.empty();
  if (data.terms() != model.terms() || (both_named && data.term_names != model.term_names)) {
    fail("the data's {} are not the model's {}; encode it with Model::dataset", count_of(data.terms(), "term"),
         model.terms());
  }
}

Regression apply_model(MemoryRows& view, const Model& model) {
  Regression fit{.view = view, .beta = as_vector(model.coefficients), .intercept = model.intercept};
  const Rows::Statistics& statistics = view.statistics();
  const double bias = statistics.y_centre[0] - (model.intercept + statistics.centre.dot(fit.beta));
  set_residuals(fit, *filled_design(view.data(), as_vector(model.fills)), bias);
  return fit;
}

/// Whether a model's predictions are those of least squares, to the digits of an exact solver.
bool predicts_alike(const Regression& model, const Regression& exact) {
  const Rows::Statistics& statistics = exact.view.statistics();
  const double allowed =
      1e-9 * std::sqrt(statistics.y_squares[0]) +
      16 * epsilon * (std::abs(exact.intercept) + exact.beta.cwiseAbs().dot(statistics.centre.cwiseAbs()));
  return (model.residuals - exact.residuals).norm() <= allowed * std::sqrt(statistics.weight);
}

/// Leaves out one level of each text column that has all of them in, since together they are the constant.
Indices without_redundant_levels(Indices terms, MemoryRows& view) {
  bool has_constant = view.intercept();
  for (const auto& [begin, end] : view.terms().text_columns) {
    const auto first = std::ranges::lower_bound(terms, begin);
    const auto last = std::ranges::lower_bound(terms, end);
    if (last - first < end - begin || !std::exchange(has_constant, true)) continue;
    terms.erase(std::ranges::max_element(first, last, {}, [&](Index term) { return view.statistics().mean[term]; }));
  }
  return terms;
}

Diagnosis diagnose_given(const Dataset& data, Regression fit, const Model& model, const DiagnoseOptions& checks) {
  if (checks.covariance != Covariance::automatic && checks.covariance != Covariance::classical) {
    fail("{} has no effect: only the exact OLS fit of these rows has standard errors, and this model is not it",
         option_name("covariance"));
  }
  if (checks.dfbetas.value_or(false))
    fail("DFBETAS need standard errors, which only the exact OLS fit of these rows has");
  Diagnosis found = describe(data, fit, checks);
  found.least_squares = false;
  found.model = model.lambda > 0 ? model_name(model.lambda, model.l1_ratio) : "unpenalised";

  // Near the solution, the terms that are free to move respond to y as those of a ridge regression do.
  const Options options{.standardize = model.standardize,
                        .penalty = {.factors = model.penalty_factors, .lower = model.lower, .upper = model.upper}};
  validate(options, fit.view.terms());
  const ElasticNet penalty(fit.view, options, model.l1_ratio);
  Indices free = penalty.free_terms();
  std::erase_if(free,
                [&](Index term) { return fit.beta[term] == 0 || !penalty.at(term, 0).smooth_at(fit.beta[term]); });
  for (Diagnosis::Estimate& estimate : found.terms) {
    if (estimate.coefficient == 0) estimate.standing = Standing::unused;
  }
  const Indices spanning = without_redundant_levels(free, fit.view);
  const Index count = std::ssize(spanning);
  if (count + 1 < fit.view.shape().rows && leverage_is_affordable(fit.view, count))
    fit.basis.emplace(fit.view, spanning);

  measure_fit(fit, penalised_leverage(fit, free, model.lambda * penalty.l2()(free)), found);
  if (std::isnan(found.parameters)) {
    found.notices.push_back(
        {"no_leverages",
         fmt::format("The model has {}, too many for leverages and Cook's distances.", count_of(count, "term")),
         {{"terms", count}}});
  }
  measure_collinearity(fit, found);
  const Evidence evidence = test_assumptions(fit, checks.white, found);
  found.findings = find_problems(fit, found, evidence);
  return found;
}

Diagnosis::Finding filled_finding(Index rows) {
  return {.kind = "filled_cells",
          .problem = fmt::format("The model fills missing cells in {}, so it has no standard errors or p-values.",
                                 count_of(rows, "row")),
          .remedy = "Diagnose the data without a model, which fits OLS to the complete rows."};
}

}  // namespace

Diagnosis diagnose(const Dataset& data, const Model& model, const Options& options, const DiagnoseOptions& checks) {
  const Run run(options.run);
  require_least_squares(model.family, "the diagnosis");
  check_request(data, checks);
  const Dataset::Contents& contents = data.contents();
  check_terms(*contents.encoding, checked_encoding(model));
  MemoryRows all(contents, model.fit_intercept);
  if (model.lambda > 0) return diagnose_given(data, apply_model(all, model), model, checks);

  std::optional<MemoryRows> fewer;
  const auto filled = std::ssize(contents.filled_rows);
  if (filled > 0 && filled < data.rows()) fewer.emplace(contents, complete_rows(contents), model.fit_intercept);
  MemoryRows& complete = fewer ? *fewer : all;
  if (filled < data.rows() && can_factor(complete) &&
      (model.precision || leverage_is_affordable(complete, data.terms()))) {
    const Regression exact = fit_least_squares(complete);
    if (predicts_alike(apply_model(complete, model), exact)) return diagnose_least_squares(data, exact, checks);
  }
  Diagnosis found = diagnose_given(data, apply_model(all, model), model, checks);
  if (filled > 0) found.findings.push_back(filled_finding(filled));
  return found;
}

}  // namespace riata
