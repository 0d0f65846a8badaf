#include "solve/lars/lars.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"
#include "solve/certificate.hpp"
#include "solve/direct/direct.hpp"
#include "solve/lars/homotopy.hpp"

namespace riata {
namespace {

/// A solution with nothing yet but its λ and coefficients.
Solution bare_solution(const Homotopy& homotopy, const Rows::Statistics& statistics, Index target, double lambda,
                       Index steps) {
  Vector beta = Vector::Zero(statistics.centre.size());
  beta(homotopy.active()) = homotopy.coefficients(lambda);
  Solution solution = make_solution(statistics, target, lambda, {}, beta, 0, {});
  solution.iterations = steps;
  return solution;
}

void remove_term(Solution& solution, Index term) {
  const auto place = std::ranges::find(solution.support, term);
  if (place == solution.support.end()) return;
  solution.coefficients.erase(solution.coefficients.begin() + (place - solution.support.begin()));
  solution.support.erase(place);
}

/// Sets the errors and certificates from correlations that are computed afresh, not from the homotopy's own.
void certify_all(Rows& rows, Index target, const ElasticNet& penalty, double tolerance, std::span<Solution> solutions) {
  const Rows::Statistics& statistics = rows.statistics();
  const Vector deviations = statistics.curvature.cwiseSqrt();
  const double y_squares = statistics.y_squares[target];
  constexpr std::size_t at_once = 96;
  for (std::size_t first = 0; first < solutions.size(); first += at_once) {
    const auto some = solutions.subspan(first, std::min(at_once, solutions.size() - first));
    const PathCoefficients b(some, penalty.size());
    const Matrix all = rows.correlations(target, b.terms, b.values);
    for_each_column(all, [&](Index k) {
      const Vector beta = as_vector(some[k].dense(penalty.size()));
      const Vector correlations = all.col(k);
      some[k].training_mse = std::max(y_squares - beta.dot(statistics.correlations.col(target) + correlations), 0.0);
      const Point point{beta, correlations, some[k].training_mse / 2, deviations, std::sqrt(y_squares)};
      some[k].certificate = certify(point, penalty, some[k].lambda, tolerance);
    });
  }
}

/// Ties take a few steps of no length. Far more steps than terms can only be a cycle caused by rounding.
Index step_limit(const ElasticNet& penalty) { return 1000 + 100 * penalty.size(); }

}  // namespace

Path lars_knots(Rows& rows, Index target, const ElasticNet& penalty, const LarsOptions& lars, double tolerance) {
  if (!(lars.min_lambda >= 0 && std::isfinite(lars.min_lambda))) {
    fail("min_lambda is {}; it must be finite and not negative", lars.min_lambda);
  }
  if (penalty.l1_ratio() == 0) fail("l1_ratio is 0; ridge has no knots, so use another solver");
  const bool lasso = lars.method == LarsMethod::lasso;
  Homotopy homotopy(rows, target, penalty, lars.min_lambda, lasso || penalty.bounded());
  Path path = empty_path(rows, target, penalty.l1_ratio());
  path.method = lasso ? "LARS with the lasso's steps" : "least angle regression";
  std::vector<Solution>& knots = path.solutions;
  const Stage stage("following the path", static_cast<double>(std::min(penalty.size(), rows.shape().rows)));
  double lambda = infinity;
  Index steps = 0;
  bool last = false;
  for (Index events = 0; !last && events < step_limit(penalty); ++events) {
    stage.advance();
    const Homotopy::Event event = homotopy.next_event(lambda, lars.min_lambda);
    Solution knot = bare_solution(homotopy, rows.statistics(), target, event.lambda, steps);
    const bool full = event.sign != 0 && lars.max_terms >= 0 && std::ssize(homotopy.active()) >= lars.max_terms;
    last = event.term < 0 || full || steps == lars.max_steps;
    if (!last && !homotopy.apply(event)) continue;
    if (event.lambda < lambda) knots.push_back(std::move(knot));
    if (event.term >= 0 && event.sign == 0) remove_term(knots.back(), event.term);
    lambda = event.lambda;
    ++steps;
  }
  certify_all(rows, target, penalty, tolerance, knots);
  // The gap is always that from the elastic net's optimum, which these other paths do not aim at.
  for (Solution& knot : knots) {
    if (!lasso || (penalty.l1_ratio() < 1 && knot.lambda > lars.min_lambda))
      knot.certificate.status = Status::converged;
  }
  if (!last) knots.back().certificate.status = Status::iteration_limit;
  path.passes = rows.passes();
  return path;
}

void solve_by_lars(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options, Path& path) {
  Indices order = index_range(0, std::ssize(task.lambdas));
  std::ranges::sort(order, std::greater(), [&](Index k) { return task.lambdas[k]; });
  std::optional<Homotopy> homotopy;
  double lambda = infinity;
  Index steps = 0;
  for (const Index k : order) {
    // The ridge term changes with λ, so each λ of an elastic net has a path of its own.
    if (!homotopy || penalty.l1_ratio() < 1) {
      homotopy.emplace(rows, task.target, penalty, task.lambdas[k], true);
      lambda = infinity;
      steps = 0;
    }
    const Index limit = steps + std::min(step_limit(penalty), options.max_iterations);
    for (; steps < limit; ++steps) {
      checkpoint();
      const Homotopy::Event event = homotopy->next_event(lambda, task.lambdas[k]);
      if (event.term < 0) break;
      if (homotopy->apply(event)) lambda = event.lambda;
    }
    path.solutions[k] = bare_solution(*homotopy, rows.statistics(), task.target, task.lambdas[k], steps);
  }
  certify_all(rows, task.target, penalty, options.tolerance, path.solutions);
  path.method = "LARS with the lasso's steps";
}

}  // namespace riata
