#pragma once

#include "solve/task.hpp"

namespace riata {

/// A λ on the way down a path.
struct Stop {
  double lambda = 0;
  Index position = -1;  ///< In the task's list, or −1 for a waypoint that only eases the way to the next.
};

/// The task's λ values in falling order, with waypoints inside long jumps.
std::vector<Stop> plan_stops(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options);

/// The user's start, or zeros, moved within the bounds.
Vector starting_point(const ElasticNet& penalty, const SolverOptions& options);

/// The least λ at which no penalised term would leave its origin, given the correlations there. It may be 0.
double entry_lambda(const ElasticNet& penalty, const ConstVectorRef& correlations);

/// Warm-started solves on the Gram matrix of all terms, which the rows must already hold.
void solve_on_gram(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options, Path& path);

/// Warm-started solves on a working set of terms, checked in batches against all the others.
void solve_on_working_set(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options,
                          Path& path);

}  // namespace riata
