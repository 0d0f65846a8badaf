// The steps of a diagnosis, in order, for the families other than the Gaussian.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "infer/distributions.hpp"
#include "infer/family_fit.hpp"
#include "linalg/product.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

using Standing = Diagnosis::Standing;

/// The outputs that these rows can tell of: the classes that have a row, or else the only one.
Indices present_outputs(const FamilyFit& fit) {
  Indices outputs = index_range(0, fit.beta.cols());
  if (fit.family() != Family::multinomial) return outputs;
  std::erase_if(outputs, [&](Index k) { return (fit.response.y.array() != static_cast<double>(k)).all(); });
  return outputs;
}

std::vector<std::string> class_names(const Dataset& data, const FamilyFit& fit, const Indices& outputs) {
  std::vector<std::string> names;
  if (fit.family() != Family::multinomial) return names;
  for (const Index k : outputs) names.push_back(data.classes().empty() ? std::to_string(k) : data.classes()[k]);
  return names;
}

Index find_reference(const std::string& asked, const std::vector<std::string>& names) {
  if (names.size() < 2) fail("the rows in use have only one class, so there is nothing to compare it with");
  const auto position = asked.empty() ? 0 : find_name(asked, names);
  if (!position) {
    fail("{} is {}, but the rows have only the classes {}", option_name("reference_class"), in_quotes(asked),
         name_list(names));
  }
  return static_cast<Index>(*position);
}

/// Over some terms of some outputs. `is_free(term, position)` tells which coefficients were estimated, where the term
/// −1 is the level and the position is among `outputs`. `ridge` has a value for each of the terms, or none.
Information information_of(const FamilyFit& fit, const Indices& terms, const Indices& outputs, const Vector& ridge,
                           const std::function<bool(Index, Index)>& is_free) {
  const Index count = std::ssize(terms);
  const Index all = fit.beta.cols();
  Indices free;
  Indices places;  // In the Hessian.
  for (Index k = 0; k < std::ssize(outputs) && fit.view.intercept() && fit.loss->has_level(); ++k) {
    if (!is_free(-1, k)) continue;
    free.push_back(k * (count + 1) + count);
    places.push_back(outputs[k]);
  }
  std::vector<double> ridges(free.size());
  Indices order = index_range(0, count);
  std::ranges::sort(order, {}, [&](Index j) { return terms[j]; });
  Indices coefficients;
  for (const Index j : order) {
    for (Index k = 0; k < std::ssize(outputs); ++k) {
      if (!is_free(terms[j], k)) continue;
      free.push_back(k * (count + 1) + j);
      places.push_back(all + std::ssize(coefficients));
      coefficients.push_back(terms[j] * all + outputs[k]);
      ridges.push_back(ridge.size() > 0 ? ridge[j] : 0);
    }
  }
  Vector scales = Vector::Ones(count + 1);
  scales.head(count) = fit.view.statistics().curvature(terms).cwiseSqrt();
  const Matrix hessian = fit.view.hessian(*fit.loss, 0, fit.at, coefficients, 1)(places, places);
  return {fit.weight() * hessian, fit.weight() * as_vector(ridges), free,
          std::sqrt(fit.weight()) * scales.replicate(std::ssize(outputs), 1)};
}

Equations equations_of(const FamilyFit& fit, const Indices& terms, const Indices& outputs,
                       const Information& information) {
  if (fit.family() == Family::cox) return cox_equations(fit, terms, information);
  const std::unique_ptr<Curvature> second = fit.loss->curvature(fit.response, fit.eta);
  RowDerivatives rows{fit.scores(Eigen::all, outputs), fit.weight() * second->diagonal(Eigen::all, outputs)};
  if (second->coupling.size() > 0) rows.coupling = std::sqrt(fit.weight()) * second->coupling(Eigen::all, outputs);
  return equations_of(fit.view, terms, information, std::move(rows));
}

