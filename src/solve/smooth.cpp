// OLS and ridge on data too large, or too sparse, for a factorisation to pay.
#include <algorithm>
#include <functional>

#include "data/view.hpp"
#include "linalg/conjugate_gradient.hpp"
#include "solve/direct.hpp"
#include "solve/quadratic.hpp"

namespace riata {
namespace {

/// Moves the quadratic to its minimum at one λ. The result is the number of products with its Hessian.
Index minimise(Quadratic& quadratic, const Penalty& penalty, double lambda, double accuracy, Index most_steps) {
  const Indices all = index_range(0, quadratic.size());
  const Vector ridge = lambda * penalty.l2();
  const Vector scale = quadratic.deviations().cwiseInverse();
  // At λ = 0 an even preconditioner keeps β within the span of the rows, so it ends at the answer of least norm.
  const Vector diagonal =
      lambda > 0 ? Vector(quadratic.curvature() + ridge) : Vector::Constant(ridge.size(), quadratic.curvature().mean());
  const Point start = quadratic.point();
  const double goal = std::max(accuracy * start.y_deviation, start.rounding());
  Vector residual = start.correlations - ridge.cwiseProduct(start.beta);
  Index steps = 0;
  const Vector step = conjugate_gradient(
      residual, [&](const Vector& r) -> Vector { return r.cwiseQuotient(diagonal); },
      [&](const Vector& p, const Vector&) -> Vector { return quadratic.times(all, all, p) + ridge.cwiseProduct(p); },
      [&](const Vector& r, Index taken) {
        return (steps = taken) >= most_steps || r.cwiseProduct(scale).lpNorm<Eigen::Infinity>() <= goal;
      });
  quadratic.assign(quadratic.beta() + step);
  return steps;
}

}  // namespace

bool solve_by_conjugate_gradients(DataView& rows, const SolverOptions& options, Batch& batch, double budget) {
  const Indices terms = batch.penalty.free_terms();
  const Penalty penalty = batch.penalty.subset(terms);
  Indices order = index_range(0, std::ssize(batch.lambdas));
  std::ranges::sort(order, std::greater(), [&](Index k) { return batch.lambdas[k]; });
  // In place of a factorisation that could be afforded, the answer must be as good as that one's.
  constexpr double nearly_exact = 1e-12;
  const double first_accuracy = std::isinf(budget) ? options.tolerance / 2 : nearly_exact;
  for (std::size_t t = 0; t < batch.targets.size(); ++t) {
    const auto quadratic = make_residual_quadratic(rows, batch.targets[t], terms);
    batch.paths[t].method = "conjugate gradients";
    for (const Index k : order) {
      const double lambda = batch.lambdas[k];
      Index steps = 0;
      Certificate certificate{.status = Status::iteration_limit};
      for (double accuracy = first_accuracy; certificate.status != Status::converged; accuracy /= 30) {
        const auto allowed = static_cast<Index>(std::min(budget, static_cast<double>(options.max_iterations - steps)));
        const Index taken = minimise(*quadratic, penalty, lambda, accuracy, allowed);
        steps += taken;
        budget -= static_cast<double>(taken);
        if (budget < 1) return false;
        certificate = certify(quadratic->point(), penalty, lambda, options.tolerance);
        if (steps >= options.max_iterations || accuracy < epsilon) break;
      }
      const Point point = quadratic->point();
      Solution& solution = batch.paths[t].solutions[k];
      solution = make_solution(rows.statistics(), batch.targets[t], lambda, terms, point.beta, point.loss, certificate);
      solution.iterations = steps;
    }
  }
  return true;
}

}  // namespace riata
