#include "infer/family_fit.hpp"

#include <algorithm>
#include <cmath>

#include "fit/solve.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

/// Fisher's information of each row: the loss's curvature where the target is its own mean.
Vector working_weights(const FamilyFit& fit) {
  constexpr double least = 1e-150;  // Its square is still a normal number.
  Response expected = fit.response;
  expected.y = fit.loss->inverse_link(fit.eta).cwiseMax(least).cwiseMin(1 / least);
  const Vector own =
      fit.loss->curvature(fit.loss->prepared(expected), fit.eta)->diagonal.cwiseQuotient(expected.weights);
  // Separated rows would lose their weights altogether, and the terms that rest on them would seem constant.
  return fit.weight() * expected.weights.cwiseProduct(own.cwiseMax(std::max(epsilon * own.maxCoeff(), least)));
}

Sample working_sample(const FamilyFit& fit) {
  Sample sample = fit.view.sample();
  if (is_row_wise(fit.family()) && !is_additive(fit.family())) sample.weights = working_weights(fit);
  return sample;
}

}  // namespace

FamilyFit::FamilyFit(MemoryRows& rows, const Design& design, Family family, const LossOptions& options,
                     Matrix coefficients, Vector constants)
    : view(rows),
      loss(make_loss(family, options)),
      response(rows.response(*loss, 0)),
      beta(std::move(coefficients)),
      intercepts(std::move(constants)),
      at{.terms = index_range(0, beta.rows())} {
  const Vector& centre = rows.statistics().centre;
  std::erase_if(at.terms, [&](Index term) { return beta.row(term).isZero(0); });
  at.slopes = beta(at.terms, Eigen::all);
  at.levels = intercepts + inner_product(beta, centre);
  eta = rows.linear_predictors(design, centre, at);
  const Loss::Evaluation found = loss->evaluate(response, eta);
  scores = -weight() * found.gradient;
  deviance = 2 * weight() * found.value;
}

FamilyFit FamilyFit::of(MemoryRows& rows, Family family, const LossOptions& options) {
  // Tighter than a fit's, so that the digits that are printed are the optimum's.
  constexpr double tolerance = 1e-8;
  const Task task{.lambdas = {0}};
  const Path path = solve(
      rows, {&task, 1},
      {.fit_intercept = rows.intercept(), .solver = {.tolerance = tolerance}, .family = family, .loss = options})[0];
  const Solution& solution = path.solutions[0];
  const Index outputs = solution.outputs();
  FamilyFit fit(rows, rows.design(), family, path.loss,
                as_vector(solution.dense(path.terms)).reshaped(outputs, path.terms).transpose(),
                outputs > 1 ? Vector(as_vector(solution.intercepts)) : Vector::Constant(1, solution.intercept));
  fit.convergence = Convergence::of(path);
  return fit;
}

WorkingFit::WorkingFit(const FamilyFit& fit)
    : view(std::make_unique<MemoryRows>(fit.view.data(), working_sample(fit), fit.view.intercept())),
      regression{.view = *view, .beta = fit.beta.reshaped(), .intercepts = fit.intercepts} {
  Vector& residuals = regression.residuals;
  const Vector roots = view->sample().roots();
  if (fit.family() == Family::cox) {
    const Vector sizes = fit.loss->deviances(fit.response, fit.eta).cwiseSqrt().cwiseProduct(roots);
    residuals = sizes.cwiseProduct(fit.scores.cwiseSign());
  } else if (fit.family() == Family::multinomial) {
    // The deviance is −2·log p, and Pearson's χ² of a row is (1 − p)/p.
    residuals = (fit.loss->deviances(fit.response, fit.eta) / 2).array().expm1().sqrt() * roots.array();
  } else {
    residuals = fit.scores.cwiseQuotient(roots);
    regression.explained = view->multiply(fit.at.terms, fit.at.slopes);
    curvature = view->statistics().weight / fit.weight();
  }
  if (fit.family() == Family::huber) {
    curvature = fit.loss->curvature(fit.response, fit.eta)->diagonal.sum();
    if (curvature > 0) residuals /= curvature;
  }
  regression.squares = residuals.squaredNorm();
  // Newton's method leaves more than a factorisation would.
  constexpr double exact_share = 1e-16;
  regression.exact = has_scale(fit.family()) && regression.squares <= exact_share * regression.explained.squaredNorm();
}

}  // namespace riata
