#include "solve/direct/direct.hpp"

#include "base/run.hpp"
#include "solve/path/continuation.hpp"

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

bool can_factorise(Rows& rows, const ElasticNet& penalty) {
  const Rows::Shape& shape = rows.shape();
  if (rows.has_gram() || rows.view() == nullptr) return penalty.size() <= most_gram_terms;
  const auto side = static_cast<double>(std::min(shape.rows, penalty.size()));
  // Against some thousands of sparse products with X.
  constexpr double always = 2000;
  return side <= most_gram_terms && (side <= always || side * side * side / 6 <= 20'000 * shape.stored);
}

double products_per_direct_solve(const Rows& rows, Index side, Index factors) {
  constexpr Index factors_per_spectrum = 20;
  const auto size = static_cast<double>(side);
  const double direct = size * size * (20 + size / 30 * static_cast<double>(std::min(factors, factors_per_spectrum)));
  return direct / (8 * (rows.shape().stored + 8 * static_cast<double>(rows.terms().count)));
}

void finish_by_iteration(Rows& rows, SolverOptions options, const ElasticNet& penalty, Index target,
                         Solution& solution) {
  options.start = solution.dense(penalty.size());
  Path again{.solutions = {Solution()}};
  (rows.has_gram() ? solve_on_gram : solve_on_working_set)(rows, {target, 0, {solution.lambda}}, penalty, options,
                                                           again);
  solution = std::move(again.solutions[0]);
}

void for_each_column(const Matrix& matrix, const std::function<void(Index)>& body) {
  constexpr double cell_cost = 8;
  const Index tasks = std::min(matrix.cols(), task_count(cell_cost * static_cast<double>(matrix.size())));
  parallel_ranges(matrix.cols(), tasks, [&](Index, Index begin, Index end) {
    for (Index c = begin; c < end; ++c) body(c);
  });
}

}  // namespace riata
