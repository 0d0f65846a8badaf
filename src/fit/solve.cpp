#include "fit/solve.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "solve/direct/direct.hpp"
#include "solve/direct/precision.hpp"
#include "solve/lars/lars.hpp"
#include "solve/path/continuation.hpp"
#include "solve/stochastic/descend.hpp"

namespace riata {
namespace {

/// The tasks' λ values are all positive, or each has the one value 0.
std::vector<Path> solve_batch(Rows& rows, const ElasticNet& penalty, std::vector<Task> tasks,
                              const SolverOptions& solver) {
  if (tasks.empty()) return {};
  Batch batch(rows, penalty, std::move(tasks));
  const bool direct = solver.method == Solver::automatic && !penalty.bounded();
  if (direct && batch.tasks[0].lambdas[0] == 0) {
    solve_least_squares(rows, solver, batch);
  } else if (direct && penalty.l1_ratio() == 0) {
    solve_ridge(rows, solver, batch);
  } else {
    const auto method = solver.method == Solver::lars ? solve_by_lars
                        : rows.has_gram()             ? solve_on_gram
                                                      : solve_on_working_set;
    for_each_fit(rows, std::ssize(batch.tasks),
                 [&](Index t) { method(rows, batch.tasks[t], penalty, solver, batch.paths[t]); });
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
  std::vector<Path> penalised = solve_batch(rows, penalty, std::move(positive), options.solver);
  if (zero.empty()) return penalised;
  // With bounds, a reference level would change what they mean.
  const ElasticNet referenced = penalty.bounded() ? penalty : penalty.with_reference_levels(rows);
  std::vector<Path> unpenalised = solve_batch(rows, referenced, std::move(zero), options.solver);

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

/// Noise alone would bring most terms of tall data into the model, so a working set would only delay their Gram matrix.
bool expects_most_terms(Rows& rows, const Task& task, const Options& options) {
  const Rows::Shape& shape = rows.shape();
  const Index p = rows.terms().count;
  const auto n = static_cast<double>(shape.rows);
  if (p > std::min(shape.rows / 2, most_gram_terms) || shape.stored < n * static_cast<double>(p) / 2) return false;
  const Rows::Statistics& statistics = rows.statistics();
  const ElasticNet penalty(rows, options, task.l1_ratio);
  const double noise = std::sqrt(statistics.y_squares[task.target] / n) / 4;
  const auto thresholds = std::ranges::min(task.lambdas) * penalty.l1().array();
  return 2 * (thresholds < noise * statistics.curvature.array().sqrt()).count() > p;
}

}  // namespace

bool prefers_gram(const Rows::Shape& shape, Index terms, const Options& options, Index fits) {
  if (terms > most_gram_terms || is_descent(options.solver.method)) return false;
  constexpr double always = 128;
  const auto p = static_cast<double>(terms);
  const auto n = static_cast<double>(shape.rows);
  if (p <= always) return true;
  if (p > n) return false;
  const std::vector<double>& given = options.grid.lambdas;
  const bool ols = std::ranges::count(given, 0.0) > 0;
  const bool direct = ols || options.penalty.l1_ratio == 0;
  const bool sparse = shape.stored < n * p / 2;
  const bool one_lambda = given.size() == 1 || options.grid.per_target;
  const bool iterates_first = direct && one_lambda && p * p > shape.stored && (!ols || terms > Precision::most_terms);
  if (sparse && iterates_first) return false;
  if (direct) return !sparse || p <= 2000 || p * p * p / 6 <= 20'000 * shape.stored;
  // A pass costs as much as some 12 multiply-adds a cell, a working set takes 6 to 12 passes and its own Gram matrix,
  // and a long path on tall data ends with most terms in that set anyway.
  const bool long_path = given.empty() || given.size() >= 10 || options.solver.method == Solver::lars;
  if (sparse) return p <= 700 || p * p <= (long_path || fits > 1 ? 8 : 1) * shape.stored;
  return p <= (long_path ? 4000 : 400) * static_cast<double>(fits);
}

void prepare(Rows& rows, const Options& options, Index fits) {
  if (rows.has_gram() || prefers_gram(rows.shape(), rows.terms().count, options, fits)) rows.gram();
}

std::vector<Path> solve(Rows& rows, std::span<const Task> tasks, const Options& options) {
  std::vector<Path> paths;
  if (is_descent(options.solver.method)) {
    for (const Task& task : tasks) paths.push_back(descend(rows, task, options));
    return paths;
  }
  prepare(rows, options, std::ssize(tasks));
  if (!rows.has_gram() && expects_most_terms(rows, tasks[0], options)) rows.gram();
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
