#pragma once

#include "solve/task.hpp"

namespace riata {

/// For each target, a solution for each knot of the piecewise-linear path.
std::vector<Path> lars_knots(Rows& rows, const ElasticNet& penalty, const LarsOptions& lars, double tolerance);

/// The task's solutions, read off such paths.
void solve_by_lars(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options, Path& path);

}  // namespace riata
