#include "solve/direct.hpp"

namespace riata {

Batch::Batch(Source& source, const Penalty& shared, std::vector<Task> given)
    : penalty(shared), tasks(std::move(given)) {
  paths.reserve(tasks.size());
  for (const Task& task : tasks) {
    paths.push_back(empty_path(source, task.target, task.l1_ratio));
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

}  // namespace riata
