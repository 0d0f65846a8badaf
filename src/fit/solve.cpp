#include "fit/solve.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/huber_scale.hpp"
#include "solve/direct/direct.hpp"
#include "solve/lars/lars.hpp"
#include "solve/newton/proximal_newton.hpp"
#include "solve/path/continuation.hpp"
#include "solve/path/matrix_free.hpp"
#include "solve/stochastic/descend.hpp"
#include "solve/vouch.hpp"

namespace riata {
namespace {

void solve_other_loss(Rows& rows, const ElasticNet& penalty, const Task& task, const Options& options, Path& path) {
  path.family = options.family;
  Task scaled = task;
  if (options.family == Family::huber && options.loss.joint_scale) {
    if (task.lambdas.size() != 1) fail("{} takes one lambda", option_name("huber_joint_scale"));
    const double scale = joint_scale(rows, task.target, options.loss.huber_k, penalty, task.lambdas[0]);
    scaled.lambdas[0] *= scale;
    path.loss = options.loss;
    path.loss.threshold = options.loss.huber_k * scale;
  } else {
    path.loss = settled_loss(rows, task.target, options);
  }
  const auto loss = make_loss(path.family, path.loss);
  solve_by_proximal_newton(rows, scaled, *loss, penalty.repeated(loss->outputs()), options.solver, path);
  path.solutions[0].lambda = task.lambdas[0];
  // Cox's model predicts no mean. The other losses that left the MSE unknown need a pass for it.
  const auto lacks_mse = [](const Solution& solution) { return std::isnan(solution.training_mse); };
  if (options.family == Family::cox || std::ranges::none_of(path.solutions, lacks_mse)) return;
  const Vector mse = rows.errors(path, task.target, Metric::deviance).mse;
  for (Index k = 0; k < mse.size(); ++k) path.solutions[k].training_mse = mse[k];
}

/// The tasks' λ values are all positive, or each has the one value 0.
std::vector<Path> solve_batch(Rows& rows, const ElasticNet& penalty, std::vector<Task> tasks, const Options& options) {
  if (tasks.empty()) return {};
  Batch batch(rows, penalty, std::move(tasks));
  const SolverOptions& solver = options.solver;
  const bool direct = solver.method == Solver::automatic && !penalty.bounded();
  if (options.family != Family::gaussian) {
    for (const auto& [task, path] : std::views::zip(batch.tasks, batch.paths)) {
      solve_other_loss(rows, penalty, task, options, path);
    }
  } else if (direct && penalty.size() > cost::largest_gram_side(rows) &&
             (batch.tasks[0].lambdas[0] == 0 || penalty.l1_ratio() == 0)) {
    for (const auto& [task, path] : std::views::zip(batch.tasks, batch.paths)) {
      solve_matrix_free(rows, task, penalty, solver, path);
    }
    batch.vouch(rows, solver);
  } else if (direct && batch.tasks[0].lambdas[0] == 0) {
    solve_least_squares(rows, solver, batch);
  } else if (direct && penalty.l1_ratio() == 0) {
    solve_ridge(rows, solver, batch);
  } else {
    const auto method = solver.method == Solver::lars ? solve_by_lars : solve_by_continuation;
    for_each_fit(rows, std::ssize(batch.tasks),
                 [&](Index t) { method(rows, batch.tasks[t], penalty, solver, batch.paths[t]); });
    batch.vouch(rows, solver);
  }
  return std::move(batch.paths);
}

/// Puts the fit at λ = 0 among the others, wherever the task has that value.
Path interleave(const Task& task, Path ols, Path penalised) {
  const Solution at_zero = std::move(ols.solutions[0]);
  ols.solutions = std::move(penalised.solutions);
  if (!ols.solutions.empty()) ols.method = std::move(penalised.method);
  for (Index k = 0; k < std::ssize(task.lambdas); ++k) {
    if (task.lambdas[k] == 0) ols.solutions.insert(ols.solutions.begin() + k, at_zero);
  }
  return ols;
}

/// Tasks that have the same mix.
std::vector<Path> solve_alike(Rows& rows, std::span<const Task> tasks, const Options& options) {
  const ElasticNet penalty(rows, options, tasks[0].l1_ratio);
  std::vector<Task> positive;
  std::vector<Task> zero;
  for (Task task : tasks) {
    if (std::erase(task.lambdas, 0.0) > 0) zero.push_back({task.target, task.l1_ratio, {0}});
    if (!task.lambdas.empty()) positive.push_back(std::move(task));
  }
  std::vector<Path> penalised = solve_batch(rows, penalty, std::move(positive), options);
  if (zero.empty()) return penalised;
  // With bounds, a reference level would change what they mean.
  const ElasticNet referenced = penalty.bounded() ? penalty : penalty.with_reference_levels(rows);
  std::vector<Path> unpenalised = solve_batch(rows, referenced, std::move(zero), options);

  std::vector<Path> paths;
  auto next_penalised = penalised.begin();
  auto next_unpenalised = unpenalised.begin();
  for (const Task& task : tasks) {
    const Index zeros = std::ranges::count(task.lambdas, 0.0);
    Path path = zeros < std::ssize(task.lambdas) ? std::move(*next_penalised++) : Path();
    paths.push_back(zeros > 0 ? interleave(task, std::move(*next_unpenalised++), std::move(path)) : std::move(path));
  }
  return paths;
}

}  // namespace

LossOptions settled_loss(Rows& rows, Index target, const Options& options) {
  LossOptions loss = options.loss;
  if (options.family == Family::huber && !loss.threshold)
    loss.threshold = loss.huber_k * robust_scale(rows, target, loss.huber_k);
  return loss;
}

void prepare(Rows& rows, const Options& options, Index fits) {
  if (rows.has_gram() || cost::prefers_gram(rows.shape(), rows.terms().count, options, fits)) rows.gram();
}

std::vector<Path> solve(Rows& rows, std::span<const Task> tasks, const Options& options) {
  std::vector<Path> paths;
  if (is_descent(options.solver.method)) {
    for (const Task& task : tasks) {
      Options settled = options;
      settled.loss = settled_loss(rows, task.target, options);
      paths.push_back(descend(rows, task, settled));
      if (options.family != Family::gaussian) continue;
      vouch(rows, task.target, ElasticNet(rows, options, task.l1_ratio), options.solver, Remedy::none, paths.back());
    }
    return paths;
  }
  prepare(rows, options, std::ssize(tasks));
  if (options.family == Family::gaussian && !rows.has_gram() &&
      cost::expects_most_terms(rows, tasks[0].target, options, tasks[0].l1_ratio, std::ranges::min(tasks[0].lambdas)))
    rows.gram();
  for (auto first = tasks.begin(); first != tasks.end();) {
    const auto last =
        std::find_if(first, tasks.end(), [&](const Task& task) { return task.l1_ratio != first->l1_ratio; });
    for (Path& path : solve_alike(rows, {first, last}, options)) paths.push_back(std::move(path));
    first = last;
  }
  for (Path& path : paths) path.passes = rows.passes();
  return paths;
}

}  // namespace riata
