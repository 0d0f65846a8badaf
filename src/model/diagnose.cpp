// The checks of a model as it is given.

#include "riata/diagnose.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "infer/family_fit.hpp"
#include "model/model.hpp"
#include "penalty/elastic_net.hpp"

namespace riata {
namespace {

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
  Regression fit{.view = view, .beta = as_vector(model.coefficients), .intercepts = intercept_vector(model)};
  const Rows::Statistics& statistics = view.statistics();
  const double bias = statistics.y_centre[0] - (model.intercept + statistics.centre.dot(fit.beta));
  set_residuals(fit, *filled_design(view.data(), as_vector(model.fills)), bias);
  return fit;
}

/// A model has the threshold that Huber's scale led to, so that is not sought again.
LossOptions settled_threshold(const Model& model) {
  LossOptions loss = model.loss;
  loss.joint_scale = false;
  return loss;
}

FamilyFit apply_family(MemoryRows& view, const Model& model) {
  const auto design = filled_design(view.data(), as_vector(model.fills));
  return {view, *design, model.family, model.loss, coefficient_matrix(model).transpose(), intercept_vector(model)};
}

/// Whether a model's predictions are those of least squares, to the digits of an exact solver.
bool predicts_alike(const Regression& model, const Regression& exact) {
  const Rows::Statistics& statistics = exact.view.statistics();
  const double allowed =
      1e-9 * std::sqrt(statistics.y_squares[0]) +
      16 * epsilon * (std::abs(exact.intercepts[0]) + exact.beta.cwiseAbs().dot(statistics.centre.cwiseAbs()));
  return (model.residuals - exact.residuals).norm() <= allowed * std::sqrt(statistics.weight);
}

/// The same for another family, whose solver iterates: no coefficient is off by a thirtieth of its standard error.
bool predicts_alike(const FamilyFit& model, const FamilyFit& exact) {
  constexpr double allowed = 1e-3;
  const double dispersion = has_scale(exact.family()) ? exact.deviance / static_cast<double>(exact.eta.rows()) : 1;
  return model.deviance - exact.deviance <= allowed * dispersion;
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

Support support_of(MemoryRows& view, const Model& model) {
  const Options options{.standardize = model.standardize,
                        .penalty = {.factors = model.penalty_factors, .lower = model.lower, .upper = model.upper}};
  validate(options, view.terms());
  const ElasticNet penalty(view, options, model.l1_ratio);
  Support support{penalty.free_terms()};
  std::erase_if(support.terms, [&](Index term) {
    const Vector own = coefficient_matrix(model).col(term);
    return std::ranges::none_of(own, [&](double beta) { return beta != 0 && penalty.at(term, 0).smooth_at(beta); });
  });
  support.ridge = model.lambda * penalty.l2()(support.terms);
  Indices spanning = without_redundant_levels(support.terms, view);
  const Index count = std::ssize(spanning);
  if (count + 1 < view.shape().rows && leverage_is_affordable(view, count)) support.spanning = std::move(spanning);
  return support;
}

Diagnosis diagnose_penalised(const Dataset& data, Regression fit, const Support& support,
                             const DiagnoseOptions& checks) {
  Diagnosis found = describe(data, fit, checks);
  describe_support(fit, support, found);
  measure_fit(fit, penalised_leverage(fit, support.terms, support.ridge), found);
  conclude(fit, test_assumptions(fit, checks.white, found), found);
  return found;
}

std::string exact_name(const Model& model) { return model.family == Family::gaussian ? "OLS" : "unpenalised"; }

Diagnosis diagnose_given(const Dataset& data, MemoryRows& view, const Model& model, const DiagnoseOptions& checks) {
  const bool robust = checks.covariance != Covariance::automatic && checks.covariance != Covariance::classical;
  if (robust || !checks.reference_class.empty()) {
    fail("{} has no effect: only the exact {} fit of these rows has standard errors, and this model is not it",
         option_name(robust ? "covariance" : "reference_class"), exact_name(model));
  }
  if (checks.dfbetas.value_or(false))
    fail("DFBETAS need standard errors, which only the exact {} fit of these rows has", exact_name(model));
  const Support support = support_of(view, model);
  const bool gaussian = model.family == Family::gaussian;
  Diagnosis found = gaussian ? diagnose_penalised(data, apply_model(view, model), support, checks)
                             : diagnose_penalised(data, apply_family(view, model), support, checks);
  found.model = (model.lambda > 0 ? model_name(model.lambda, model.l1_ratio) : "unpenalised") +
                (gaussian ? "" : " " + found.model);
  if (std::isnan(found.parameters)) {
    const Index count = std::ssize(support.terms);
    found.notices.push_back(
        {"no_leverages",
         fmt::format("The model has {}, too many for leverages and Cook's distances.", count_of(count, "term")),
         {{"terms", count}}});
  }
  return found;
}

/// The whole diagnosis, if the model is the unpenalised fit of these rows.
std::optional<Diagnosis> diagnose_if_exact(const Dataset& data, MemoryRows& view, const Model& model,
                                           const DiagnoseOptions& checks) {
  if (!can_factor(view) || !(model.precision || leverage_is_affordable(view, std::ssize(model.coefficients))))
    return std::nullopt;
  if (model.family == Family::gaussian) {
    const Regression exact = fit_least_squares(view);
    if (predicts_alike(apply_model(view, model), exact)) return diagnose_least_squares(data, exact, checks);
    return std::nullopt;
  }
  const FamilyFit exact = FamilyFit::of(view, model.family, settled_threshold(model));
  if (predicts_alike(apply_family(view, model), exact)) return diagnose_unpenalised(data, exact, checks);
  return std::nullopt;
}

Diagnosis::Finding filled_finding(Index rows) {
  return {.kind = "filled_cells",
          .problem = fmt::format("The model fills missing cells in {}, so it has no standard errors or p-values.",
                                 count_of(rows, "row")),
          .remedy = "Diagnose the data without a model, which fits the complete rows."};
}

Diagnosis diagnose_model(const Dataset& data, const Model& model, const DiagnoseOptions& checks) {
  const Dataset::Contents& contents = data.contents();
  MemoryRows all(contents, model.fit_intercept || model.family == Family::cox);
  if (model.lambda > 0) return diagnose_given(data, all, model, checks);

  const auto filled = std::ssize(contents.filled_rows);
  if (filled < data.rows()) {
    std::optional<MemoryRows> fewer;
    if (filled > 0) fewer.emplace(contents, complete_rows(contents), model.fit_intercept);
    if (auto found = diagnose_if_exact(data, fewer ? *fewer : all, model, checks)) return *std::move(found);
  }
  Diagnosis found = diagnose_given(data, all, model, checks);
  if (filled > 0) found.findings.push_back(filled_finding(filled));
  return found;
}

}  // namespace

Diagnosis diagnose(const Dataset& data, const Model& model, const Options& options, const DiagnoseOptions& checks) {
  const Run run(options.run);
  check_terms(*data.contents().encoding, checked_encoding(model));
  return diagnose_settled(data, {.family = model.family, .loss = settled_threshold(model)}, checks,
                          [&](const Dataset& rows, const Options&) { return diagnose_model(rows, model, checks); });
}

Model model_of(const Dataset& data, std::vector<double> coefficients, std::vector<double> intercepts,
               const Options& options) {
  const Options settled = settle(data, options).options;
  if (settled.grid.lambdas.size() != 1 || intercepts.empty())
    fail("a model needs one λ, and an intercept for each output");
  const double weight = Sample::of(data.rows(), data.contents().weights).total_weight();
  const double mix = settled.grid.mix(settled.penalty.l1_ratio);
  const Path empty{
      .l1_ratio = mix,
      .terms = data.terms(),
      .solutions = {{.lambda = settled.grid.lambdas[0] / settled.grid.unit(weight, mix), .intercept = intercepts[0]}},
      .means = std::vector<double>(data.terms()),
      .family = settled.family,
      .loss = settled.loss};
  Model model = make_model(data.contents().encoding, empty, 0, settled);
  model.coefficients = std::move(coefficients);
  if (intercepts.size() > 1) model.intercepts = std::move(intercepts);
  checked_encoding(model);
  return model;
}

}  // namespace riata
