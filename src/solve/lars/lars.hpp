#pragma once

#include "solve/task.hpp"

namespace riata {

/// A solution for each knot of the piecewise-linear path.
Path lars_knots(Rows& rows, Index target, const ElasticNet& penalty, const LarsOptions& lars, double tolerance);

/// The task's solutions, read off such paths.
void solve_by_lars(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options, Path& path);

}  // namespace riata
