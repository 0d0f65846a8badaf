#include "solve/lars/lars.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"
#include "solve/certificate.hpp"
#include "solve/lars/homotopy.hpp"
#include "solve/lars/precise_homotopy.hpp"
#include "solve/precise/active_set.hpp"
#include "solve/vouch.hpp"

namespace riata {
namespace {

/// A solution with nothing yet but its λ and coefficients.
template <class H>
Solution bare_solution(const H& homotopy, const Rows::Statistics& statistics, Index target, typename H::Real lambda,
                       Index steps) {
  Vector beta = Vector::Zero(statistics.centre.size());
  beta(homotopy.active()) = homotopy.coefficients(lambda);
  Solution solution = make_solution(statistics, target, static_cast<double>(lambda), {}, beta, 0, {});
  solution.iterations = steps;
  return solution;
}

void remove_term(Solution& solution, Index term) {
  const auto place = std::ranges::find(solution.support, term);
  if (place == solution.support.end()) return;
  solution.coefficients.erase(solution.coefficients.begin() + (place - solution.support.begin()));
  solution.support.erase(place);
}

/// Sets the errors and certificates from gradients that are computed afresh, not from the homotopy's own.
void certify_all(Rows& rows, Index target, const ElasticNet& penalty, double tolerance, std::span<Solution> solutions) {
  for_each_iterate(rows, target, solutions, Order::any, [&](Index k, const Iterate& at) {
    Solution& solution = solutions[k];
    solution.deviance = solution.training_mse = 2 * at.loss;
    solution.certificate = certify(at, penalty, solution.lambda, tolerance);
    if (solution.certificate.kind == Certificate::Kind::duality_gap) {
      solution.certificate.gap += intercept_rounding_cost(rows.statistics(), target, solution);
    }
  });
}

/// Ties take a few steps of no length. Far more steps than terms can only be a cycle caused by rounding.
Index step_limit(const ElasticNet& penalty) { return 1000 + 100 * penalty.size(); }

/// Gives the path its knots, as bare solutions. False if it ran out of steps.
template <class H>
bool follow(H& homotopy, Rows& rows, Index target, const ElasticNet& penalty, const LarsOptions& lars, Path& path) {
  std::vector<Solution>& knots = path.solutions;
  knots.clear();
  const Stage stage("following the path", static_cast<double>(std::min(penalty.size(), rows.shape().rows)));
  typename H::Real lambda = std::numeric_limits<double>::max() / 4;  // Above any knot, with room to be multiplied.
  Index steps = 0;
  bool last = false;
  for (Index events = 0; !last && events < step_limit(penalty); ++events) {
    stage.advance();
    const auto event = homotopy.next_event(lambda, lars.min_lambda);
    Solution knot = bare_solution(homotopy, rows.statistics(), target, event.lambda, steps);
    const bool full = event.sign != 0 && lars.max_terms >= 0 && std::ssize(homotopy.active()) >= lars.max_terms;
    last = event.term < 0 || full || steps == lars.max_steps;
    if (!last && !homotopy.apply(event)) continue;
    if (event.lambda < lambda) knots.push_back(std::move(knot));
    if (event.term >= 0 && event.sign == 0) remove_term(knots.back(), event.term);
    lambda = event.lambda;
    ++steps;
  }
  return last;
}

/// The gap is always that from the elastic net's optimum, at which the knots of other paths do not aim.
bool aims_at_optimum(const Solution& knot, const ElasticNet& penalty, const LarsOptions& lars) {
  return lars.method == LarsMethod::lasso && (penalty.l1_ratio() == 1 || knot.lambda <= lars.min_lambda);
}

/// Certifies the knots of a path that was followed in working precision.
void certify_knots(Rows& rows, Index target, const ElasticNet& penalty, const LarsOptions& lars, double tolerance,
                   bool sound, Path& path) {
  certify_all(rows, target, penalty, tolerance, path.solutions);
  // At λ = 0 a sound factor has said all that `vouch` would find by making another.
  std::optional<Solution> end;
  if (sound && path.solutions.back().lambda == 0) {
    end = std::move(path.solutions.back());
    path.solutions.pop_back();
  }
  vouch(rows, target, penalty, {.tolerance = tolerance}, Remedy::none, path);
  if (end) path.solutions.push_back(std::move(*end));
  for (Solution& knot : path.solutions) {
    const bool right = aims_at_optimum(knot, penalty, lars) ? knot.certificate.status == Status::converged : sound;
    knot.certificate.status = right ? Status::converged : Status::precision_limit;
  }
}

/// The same in doubled precision.
void certify_knots(const PreciseLoss& loss, const ElasticNet& penalty, const LarsOptions& lars, double tolerance,
                   Path& path) {
  PreciseActiveSet optimum(loss, penalty);
  for (Solution& knot : path.solutions) {
    optimum.minimise(knot);
    const Index steps = knot.iterations;
    knot = optimum.certified(optimum.coefficients_of(knot), tolerance);
    knot.iterations = steps;
    if (!aims_at_optimum(knot, penalty, lars)) knot.certificate.status = Status::converged;
  }
}

}  // namespace

std::vector<Path> lars_knots(Rows& rows, const ElasticNet& penalty, const LarsOptions& lars, double tolerance) {
  if (!(lars.min_lambda >= 0 && std::isfinite(lars.min_lambda))) {
    fail("{} is {}; it must be finite and at least 0", option_name("min_lambda"), lars.min_lambda);
  }
  if (penalty.l1_ratio() == 0) fail("{} is 0; ridge has no knots, so use another solver", option_name("l1_ratio"));
  const bool lasso = lars.method == LarsMethod::lasso;
  const bool drops = lasso || penalty.bounded();
  std::vector<Path> paths(rows.shape().targets);
  std::vector<std::uint8_t> ended(paths.size());
  std::vector<std::uint8_t> sound(paths.size());
  for_each_fit(rows, std::ssize(paths), [&](Index target) {
    Homotopy homotopy(rows, target, penalty, lars.min_lambda, drops);
    paths[target] = empty_path(rows, target, penalty.l1_ratio());
    ended[target] = follow(homotopy, rows, target, penalty, lars, paths[target]);
    sound[target] = homotopy.is_sound();
  });
  for (Index target = 0; target < std::ssize(paths); ++target) {
    Path& path = paths[target];
    path.method = lasso ? "LARS with the lasso's steps" : "least angle regression";
    certify_knots(rows, target, penalty, lars, tolerance, sound[target] != 0, path);
    const bool doubtful = !path.converged() || ended[target] == 0;
    if (const auto loss = doubtful ? PreciseLoss::of(rows, target, index_range(0, penalty.size())) : std::nullopt) {
      PreciseHomotopy homotopy(*loss, penalty, lars.min_lambda, drops);
      ended[target] = follow(homotopy, rows, target, penalty, lars, path);
      certify_knots(*loss, penalty, lars, tolerance, path);
      path.method += ", in doubled precision";
    } else if (doubtful && lasso && penalty.l1_ratio() == 1) {
      vouch(rows, target, penalty, {.tolerance = tolerance}, Remedy::refit, path);
    }
    if (ended[target] == 0) path.solutions.back().certificate.status = Status::iteration_limit;
    path.passes = rows.passes();
  }
  return paths;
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
      const Event<double> event = homotopy->next_event(lambda, task.lambdas[k]);
      if (event.term < 0) break;
      if (homotopy->apply(event)) lambda = event.lambda;
    }
    path.solutions[k] = bare_solution(*homotopy, rows.statistics(), task.target, task.lambdas[k], steps);
  }
  certify_all(rows, task.target, penalty, options.tolerance, path.solutions);
  path.method = "LARS with the lasso's steps";
}

}  // namespace riata
