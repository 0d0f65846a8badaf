#include "linalg/conjugate_gradient.hpp"
#include "solve/minimiser.hpp"

namespace riata {
namespace {

/// With products this cheap, it costs little to go on to the level of rounding, as a factorisation would.
constexpr double cheap_product = 2e6;

/// One inexact Newton step on the current support. It stops early if its accuracy is wasted, since the support is
/// still changing. The result is the number of products with the Hessian.
Index newton_on_support(Quadratic& quadratic, const Penalty& penalty, double lambda, double accuracy,
                        Index most_steps) {
  Indices support;
  for (Index j = 0; j < quadratic.size(); ++j) {
    if (penalty.at(j, lambda).smooth_at(quadratic.beta()[j])) support.push_back(j);
  }
  if (support.empty()) return 0;
  Face face;
  face.open(quadratic, penalty, lambda, support);
  const Vector inverse_diagonal = (quadratic.curvature()(support) + face.ridge()).cwiseInverse();
  const auto size = [&](const Vector& r) { return r.cwiseAbs2().dot(inverse_diagonal); };
  Vector residual = face.pull();
  const double goal = accuracy * accuracy * size(residual);
  Index steps = 0;
  const Vector step = conjugate_gradient(
      residual, [&](const Vector& r) -> Vector { return r.cwiseProduct(inverse_diagonal); },
      [&](const Vector& p, const Vector&) -> Vector {
        return quadratic.times(support, support, p) + face.ridge().cwiseProduct(p);
      },
      [&](const Vector& r, Index taken) { return (steps = taken) == most_steps || size(r) <= goal; });
  face.advance(step, face.pull() - residual);
  face.close();
  return steps;
}

}  // namespace

Index sweep(Quadratic& quadratic, const Penalty& penalty, double lambda) {
  checkpoint();
  Index changes = 0;
  for (Index j = 0; j < quadratic.size(); ++j) {
    const double old = quadratic.beta()[j];
    const double curvature = quadratic.curvature()[j];
    const TermPenalty term = penalty.at(j, lambda);
    const double best = term.minimiser(quadratic.correlation(j) + curvature * old, curvature);
    if (best == old) continue;
    changes += term.smooth_at(best) != term.smooth_at(old) ? 1 : 0;
    quadratic.set(j, best);
  }
  return changes;
}

Index coordinate_descent(Quadratic& quadratic, const Penalty& penalty, double lambda, const SolverOptions& options) {
  constexpr Index sweeps_per_check = 5;
  Index sweeps = 0;
  while (sweeps < options.max_iterations &&
         certify(quadratic.point(), penalty, lambda, options.tolerance).status != Status::converged) {
    for (const Index end = std::min(sweeps + sweeps_per_check, options.max_iterations); sweeps < end; ++sweeps) {
      sweep(quadratic, penalty, lambda);
    }
    quadratic.assign(Vector(quadratic.beta()));
  }
  return sweeps;
}

Index sweeps_with_newton(Quadratic& quadratic, const Penalty& penalty, double lambda, const SolverOptions& options) {
  Index iterations = 0;
  for (Index round = 0;; ++round) {
    constexpr Index rounds_for_polish = 30;
    const bool polish = quadratic.product_cost() <= cheap_product && round < rounds_for_polish;
    const Certificate certificate = certify(quadratic.point(), penalty, lambda, polish ? 0 : options.tolerance);
    if (certificate.status == Status::converged || iterations >= options.max_iterations) return iterations;
    const Index changes = sweep(quadratic, penalty, lambda);
    const double accuracy = changes > 0 ? 0.1 : 1e-3;
    iterations += 1 + newton_on_support(quadratic, penalty, lambda, accuracy, options.max_iterations - iterations - 1);
  }
}

}  // namespace riata
