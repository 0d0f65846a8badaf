#include "riata/diagnose.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "fit/solve.hpp"
#include "infer/distributions.hpp"
#include "infer/regression.hpp"
#include "model/model.hpp"
#include "penalty/elastic_net.hpp"

namespace riata {
namespace {

using Standing = Diagnosis::Standing;

constexpr double most_factor_cells = 5e7;  // 7,000 terms; several matrices of this size are held at once.
constexpr double most_cheap_dfbetas = 1e6;
constexpr double most_dfbetas = 5e8;  // 4 GB.

void check_request(const Dataset& data, const DiagnoseOptions& checks) {
  if (data.targets() != 1) fail("the data has {} targets; diagnose takes one", data.targets());
  check_confidence(checks.confidence);
  if (checks.covariance == Covariance::clustered && data.contents().groups.size() == 0) {
    fail("clustered standard errors need groups, and the data has none");
  }
}

bool can_factor(const MemoryRows& view) {
  const auto terms = static_cast<double>(view.terms().count);
  return terms * std::min(terms, static_cast<double>(view.shape().rows)) <= most_factor_cells;
}

/// Computes the residuals of the fit's coefficients, whose prediction at the centre of X is ȳ − `bias`.
/// Least squares has none.
void set_residuals(Regression& fit, const Design& design, std::optional<double> bias = std::nullopt) {
  const Rows::Statistics& statistics = fit.view.statistics();
  Indices used = index_range(0, fit.beta.size());
  std::erase_if(used, [&](Index term) { return fit.beta[term] == 0; });
  const Vector beta = fit.beta(used);
  fit.explained = design.multiply(fit.view.sample(), statistics.centre, used, beta);
  fit.residuals = fit.view.centred_target(0);
  fit.residuals -= fit.explained;
  const Vector roots = fit.view.sample().roots();
  // The centres are rounded, which leaves a mean that an intercept would have taken.
  if (!bias && fit.view.intercept()) bias = -fit.residuals.dot(roots) / statistics.weight;
  fit.residuals += bias.value_or(0) * roots;
  fit.squares = fit.residuals.squaredNorm();

  // A target that was computed from the terms is off by the rounding of its largest parts.
  const Vector sizes = statistics.curvature(used).cwiseSqrt() + statistics.centre(used).cwiseAbs();
  const double size =
      beta.cwiseAbs().dot(sizes) + std::sqrt(statistics.y_squares[0]) + std::abs(statistics.y_centre[0]);
  fit.exact = std::sqrt(fit.squares / statistics.weight) <= 2 * epsilon * size;
}

Regression fit_least_squares(MemoryRows& view) {
  // The Gram matrix is needed anyway, and its pass gives the means too.
  if (view.terms().count <= view.shape().rows) view.gram();
  Regression fit{view};
  const Indices terms = ElasticNet(view, {}, 1).with_reference_levels(view).free_terms();
  const LeastSquares& solution = fit.basis.emplace(view, terms).fit();
  fit.beta = solution.beta.col(0);
  fit.intercept = solution.intercepts[0];
  set_residuals(fit, view.design());
  fit.exact |= fit.basis->size() == view.shape().rows;
  return fit;
}

Diagnosis describe(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks) {
  const Encoding& encoding = *data.contents().encoding;
  Diagnosis found{.target = encoding.target,
                  .log_target = encoding.transforms.log_target,
                  .confidence = checks.confidence,
                  .first_row = checks.first_row,
                  .rows_without_target = data.rows_without_target(),
                  .notices = data.notices()};
  if (fit.view.intercept()) found.intercept = {.term = "(intercept)", .coefficient = fit.intercept};
  found.terms.reserve(fit.beta.size());
  for (Index term = 0; term < fit.beta.size(); ++term) {
    const bool constant = fit.view.statistics().curvature[term] == 0;
    found.terms.push_back(
        {encoding.term_name(term), constant ? Standing::constant : Standing::estimated, fit.beta[term]});
  }
  return found;
}

bool wants_dfbetas(std::optional<bool> asked, const Regression& fit) {
  const double cells = fit.rows() * static_cast<double>(fit.beta.size() + 1);
  if (asked.value_or(false) && cells > most_dfbetas) {
    fail("DFBETAS would be {:.0f} numbers, and the limit is {:.0f}; use fewer rows or terms", cells, most_dfbetas);
  }
  return asked.value_or(cells <= most_cheap_dfbetas);
}

Diagnosis diagnose_least_squares(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks) {
  Diagnosis found = describe(data, fit, checks);
  found.model = fit.view.sample().weights.size() > 0 && !fit.view.sample().weights.isOnes(0) ? "weighted OLS" : "OLS";
  found.covariance = checks.covariance;
  if (checks.covariance == Covariance::automatic) {
    found.covariance = data.contents().groups.size() > 0 ? Covariance::clustered : Covariance::classical;
  }
  std::vector<bool> offered(found.terms.size());
  for (const Indices* terms : {&fit.basis->terms(), &fit.basis->fit().dependent}) {
    for (const Index term : *terms) offered[term] = true;
  }
  for (std::size_t term = 0; term < offered.size(); ++term) {
    Standing& standing = found.terms[term].standing;
    if (!offered[term] && standing != Standing::constant) standing = Standing::reference;
  }

  const Sweep sweep = sweep_least_squares(fit, found.covariance);
  found.clusters = sweep.clusters;
  measure_fit(fit, sweep.leverage, found);
  measure_collinearity(fit, found);
  infer(fit, sweep, found);
  if (wants_dfbetas(checks.dfbetas, fit)) add_dfbetas(fit, found);
  const Evidence evidence = test_assumptions(fit, checks.white, found);
  found.findings = find_problems(fit, found, evidence);
  return found;
}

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
    fail(
        "covariance has no effect: only the exact OLS fit of these rows has standard errors, and this model is not it");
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

}  // namespace

Diagnosis diagnose(const Dataset& data, const Options& options, const DiagnoseOptions& checks) {
  const Run run(options.run);
  check_request(data, checks);
  MemoryRows view(data.contents(), options.fit_intercept);
  if (!can_factor(view)) {
    fail("{} and {} are too many for the checks of OLS; fit a penalised model and diagnose that",
         count_of(data.terms(), "term"), count_of(view.shape().rows, "row"));
  }
  return diagnose_least_squares(data, fit_least_squares(view), checks);
}

Diagnosis diagnose(const Dataset& data, const Model& model, const Options& options, const DiagnoseOptions& checks) {
  const Run run(options.run);
  check_request(data, checks);
  check_terms(*data.contents().encoding, checked_encoding(model));
  MemoryRows view(data.contents(), model.fit_intercept);
  Regression given = apply_model(view, model);
  if (model.lambda == 0 && can_factor(view) && (model.precision || leverage_is_affordable(view, data.terms()))) {
    const Regression exact = fit_least_squares(view);
    if (predicts_alike(given, exact)) return diagnose_least_squares(data, exact, checks);
  }
  return diagnose_given(data, std::move(given), model, checks);
}

}  // namespace riata
