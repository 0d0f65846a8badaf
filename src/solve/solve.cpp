#include "solve/solve.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"
#include "data/view.hpp"
#include "descent/descend.hpp"
#include "solve/continuation.hpp"
#include "solve/direct.hpp"
#include "solve/lars.hpp"

namespace riata {
namespace {

/// Calls body(0) ... body(count − 1): in parallel where they only read the source's Gram matrix.
void for_each_fit(const Source& source, Index count, const std::function<void(Index)>& body) {
  if (source.has_gram()) return parallel_for(count, body);
  for (Index k = 0; k < count; ++k) body(k);
}

/// The batch's λ values are all positive, or the one value 0.
void solve_batch(Source& source, const Options& options, Batch& batch) {
  const Penalty& penalty = batch.penalty;
  const SolverOptions& solver = options.solver;
  if (solver.method == Solver::automatic && !penalty.bounded()) {
    if (batch.lambdas[0] == 0) return solve_least_squares(source, solver, batch);
    if (penalty.l1_ratio() == 0) return solve_ridge(source, solver, batch);
  }
  const auto method = solver.method == Solver::lars ? solve_by_lars
                      : source.has_gram()           ? solve_on_gram
                                                    : solve_on_working_set;
  for_each_fit(source, std::ssize(batch.targets), [&](Index t) {
    method(source, {batch.targets[t], penalty.l1_ratio(), batch.lambdas}, penalty, solver, batch.paths[t]);
  });
}

/// Tasks that differ only in their targets.
std::vector<Path> solve_alike(Source& source, std::span<const Task> tasks, const Options& options) {
  const Task& first = tasks.front();
  const Penalty penalty(source, options, first.l1_ratio);
  const auto run = [&](const Penalty& used, std::vector<double> lambdas) {
    Batch batch{used, {}, std::move(lambdas), {}};
    for (const Task& task : tasks) {
      batch.targets.push_back(task.target);
      batch.paths.push_back(empty_path(source, task.target, task.l1_ratio));
      batch.paths.back().solutions.resize(batch.lambdas.size());
    }
    if (!batch.lambdas.empty()) solve_batch(source, options, batch);
    return std::move(batch.paths);
  };
  std::vector<double> positive;
  std::ranges::copy_if(first.lambdas, std::back_inserter(positive), [](double lambda) { return lambda > 0; });
  std::vector<Path> paths = run(penalty, positive);
  if (positive.size() == first.lambdas.size()) return paths;

  // With bounds, a reference level would change what they mean.
  std::vector<Path> unpenalised = run(penalty.bounded() ? penalty : penalty.with_reference_levels(source), {0});
  for (std::size_t t = 0; t < paths.size(); ++t) {
    const Solution ols = std::move(unpenalised[t].solutions[0]);
    std::vector<Solution>& solutions = unpenalised[t].solutions = std::move(paths[t].solutions);
    for (Index k = 0; k < std::ssize(first.lambdas); ++k) {
      if (first.lambdas[k] == 0) solutions.insert(solutions.begin() + k, ols);
    }
    if (!positive.empty()) unpenalised[t].method = paths[t].method;
  }
  return unpenalised;
}

}  // namespace

bool is_descent(Solver method) {
  return method == Solver::gradient_descent || method == Solver::minibatch || method == Solver::sgd;
}

void check_gram_size(Index side, std::string_view what) {
  if (side <= most_gram_terms) return;
  fail("{} needs a dense {} x {} matrix, and the limit is {} a side; use fewer terms, a larger L1 penalty or descent",
       what, side, side, most_gram_terms);
}

bool prefers_gram(const Source::Shape& shape, Index terms, const Options& options, Index fits) {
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
  if (sparse && !ols && direct && given.size() == 1 && p * p > shape.stored) return false;  // Iteration is tried first.
  if (direct) return !sparse || p <= 2000 || p * p * p / 6 <= 20'000 * shape.stored;
  if (sparse) return p <= 700 || p * p <= 8 * shape.stored;
  // A pass costs as much as some 12 multiply-adds a cell, a working set takes 6 to 12 passes and its own Gram matrix,
  // and a long path on tall data ends with most terms in that set anyway.
  const bool long_path = given.empty() || given.size() >= 10 || options.solver.method == Solver::lars;
  return p <= (long_path ? 4000 : 400) * static_cast<double>(fits);
}

void prepare(Source& source, const Options& options, Index fits) {
  if (source.has_gram() || prefers_gram(source.shape(), source.terms().count, options, fits)) source.gram();
}

Path empty_path(Source& source, Index target, double l1_ratio) {
  const Source::Statistics& statistics = source.statistics();
  std::vector<double> deviations = to_std(statistics.curvature);
  for (double& deviation : deviations) deviation = std::sqrt(deviation);
  return {.l1_ratio = l1_ratio,
          .terms = source.terms().count,
          .means = to_std(statistics.mean),
          .deviations = std::move(deviations),
          .target_variance = statistics.y_squares[target]};
}

std::vector<Path> solve(Source& source, std::span<const Task> tasks, const Options& options) {
  std::vector<Path> paths;
  if (is_descent(options.solver.method)) {
    if (source.view() == nullptr) fail("descent needs the rows themselves, and only their moments were kept");
    for (const Task& task : tasks) paths.push_back(descend(*source.view(), task, options));
    return paths;
  }
  prepare(source, options, std::ssize(tasks));
  for (auto first = tasks.begin(); first != tasks.end();) {
    const auto last = std::find_if(first, tasks.end(), [&](const Task& task) {
      return task.l1_ratio != first->l1_ratio || task.lambdas != first->lambdas;
    });
    for (Path& path : solve_alike(source, {first, last}, options)) paths.push_back(std::move(path));
    first = last;
  }
  for (Path& path : paths) path.passes = source.passes();
  return paths;
}

std::vector<double> Solution::dense(Index terms) const {
  std::vector<double> values(terms);
  for (std::size_t s = 0; s < support.size(); ++s) values[support[s]] = coefficients[s];
  return values;
}

bool Path::converged() const {
  return std::ranges::all_of(solutions, [](const Solution& s) { return s.certificate.status == Status::converged; });
}

}  // namespace riata
