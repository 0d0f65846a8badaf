#include "solve/quadratic/coordinate_descent.hpp"

#include <utility>

#include "base/run.hpp"
#include "linalg/conjugate_gradient.hpp"
#include "solve/quadratic/face.hpp"
#include "solve/task.hpp"

namespace riata {
namespace {

/// One cycle over some terms. The result is the largest step, as the scaled slope that it removed.
double sweep(Quadratic& quadratic, const ElasticNet& penalty, double lambda, IndexSpan terms) {
  checkpoint();
  double largest = 0;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    if (k + 1 < terms.size()) quadratic.prefetch(terms[k + 1]);
    const Index j = terms[k];
    const double old = quadratic.beta()[j];
    const double curvature = quadratic.curvature()[j];
    const double best = penalty.at(j, lambda).minimiser(curvature * old - quadratic.derivative(j), curvature);
    if (best == old) continue;
    largest = std::max(largest, std::abs(best - old) * quadratic.deviations()[j]);
    quadratic.set(j, best);
  }
  return largest;
}

Indices support_of(const Quadratic& quadratic, const ElasticNet& penalty, double lambda) {
  Indices support;
  for (Index j = 0; j < quadratic.size(); ++j) {
    if (penalty.at(j, lambda).smooth_at(quadratic.beta()[j])) support.push_back(j);
  }
  return support;
}

/// One inexact Newton step on some terms. The result is the number of products with the Hessian.
Index newton_step(Quadratic& quadratic, const ElasticNet& penalty, double lambda, IndexSpan support, double accuracy,
                  Index most_steps) {
  Face face;
  face.open(quadratic, penalty, lambda, support);
  const Vector inverse_diagonal = (quadratic.curvature()(support) + face.ridge()).cwiseInverse();
  const auto size = [&](const Vector& r) { return r.cwiseAbs2().dot(inverse_diagonal); };
  Vector residual = -face.gradient();
  const double goal = accuracy * accuracy * size(residual);
  // Precision is wasted on a step that leaves the face, and more so the longer it takes (after Moré and Toraldo, 1991).
  constexpr Index least_steps = 5;
  const double most_astray = 0.02 * static_cast<double>(support.size());
  Index steps = 0;
  const Vector step = conjugate_gradient(
      residual, [&](const Vector& r) -> Vector { return r.cwiseProduct(inverse_diagonal); },
      [&](const Vector& p, const Vector&) -> Vector {
        return quadratic.times(support, support, p) + face.ridge().cwiseProduct(p);
      },
      [&](const Vector& d, const Vector& r, Index taken) {
        steps = taken;
        const bool astray = taken >= least_steps && static_cast<double>(face.crossings(d) * taken) > most_astray;
        return taken >= most_steps || size(r) <= goal || astray;
      });
  face.advance(step, -face.gradient() - residual);
  face.close();
  return steps;
}

/// First fits the unpenalised terms exactly, which projects them out of the residual, as a dual point needs.
bool is_finished(Quadratic& quadratic, const ElasticNet& penalty, double lambda, double tolerance) {
  Indices unpenalised;
  for (Index j = 0; lambda > 0 && j < quadratic.size(); ++j) {
    const TermPenalty term = penalty.at(j, lambda);
    if (term.l1 == 0 && term.l2 == 0 && term.smooth_at(quadratic.beta()[j])) unpenalised.push_back(j);
  }
  if (!unpenalised.empty()) {
    const Iterate point = quadratic.iterate();
    const IndexSpan terms = unpenalised;
    const double worst = point.gradient(terms).cwiseQuotient(point.deviations(terms)).lpNorm<Eigen::Infinity>();
    const double accuracy = point.rounding / worst / 8 / std::sqrt(static_cast<double>(terms.size()));
    if (worst > point.rounding) newton_step(quadratic, penalty, lambda, terms, accuracy, 10 + 3 * std::ssize(terms));
  }
  return certify(quadratic.iterate(), penalty, lambda, tolerance).status != Status::iteration_limit;
}

/// The gap is about the objective times the worst slope as a share of its L1 threshold. This turns the tolerance into
/// a size of step at which the certificate is worth computing.
double promising_step(const Quadratic& quadratic, const ElasticNet& penalty, double lambda, IndexSpan support,
                      double tolerance) {
  double threshold = infinity;
  for (const Index j : support) {
    const TermPenalty term = penalty.at(j, lambda);
    if (term.l1 > 0) threshold = std::min(threshold, term.l1 / quadratic.deviations()[j]);
  }
  constexpr double margin = 12;  // A sweep leaves slopes smaller than its steps, and few reach the least threshold.
  return margin * tolerance * (std::isinf(threshold) ? quadratic.y_deviation() / margin : threshold);
}

}  // namespace

