#include "solve/certificate.hpp"

#include <algorithm>

#include "linalg/product.hpp"

namespace riata {
namespace {

/// A sum of many products is off by a few roundings of its largest terms; this leaves a wide margin.
constexpr double roundings = 64;

/// The gap at the dual point c·r̃ is (1 − c)²·loss + Σ h(β) + h*(c·g) − c·g·β (Fenchel and Young).
/// Each correlation g is first moved towards optimality by its rounding error.
double duality_gap(const Point& point, const ElasticNet& penalty, double lambda, double rounding, double c) {
  double gap = (1 - c) * (1 - c) * point.loss;
  for (Index j = 0; j < penalty.size(); ++j) {
    const TermPenalty term = penalty.at(j, lambda);
    const double beta = point.beta[j];
    double u = c * point.correlations[j];
    if (beta == 0 && std::abs(u) <= term.l1) continue;
    if (term.l1 == 0 && term.l2 == 0) {
      // Unless the solver has made the residual orthogonal to these, it is no dual point.
      if (std::abs(term.descent(beta, point.correlations[j])) > rounding * point.deviations[j]) return infinity;
      continue;
    }
    const double error = 2 * rounding * point.deviations[j];
    u -= std::clamp(term.descent(beta, u), -error, error);
    if (term.l2 == 0 && std::isinf(u > 0 ? term.upper : term.lower)) u = std::clamp(u, -term.l1, term.l1);
    gap += term.value(beta) + term.conjugate(u) - u * beta;
  }
  return std::max(gap, 0.0);
}

}  // namespace

double rounding_level(double y_deviation, const ConstVectorRef& beta, const Vector& deviations) {
  return roundings * epsilon * (y_deviation + beta.cwiseAbs().dot(deviations));
}

Certificate certify(const Point& point, const ElasticNet& penalty, double lambda, double tolerance) {
  const double rounding = point.rounding();
  Certificate result{.objective = point.loss};
  bool has_gap = lambda > 0;
  double worst = 0;
  double needed_scale = 1;  // Brings the dual point within the L1 terms that have no ridge term to help them.
  double helpful_scale = 1;
  for (Index j = 0; j < penalty.size(); ++j) {
    const TermPenalty term = penalty.at(j, lambda);
    const double beta = point.beta[j];
    const double g = point.correlations[j];
    if (beta == 0 && std::abs(g) <= term.l1) continue;
    result.objective += term.value(beta);
    if (point.deviations[j] == 0) continue;
    worst = std::max(worst, std::abs(term.descent(beta, g)) / point.deviations[j]);
    const double size = std::abs(g) - rounding * point.deviations[j];
    if (term.l1 > 0 && size > term.l1 && std::isinf(g > 0 ? term.upper : term.lower)) {
      double& scale = term.l2 == 0 ? needed_scale : helpful_scale;
      scale = std::min(scale, term.l1 / size);
    }
    const bool unpenalised = term.l1 == 0 && term.l2 == 0;
    if (unpenalised && term.lower < term.upper && !(std::isinf(term.lower) && std::isinf(term.upper))) has_gap = false;
  }

  bool met = worst <= rounding;
  if (has_gap) {
    result.gap = duality_gap(point, penalty, lambda, rounding, needed_scale);
    if (helpful_scale < needed_scale && result.gap > tolerance * result.objective) {
      result.gap = std::min(result.gap, duality_gap(point, penalty, lambda, rounding, helpful_scale));
    }
    met |= result.gap <= tolerance * result.objective;
  }
  if (has_gap && std::isfinite(result.gap)) {
    // Nothing finer than rounding can be known, and no objective is below 0.
    result.gap = std::clamp(result.gap, epsilon * result.objective, result.objective);
  } else {
    result.kind = Certificate::Kind::optimality_residual;
    result.gap = point.y_deviation > 0 ? worst / point.y_deviation : worst;
    met |= !has_gap && result.gap <= tolerance;
  }
  result.status = met ? Status::converged : Status::iteration_limit;
  return result;
}

Solution make_solution(const Rows::Statistics& statistics, Index target, double lambda, IndexSpan terms,
                       const Vector& beta, double loss, const Certificate& certificate) {
  Solution solution{.lambda = lambda, .training_mse = 2 * loss, .deviance = 2 * loss, .certificate = certificate};
  Indices& support = solution.support;
  support.reserve((beta.array() != 0).count());
  for (Index k = 0; k < beta.size(); ++k) {
    if (beta[k] != 0) support.push_back(k);
  }
  if (!terms.empty()) std::ranges::sort(support, {}, [&](Index k) { return terms[k]; });
  solution.coefficients.reserve(support.size());
  double fitted_centre = 0;
  for (Index& k : support) {
    solution.coefficients.push_back(beta[k]);
    if (!terms.empty()) k = terms[k];
    fitted_centre += statistics.centre[k] * solution.coefficients.back();
  }
  solution.intercept = statistics.y_centre[target] - fitted_centre;
  return solution;
}

Solution certified_solution(Rows& rows, Index target, const ElasticNet& penalty, double lambda, const Vector& beta,
                            double tolerance) {
  const Rows::Statistics& statistics = rows.statistics();
  const Index p = beta.size();
  const auto xy = statistics.correlations.col(target);
  const Vector correlations = rows.has_gram() ? Vector(xy - inner_product(rows.gram().topLeftCorner(p, p), beta))
                                              : Vector(rows.correlations(target, index_range(0, p), beta));
  const double loss = std::max(statistics.y_squares[target] - beta.dot(xy + correlations), 0.0) / 2;
  const Vector deviations = statistics.curvature.cwiseSqrt();
  const Point point{beta, correlations, loss, deviations, std::sqrt(statistics.y_squares[target])};
  return make_solution(statistics, target, lambda, {}, beta, loss, certify(point, penalty, lambda, tolerance));
}

}  // namespace riata
