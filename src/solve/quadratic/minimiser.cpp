#include "solve/quadratic/minimiser.hpp"

#include "solve/quadratic/coordinate_descent.hpp"
#include "solve/task.hpp"

namespace riata {

Index Minimiser::minimise(Quadratic& quadratic, const ElasticNet& penalty, double lambda, bool rough) {
  constexpr double rough_tolerance = 1e-2;
  const double tolerance = options_.tolerance * (lambda > 0 ? 1 : nearly_exact);
  const SolverOptions options{options_.method, rough ? rough_tolerance : tolerance, options_.max_iterations};
  if (options_.method == Solver::coordinate_descent) return coordinate_descent(quadratic, penalty, lambda, options);
  Index iterations = 0;
  if (!iteration_is_slow_) {
    // Without a factor yet, any of the terms may end up in it.
    const bool fresh = factored_terms().empty();
    iterates_ = iterates_ || (fresh && !quadratic.costs(likely_support(quadratic, penalty, lambda)).factor_wins);
    if (!iterates_) {
      const Effort exact = active_set_.minimise(quadratic, penalty, lambda, options_.max_iterations, true);
      if (exact.finished) return exact.iterations;
      iterations = exact.iterations;
      active_set_.forget();
    }
    iterates_ = true;
    const Effort iterated =
        sweeps_with_newton(quadratic, penalty, lambda, options, options_.max_iterations - iterations, rough);
    iterations += iterated.iterations;
    if (iterated.finished) return iterations;
    // Iteration has now cost as much as a factor, so with one from here on, at most half of the work is lost.
    iteration_is_slow_ = true;
    iterates_ = false;
  }
  return iterations +
         active_set_.minimise(quadratic, penalty, lambda, options_.max_iterations - iterations, false).iterations;
}

std::string Minimiser::name() const {
  if (options_.method == Solver::coordinate_descent) return "coordinate descent";
  return iterates_ ? "coordinate descent with conjugate gradients" : "active set";
}

}  // namespace riata
