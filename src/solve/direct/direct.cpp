#include "solve/direct/direct.hpp"

#include "solve/path/continuation.hpp"
#include "solve/vouch.hpp"

namespace riata {

Batch::Batch(Rows& rows, const ElasticNet& shared, std::vector<Task> given) : penalty(shared), tasks(std::move(given)) {
  paths.reserve(tasks.size());
  for (const Task& task : tasks) {
    paths.push_back(empty_path(rows, task.target, task.l1_ratio));
    paths.back().solutions.resize(task.lambdas.size());
  }
}

Indices Batch::targets() const {
  Indices found;
  for (const Task& task : tasks) found.push_back(task.target);
  return found;
}

std::vector<Shift> Batch::shifts() const {
  std::vector<Shift> found;
  for (Index t = 0; t < std::ssize(tasks); ++t) {
    for (const double lambda : tasks[t].lambdas) found.push_back({t, lambda});
  }
  return found;
}

std::vector<Solution*> Batch::solutions() {
  std::vector<Solution*> found;
  for (Path& path : paths) {
    for (Solution& solution : path.solutions) found.push_back(&solution);
  }
  return found;
}

void Batch::vouch(Rows& rows, const SolverOptions& options) {
  for (std::size_t t = 0; t < tasks.size(); ++t)
    riata::vouch(rows, tasks[t].target, penalty, options, Remedy::refit, paths[t]);
}

void finish_by_iteration(Rows& rows, SolverOptions options, const ElasticNet& penalty, Index target,
                         Solution& solution) {
  options.start = solution.dense(penalty.size());
  Path again{.solutions = {Solution()}};
  solve_by_continuation(rows, {target, 0, {solution.lambda}}, penalty, options, again);
  solution = std::move(again.solutions[0]);
}

}  // namespace riata