/// Those of the observed information. The reference's coefficients are held at zero, and have no rows in the result.
Equations unpenalised_equations(const FamilyFit& fit, const Regression& working, const Indices& outputs,
                                Index reference, Diagnosis& found) {
  const Indices& terms = working.basis->terms();
  const Information information =
      information_of(fit, terms, outputs, {}, [&](Index, Index k) { return k != reference; });
  Equations equations = equations_of(fit, terms, outputs, information);
  const Index side = std::ssize(terms) + 1;
  Indices kept = index_range(0, equations.to_coefficients.rows());
  std::erase_if(kept, [&](Index row) { return row / side == reference; });
  equations.to_coefficients = equations.to_coefficients(kept, Eigen::all).eval();
  for (Index k = 0; k < std::ssize(kept); ++k) {
    Diagnosis::Estimate* estimate = estimate_at(found, working.slot(k / side, k % side));
    if (estimate != nullptr && estimate->standing == Standing::estimated &&
        std::ranges::contains(information.uninformed, kept[k])) {
      estimate->standing = Standing::uninformed;
    }
  }
  return equations;
}

/// A coefficient that rests on separated rows has a vast classical variance, since they have lost their information,
/// and a tiny robust one, since they are fitted exactly. The result tells whether there is any.
bool mark_separated(const FamilyFit& fit, const Regression& working, const Equations& equations, Diagnosis& found) {
  constexpr double vast = 1e3;   // Beside that of least squares with noise of variance 1.
  constexpr double tiny = 1e-3;  // Beside the classical one.
  const Matrix robust = sweep(fit.view, equations, Covariance::hc0, found.family).covariance;
  const Matrix pulled = product(equations.to_coefficients, robust);
  const Indices& terms = working.basis->terms();
  const Index side = pulled.rows() / working.intercepts.size();
  bool any = false;
  for (Index k = 0; k < pulled.rows(); ++k) {
    Diagnosis::Estimate* estimate = estimate_at(found, working.slot(k / side, k % side));
    if (estimate == nullptr) continue;
    const auto row = equations.to_coefficients.row(k);
    const double classical = found.sigma * found.sigma * row.squaredNorm();
    const double squares =
        fit.weight() * (k % side < std::ssize(terms) ? fit.view.statistics().curvature[terms[k % side]] : 1);
    const bool rests = classical * squares > vast && pulled.row(k).dot(row) < tiny * classical;
    if (!rests && estimate->standing != Standing::uninformed) continue;
    estimate->standing = Standing::separated;
    any = true;
  }
  return any;
}

void examine_convergence(const FamilyFit& fit, const Regression& working, const Equations& equations,
                         Diagnosis& found) {
  if (!fit.convergence.failed()) return;
  if (fit.loss->can_separate() && mark_separated(fit, working, equations, found)) return;
  if (fit.convergence.separated > 0) {
    for (Index slot = 0; slot < std::ssize(found.terms) + std::ssize(found.intercepts); ++slot) {
      Standing& standing = estimate_at(found, slot)->standing;
      if (standing == Standing::estimated) standing = Standing::separated;
    }
  } else if (fit.convergence.iteration_limit > 0) {
    fail(
        "the unpenalised {} fit did not converge, so it has no standard errors; fit a penalised model and diagnose "
        "that",
        family_name(found.family));
  }
}

Diagnosis describe_family(const Dataset& data, const FamilyFit& fit, const Regression& working,
                          const DiagnoseOptions& checks, std::vector<std::string> classes) {
  Diagnosis found = describe(data, working, checks, std::move(classes));
  found.family = fit.family();
  found.model = family_name(found.family);
  if (!fit.loss->has_level()) found.intercepts.clear();
  return found;
}

/// `terms` are those of the fit's equations, if it has any.
void test_and_conclude(const FamilyFit& fit, const Regression& working, const Indices& terms,
                       const DiagnoseOptions& checks, Diagnosis& found) {
  Evidence evidence = is_row_wise(found.family) ? test_assumptions(working, checks.white, found) : Evidence{};
  test_counts(fit, working, found, evidence);
  if (found.family == Family::cox) test_hazards(fit, terms, found, evidence);
  conclude(working, evidence, found);
}

/// Huber's (1981) allowance for small samples, in his covariance that statsmodels calls H1.
void widen_pseudo_observations(WorkingFit& working) {
  Regression& fit = working.regression;
  const double factor = 1 + static_cast<double>(fit.basis->size()) / fit.rows() * (1 / working.curvature - 1);
  fit.residuals *= factor;
  fit.squares *= factor * factor;
}

}  // namespace

