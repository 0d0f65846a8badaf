#include "solve/certificate.hpp"

#include <algorithm>
#include <numbers>

#include "linalg/product.hpp"
#include "solve/task.hpp"

namespace riata {
namespace {

/// The gap at the dual point that is `scale` times the gradient. The step that the decrement measures moves that point
/// by no more than its own length.
template <class P>
double duality_gap(const Iterate& at, const P& penalty, IndexSpan blocks, double lambda, double scale) {
  const double root = std::sqrt((1 - scale) * std::fmin(at.loss + at.loss_rounding, (1 - scale) * at.pearson)) +
                      at.newton_decrement.value_or(0) / std::numbers::sqrt2;
  double gap = root * root + at.loss_rounding;
  for (const Index block : blocks) gap += penalty.dual_term(block, lambda, at, scale);
  return gap;
}

}  // namespace

template <std::derived_from<Penalty> P>
Certificate certify(const Iterate& at, const P& penalty, double lambda, double tolerance) {
  Certificate result{.objective = at.loss};
  bool has_gap = lambda > 0 || at.newton_decrement;
  double worst = 0;
  double needed_scale = 1;  // Brings the dual point within the thresholds that have no ridge term or bound behind them.
  double helpful_scale = 1;  // Within all thresholds, which is better where those are faint or far.
  Indices blocks;
  blocks.reserve((at.beta.array() != 0).count() + 1);
  for (Index block = 0; block < penalty.blocks(); ++block) {
    if (penalty.is_screened(block, lambda, at)) continue;
    result.objective += penalty.value(block, lambda, at.beta);
    const double violation = penalty.kkt_violation(block, lambda, at);
    worst = std::max(worst, violation);
    if (!at.newton_decrement && penalty.is_unpenalised(block, lambda)) {
      has_gap &= violation <= at.rounding;
      continue;
    }
    blocks.push_back(block);
    const double scale = penalty.dual_scale(block, lambda, at);
    helpful_scale = std::min(helpful_scale, scale);
    if (scale < needed_scale && std::isinf(penalty.dual_term(block, lambda, at, 1))) needed_scale = scale;
  }

  const bool stationary = worst <= at.rounding;
  bool met = false;
  if (has_gap) {
    result.gap = duality_gap(at, penalty, blocks, lambda, needed_scale);
    if (helpful_scale < needed_scale && !meets(result, tolerance, at.y_deviation)) {
      result.gap = std::min(result.gap, duality_gap(at, penalty, blocks, lambda, helpful_scale));
    }
    // No objective is below 0, and the sums above have their own rounding.
    result.gap = std::fmin(result.gap, result.objective + at.loss_rounding) + sum_rounding * result.objective;
    met = meets(result, stationary ? std::max(tolerance, finest_tolerance) : tolerance, at.y_deviation);
  } else {
    result.kind = Certificate::Kind::optimality_residual;
    result.gap = at.y_deviation > 0 ? worst / at.y_deviation : worst;
    met = lambda == 0 && (stationary || result.gap <= tolerance);
  }
  met &= std::isfinite(result.objective);
  result.status = met ? Status::converged : stationary ? Status::precision_limit : Status::iteration_limit;
  return result;
}

template Certificate certify(const Iterate&, const Penalty&, double, double);
template Certificate certify(const Iterate&, const ElasticNet&, double, double);

double optimality_residual(const Iterate& at, const Penalty& penalty, double lambda) {
  double worst = 0;
  for (Index block = 0; block < penalty.blocks(); ++block) {
    worst = std::max(worst, penalty.kkt_violation(block, lambda, at));
  }
  return at.y_deviation > 0 ? worst / at.y_deviation : worst;
}

Iterate gram_iterate(const Vector& beta, const Vector& gradient, const ConstVectorRef& xy, double y_squares,
                     const Vector& deviations) {
  const double y_deviation = std::sqrt(y_squares);
  return {.beta = beta,
          .gradient = gradient,
          .loss = std::max(y_squares - beta.dot(xy - gradient), 0.0) / 2,
          .deviations = deviations,
          .y_deviation = y_deviation,
          .loss_rounding = gram_loss_rounding(y_deviation, beta, deviations)};
}

Solution make_solution(const Rows::Statistics& statistics, Index target, double lambda, IndexSpan terms,
                       const ConstVectorRef& beta, double loss, const Certificate& certificate) {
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
  if (certificate.kind == Certificate::Kind::duality_gap) {
    solution.certificate.gap += intercept_rounding_cost(statistics, target, solution);
  }
  return solution;
}

double intercept_rounding_cost(const Rows::Statistics& statistics, Index target, const Solution& solution) {
  constexpr double roundings = 4;  // Of the centres, their products and the sum.
  double size = statistics.y_squares[target] > 0 ? std::abs(statistics.y_centre[target]) : 0;
  for (std::size_t s = 0; s < solution.support.size(); ++s) {
    size += std::abs(statistics.centre[solution.support[s]] * solution.coefficients[s]);
  }
  double error = roundings * epsilon * size;
  const double objective = solution.certificate.objective;
  if (objective > 0 && error * error > finest_tolerance * objective && statistics.centre_error.size() > 0) {
    // The bound would matter, so the error is measured.
    Doubled missed = Doubled(solution.intercept) - statistics.y_centre[target];
    for (std::size_t s = 0; s < solution.support.size(); ++s) {
      const Index j = solution.support[s];
      missed += Doubled(statistics.centre[j], statistics.centre_error[j]) * solution.coefficients[s];
    }
    const double spread =
        as_vector(solution.coefficients).cwiseAbs().dot(statistics.curvature(solution.support).cwiseSqrt());
    error = std::abs(missed.high) + roundings * epsilon * std::abs(statistics.y_centre[target]) + sum_rounding * spread;
  }
  return error * error / 2;
}

Solution certified_solution(Rows& rows, Index target, const ElasticNet& penalty, double lambda, const Vector& beta,
                            double tolerance) {
  const Rows::Statistics& statistics = rows.statistics();
  const Index p = beta.size();
  const auto xy = statistics.correlations.col(target);
  const Vector gradient = rows.has_gram() ? Vector(inner_product(rows.gram().topLeftCorner(p, p), beta) - xy)
                                          : Vector(rows.gradients(target, index_range(0, p), beta));
  const Vector deviations = statistics.curvature.cwiseSqrt();
  const Iterate at = gram_iterate(beta, gradient, xy, statistics.y_squares[target], deviations);
  return make_solution(statistics, target, lambda, {}, beta, at.loss, certify(at, penalty, lambda, tolerance));
}

void for_each_iterate(Rows& rows, Index target, std::span<const Solution> solutions, Order order,
                      const std::function<void(Index, const Iterate&)>& visit) {
  const Rows::Statistics& statistics = rows.statistics();
  const Index p = rows.terms().count;
  const Vector deviations = statistics.curvature.cwiseSqrt();
  constexpr Index most_cells = 10'000'000;  // Bounds the memory for their gradients.
  const Index at_once =
      std::clamp<Index>(most_cells / std::max({p, rows.has_gram() ? 0 : rows.shape().rows, Index{1}}), 8, 96);
  for (Index first = 0; first < std::ssize(solutions); first += at_once) {
    const auto some = solutions.subspan(first, std::min(at_once, std::ssize(solutions) - first));
    const PathCoefficients b(some, p);
    const Matrix all = rows.gradients(target, b.terms, b.values);
    const auto one = [&](Index k) {
      const Vector beta = as_vector(some[k].dense(p));
      const Vector gradient = all.col(k);
      visit(first + k, gram_iterate(beta, gradient, statistics.correlations.col(target), statistics.y_squares[target],
                                    deviations));
    };
    if (order == Order::any) {
      for_each_column(all, one);
    } else {
      std::ranges::for_each(index_range(0, all.cols()), one);
    }
  }
}

}  // namespace riata
