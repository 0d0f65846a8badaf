#include "solve/newton/proximal_newton.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include "base/run.hpp"
#include "rows/memory_errors.hpp"
#include "solve/certificate.hpp"
#include "solve/newton/screening.hpp"

namespace riata {
namespace {

/// The fit with no terms.
struct NullModel {
  Vector levels;
  Yardsticks yardsticks;
  Indices absent_classes;
};

/// The levels that give each output its mean, which are the best ones where the link is canonical and there is no
/// offset.
Vector first_levels(const Objective& objective, Indices& absent_classes) {
  const Loss& loss = objective.loss();
  const Index outputs = objective.outputs();
  if (!objective.fits_levels()) return Vector::Zero(outputs);
  Rows& rows = objective.rows();
  const Rows::Predictors nothing{{}, Matrix(0, outputs), Vector::Zero(outputs)};
  const Rows::Evaluation found = std::move(rows.evaluate(loss, objective.target(), nothing)[0]);
  Vector means = rows.statistics().y_centre.segment(objective.target(), 1);
  // The target's own mean says nothing of several classes, but the gradient is their probabilities less their shares.
  if (outputs > 1) means = 1 / static_cast<double>(outputs) - found.gradient.row(0).array();
  const Vector shares = loss.family() == Family::binomial ? Vector{{1 - means[0], means[0]}} : means;
  for (Index k = 0; shares.size() > 1 && k < shares.size(); ++k) {
    if (shares[k] > sum_rounding) continue;
    absent_classes.push_back(k);
    if (outputs > 1) means[k] = 0;
  }
  return loss.link(means).array() - found.mean_offset;
}

NullModel fit_null_model(Rows& all, Index target, const Loss& loss) {
  // The gradients of the terms are not wanted here.
  const Index first = 0;
  const std::unique_ptr<Rows> few =
      all.shape().in_memory() && all.terms().count > 1 ? all.narrowed({&first, 1}) : nullptr;
  Rows& rows = few ? *few : all;
  const ElasticNet lasso = ElasticNet(rows, Options{.standardize = false}, 1).repeated(loss.outputs());
  const Objective unmeasured(rows, target, loss, lasso, {});
  NullModel null;
  Vector at = Vector::Zero(unmeasured.deviations().size());
  at.tail(loss.outputs()) = first_levels(unmeasured, null.absent_classes);
  Point point = std::move(unmeasured.evaluate({at})[0]);
  if (unmeasured.violation(point, beyond_any_lambda) > point.rounding) {
    const Goal goal{.lambda = beyond_any_lambda, .tolerance = finest_tolerance, .may_separate = loss.can_separate()};
    const Waypoint start{beyond_any_lambda, point};
    solve_in_lockstep({rows, target, loss, lasso, Yardsticks::of(point)}, {&goal, 1}, {&start, 1}, {},
                      [&](Reached&& reached) { point = std::move(reached.point); });
  }
  null.levels = point.at.tail(loss.outputs());
  null.yardsticks = Yardsticks::of(point);
  return null;
}

/// With several classes, adding a constant to a term's coefficients changes no probability. Where it changes no
/// penalty either, and for the levels, the sum over the classes that occur is made 0.
void centre_classes(const Objective& objective, double lambda, const Indices& absent, Vector& at) {
  const Index outputs = objective.outputs();
  const Penalty& penalty = objective.penalty();
  Indices present = index_range(0, outputs);
  std::erase_if(present, [&](Index k) { return std::ranges::contains(absent, k); });
  Vector centred = at;
  for (Index first = 0; first < at.size(); first += outputs) {
    auto own = centred.segment(first, outputs);
    own.array() -= own(present).mean();
  }
  Vector feasible = centred;
  Vector free = Vector::Zero(at.size());
  free.tail(outputs).fill(1);
  for (Index block = 0; block < penalty.blocks(); ++block) {
    if (!penalty.is_unpenalised(block, lambda)) continue;
    penalty.proximal_step(block, 0, 0, feasible);
    free(penalty.coefficients(block)).fill(1);
  }
  for (Index first = 0; first < at.size(); first += outputs) {
    if (free.segment(first, outputs).all() && feasible.segment(first, outputs) == centred.segment(first, outputs)) {
      at.segment(first, outputs) = centred.segment(first, outputs);
    }
  }
}

Solution make_solution(const Objective& objective, double lambda, const Indices& absent, Reached reached) {
  Point& point = reached.point;
  const Index outputs = objective.outputs();
  if (outputs > 1) centre_classes(objective, lambda, absent, point.at);
  const Rows::Predictors found = objective.predictors({&point.at, 1});
  Vector intercepts = found.levels;
  if (objective.loss().has_level()) {
    intercepts -= found.slopes.transpose().lazyProduct(Vector(objective.rows().statistics().centre(found.terms)));
  }
  return {.lambda = lambda,
          .intercept = intercepts[0],
          .support = found.terms,
          .coefficients = to_std(Vector(found.slopes.transpose().reshaped())),
          // Where the link is canonical, a row's derivative is its error.
          .training_mse = std::isfinite(point.pearson) ? point.error_squares : undefined,
          .deviance = 2 * point.loss,
          .certificate = reached.verdict.certificate,
          .iterations = reached.steps,
          .intercepts = outputs > 1 ? to_std(intercepts) : std::vector<double>()};
}

/// The given coefficients, made feasible. Those that are far worse than none would only lead astray.
Point first_point(const Objective& objective, const Vector& levels, std::span<const double> given) {
  const Penalty& penalty = objective.penalty();
  Vector at = Vector::Zero(objective.deviations().size());
  at.head(std::ssize(given)) = as_vector(given);
  at.tail(levels.size()) = levels;
  for (Index block = 0; block < penalty.blocks(); ++block) penalty.proximal_step(block, 0, 0, at);
  Point point = std::move(objective.evaluate({at})[0]);
  if (given.empty() || point.loss <= objective.yardsticks().deviance) return point;
  return first_point(objective, levels, {});
}

}  // namespace

void solve_by_proximal_newton(Rows& rows, const Task& task, const Loss& loss, const Penalty& penalty,
                              const SolverOptions& options, Path& path) {
  const NullModel null = fit_null_model(rows, task.target, loss);
  const Objective objective(rows, task.target, loss, penalty, null.yardsticks);
  path.null_deviance = null.yardsticks.deviance;
  path.absent_classes = null.absent_classes;
  path.method = "proximal Newton on a working set";
  Waypoint start{beyond_any_lambda, first_point(objective, null.levels, options.start)};

  // Whether there is an optimum depends only on which terms have no penalty, so one fit of those tells for every λ.
  bool separated = false;
  const auto solve = [&](const std::vector<Goal>& goals, const Delivery& deliver) {
    auto goal = goals.begin();
    solve_with_screening(objective, goals, start, options, [&](Reached&& reached) {
      separated = separated || reached.verdict.certificate.status == Status::separated;
      for (const Index coefficient : reached.growing) {
        const std::string label = rows.terms().label(coefficient / loss.outputs());
        if (!std::ranges::contains(path.separating_terms, label)) path.separating_terms.push_back(label);
      }
      if (++goal == goals.end()) start = {goals.back().lambda, reached.point};
      deliver(std::move(reached));
    });
  };
  Indices order = index_range(0, std::ssize(task.lambdas));
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return task.lambdas[k]; });
  const Stage stage("fitting", static_cast<double>(order.size()));
  auto next = order.begin();
  const auto keep = [&](Reached&& reached) {
    path.solutions[*next] = make_solution(objective, task.lambdas[*next], null.absent_classes, std::move(reached));
    ++next;
    stage.advance();
  };

  const auto is_unpenalised = [&](Index block) { return penalty.is_unpenalised(block, beyond_any_lambda); };
  if (task.lambdas[order[0]] > 0 &&
      (start.point.loss <= sum_rounding ||
       std::ranges::any_of(std::views::iota(Index{0}, penalty.blocks()), is_unpenalised))) {
    solve({{beyond_any_lambda, std::min(options.tolerance, finest_tolerance), loss.can_separate()}}, [](Reached&&) {});
  }
  std::vector<Goal> penalised;
  for (const Index k : order) {
    if (task.lambdas[k] > 0) penalised.push_back({task.lambdas[k], options.tolerance, false, separated});
  }
  solve(penalised, keep);
  while (next != order.end()) solve({{0, options.tolerance, loss.can_separate()}}, keep);
}