Diagnosis diagnose_unpenalised(const Dataset& data, const FamilyFit& fit, const DiagnoseOptions& checks) {
  WorkingFit weighted(fit);
  Regression& working = weighted.regression;
  working.basis.emplace(working.view, estimated_terms(fit.view));
  if (fit.family() == Family::huber) widen_pseudo_observations(weighted);

  const Indices outputs = present_outputs(fit);
  std::vector<std::string> classes = class_names(data, fit, outputs);
  const Index reference = classes.empty() ? -1 : find_reference(checks.reference_class, classes);
  std::string reference_class;
  if (reference >= 0) {
    Indices others = outputs;
    others.erase(others.begin() + reference);
    working.beta = (fit.beta(Eigen::all, others).colwise() - fit.beta.col(outputs[reference])).reshaped();
    working.intercepts = fit.intercepts(others).array() - fit.intercepts[outputs[reference]];
    reference_class = classes[reference];
    classes.erase(classes.begin() + reference);
  }
  Diagnosis found = describe_family(data, fit, working, checks, std::move(classes));
  found.reference_class = std::move(reference_class);
  describe_unpenalised(data, working, checks, found);
  found.notices.append_range(fit.convergence.notices());
  measure_collinearity(working, found);

  const Equations equations = is_row_wise(found.family)
                                  ? equations_of(working)
                                  : unpenalised_equations(fit, working, outputs, reference, found);
  // Pseudo-observations take every row to be as likely to pass Huber's threshold, which a robust estimator must not.
  const bool observed = found.family == Family::huber && found.covariance != Covariance::classical;
  const Sweep swept = sweep(fit.view, equations, observed ? Covariance::classical : found.covariance, found.family);
  found.parameters = static_cast<double>(equations.width());
  measure_family(fit, working, swept, found);
  examine_convergence(fit, working, equations, found);
  if (observed) {
    const Equations own = unpenalised_equations(fit, working, outputs, reference, found);
    infer(working, own, sweep(fit.view, own, found.covariance, found.family), found);
  } else {
    infer(working, equations, swept, found);
  }
  add_dfbetas(working, equations, checks.dfbetas, found);
  test_and_conclude(fit, working, working.basis->terms(), checks, found);
  return found;
}

Diagnosis diagnose_penalised(const Dataset& data, const FamilyFit& fit, const Support& support,
                             const DiagnoseOptions& checks) {
  constexpr Index most_coefficients = 1000;  // The eigenvalues of their information take a second.
  constexpr Index most_cells = 50'000'000;
  WorkingFit weighted(fit);
  Regression& working = weighted.regression;
  Diagnosis found =
      describe_family(data, fit, working, checks, class_names(data, fit, index_range(0, fit.beta.cols())));
  describe_support(working, support, found);

  const Index n = fit.eta.rows();
  const Index coefficients = std::ssize(support.terms) * fit.beta.cols();
  const bool affordable = coefficients <= most_coefficients && n * coefficients <= most_cells;
  Sweep swept{Vector::Constant(n, undefined), Vector::Constant(n, undefined)};
  if (is_row_wise(found.family)) {
    swept.leverage = penalised_leverage(working, support.terms, support.ridge / weighted.curvature);
    swept.displacement = swept.leverage.cwiseProduct(working.residuals.cwiseAbs2());
    found.parameters = swept.leverage.sum();
  } else if (affordable) {
    const Indices outputs = present_outputs(fit);
    const auto is_free = [&](Index term, Index k) { return term < 0 || fit.beta(term, outputs[k]) != 0; };
    const Information information = information_of(fit, support.terms, outputs, support.ridge, is_free);
    swept =
        sweep(fit.view, equations_of(fit, support.terms, outputs, information), Covariance::classical, found.family);
    found.parameters = information.parameters;
  }
  measure_family(fit, working, swept, found);
  test_and_conclude(fit, working, affordable ? support.terms : Indices(), checks, found);
  return found;
}

}  // namespace riata
