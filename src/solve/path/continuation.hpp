#pragma once

#include "solve/task.hpp"

namespace riata {

/// A λ on the way down a path.
struct Stop {
  double lambda = 0;
  std::optional<Index> position;  ///< In the task's list.

  /// It was not asked for, and only eases the way to the next.
  [[nodiscard]] bool is_waypoint() const { return !position; }
};

/// The task's λ values in falling order, with waypoints inside long jumps.
std::vector<Stop> plan_stops(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options);

/// The user's start, or zeros, moved within the bounds.
Vector starting_point(const ElasticNet& penalty, const SolverOptions& options);

/// The least λ at which no penalised term would leave its origin, given the gradient there. It may be 0.
double entry_lambda(const ElasticNet& penalty, const ConstVectorRef& gradient);

/// Warm-started solves down the path: on the Gram matrix of all terms if the rows hold it, and else on a working set.
void solve_by_continuation(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options,
                           Path& path);

/// Warm-started solves on a working set of terms, checked in batches against all the others.
void solve_on_working_set(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options,
                          Path& path);

}  // namespace riata
