#pragma once

#include "solve/solve.hpp"

namespace riata {

/// A solution for each knot of the piecewise-linear path.
Path lars_knots(Source& source, Index target, const Penalty& penalty, const LarsOptions& lars, double tolerance);

/// The task's solutions, read off such paths.
void solve_by_lars(Source& source, const Task& task, const Penalty& penalty, const SolverOptions& options, Path& path);

}  // namespace riata