Indices likely_support(Quadratic& quadratic, const ElasticNet& penalty, double lambda) {
  const Vector& gradient = quadratic.gradient();
  Indices terms;
  for (Index j = 0; j < quadratic.size(); ++j) {
    const TermPenalty term = penalty.at(j, lambda);
    const double beta = quadratic.beta()[j];
    if (term.smooth_at(beta) || term.kkt_violation(beta, gradient[j]) != 0) terms.push_back(j);
  }
  return terms;
}

Index coordinate_descent(Quadratic& quadratic, const ElasticNet& penalty, double lambda, const SolverOptions& options) {
  const Indices all = index_range(0, quadratic.size());
  Index sweeps = 0;
  while (!is_finished(quadratic, penalty, lambda, options.tolerance) && sweeps < options.max_iterations) {
    // Most terms stay at zero, so the support is cycled over until its steps are small beside a full sweep's.
    constexpr double settled = 0.03;
    constexpr Index most_per_check = 200;
    const Index end = std::min(sweeps + most_per_check, options.max_iterations);
    double step = sweep(quadratic, penalty, lambda, all);
    const double enough = settled * step;
    const Indices support = support_of(quadratic, penalty, lambda);
    for (++sweeps; step > enough && sweeps < end; ++sweeps) step = sweep(quadratic, penalty, lambda, support);
    quadratic.assign(Vector(quadratic.beta()));
  }
  return sweeps;
}

void reduce_violation(Quadratic& quadratic, const ElasticNet& penalty, double lambda, double share) {
  constexpr Index most_rounds = 20;  // The caller goes on from wherever it ends.
  constexpr Index most_products = 200;
  constexpr double slowest_sweep = 0.6;
  const auto worst = [&] {
    const Iterate at = quadratic.iterate();
    return optimality_residual(at, penalty, lambda) * (at.y_deviation > 0 ? at.y_deviation : 1);
  };
  const Indices all = index_range(0, quadratic.size());
  double step = sweep(quadratic, penalty, lambda, all);
  const double goal = share * step;
  for (Index round = 0; round < most_rounds && step > 0; ++round) {
    const Indices support = support_of(quadratic, penalty, lambda);
    double previous = infinity;
    while (step > goal && step < slowest_sweep * previous) {
      previous = std::exchange(step, sweep(quadratic, penalty, lambda, support));
    }
    if (step > goal) {
      newton_step(quadratic, penalty, lambda, support_of(quadratic, penalty, lambda), goal / step, most_products);
    }
    if (worst() <= goal) return;
    step = sweep(quadratic, penalty, lambda, all);
  }
}

Effort sweeps_with_newton(Quadratic& quadratic, const ElasticNet& penalty, double lambda, const SolverOptions& options,
                          Index most_iterations, bool rough) {
  constexpr double gain_per_round = 30;
  constexpr double sweeps_per_newton_step = 6;  // What the least of them costs.
  constexpr Index rounds_for_polish = 40;
  constexpr Index least_patience = 100;
  const Indices all = index_range(0, quadratic.size());
  Index iterations = 0;
  double strictness = 1;
  for (Index round = 0;; ++round) {
    double step = sweep(quadratic, penalty, lambda, all);
    ++iterations;
    const Indices support = support_of(quadratic, penalty, lambda);
    const cost::Step costs = quadratic.costs(support);
    // Where a factor could be afforded, iteration goes on to the level of rounding, as that would.
    const bool polish = costs.factor <= cost::affordable_factor && round < rounds_for_polish;
    const double tolerance = polish ? 0 : options.tolerance;
    const double goal = std::max(strictness * promising_step(quadratic, penalty, lambda, support, tolerance),
                                 gradient_rounding(quadratic.y_deviation(), quadratic.beta(), quadratic.deviations()));
    // The next full sweep may bring in a few more terms, and undo any finer convergence.
    const double enough = std::max(goal, step / gain_per_round);
    const double slowest = cost::slowest_sweep(costs);
    bool slow = false;
    for (Index sweeps = 0; step > enough && !slow && iterations < most_iterations; ++sweeps, ++iterations) {
      const double previous = std::exchange(step, sweep(quadratic, penalty, lambda, support));
      const double rate = step / previous;
      const bool long_way = step * std::pow(rate, sweeps_per_newton_step) > (rough ? enough : goal);
      slow = sweeps > 0 && rate > slowest && long_way;
    }
    const double affordable =
        std::ssize(support) > most_gram_terms ? infinity : costs.factor / std::max(costs.product, 1.0);
    const auto limit = static_cast<Index>(std::min(static_cast<double>(most_iterations), affordable + least_patience));
    if (slow)
      iterations += newton_step(quadratic, penalty, lambda, support_of(quadratic, penalty, lambda),
                                std::max(goal / step, round == 0 ? 0.03 : 1e-3), limit - iterations);
    if (rough && round == 0 && step <= enough) return {iterations, true};
    if (step <= goal || slow || iterations >= limit) {
      if (is_finished(quadratic, penalty, lambda, tolerance)) return {iterations, true};
      if (iterations >= limit) return {iterations, limit == most_iterations};
      if (!slow) strictness /= 3;
    }
  }
}

}  // namespace riata