Rows::Evaluation evaluate_solution(Rows& rows, Index target, const Loss& loss, const Solution& solution) {
  return std::move(rows.evaluate(loss, target, predictors_of({&solution, 1}, rows.statistics().centre))[0]);
}

void certify_path(Rows& rows, Index target, const Loss& loss, const Penalty& penalty, const SolverOptions& options,
                  Path& path) {
  const NullModel null = fit_null_model(rows, target, loss);
  const Objective objective(rows, target, loss, penalty, null.yardsticks);
  path.null_deviance = null.yardsticks.deviance;
  path.absent_classes = null.absent_classes;
  for (Solution& solution : path.solutions) {
    Vector at(objective.deviations().size());
    at << as_vector(solution.dense(rows.terms().count)), predictors_of({&solution, 1}, rows.statistics().centre).levels;
    const Point point = std::move(objective.evaluate({at})[0]);
    Indices unpenalised = objective.unpenalised(point, solution.lambda);
    // With too many for a Newton step, none is taken, and then no gap can be shown.
    if (std::ssize(unpenalised) > most_stepped_coefficients) unpenalised.clear();
    const NewtonStep step = Hessian(objective, point.at, unpenalised).newton_step(point.gradient, unpenalised);
    solution.certificate =
        certify_point(objective, point, solution.lambda, options.tolerance, unpenalised, step).certificate;
  }
}

}  // namespace riata
