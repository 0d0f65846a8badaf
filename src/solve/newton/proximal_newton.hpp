#pragma once

#include "loss/loss.hpp"
#include "solve/task.hpp"

namespace riata {

/// Any loss with any penalty, at each λ of a task from the largest down (Lee, Sun and Saunders, 2014). Each step
/// minimises the loss's quadratic model plus the penalty on a working set of blocks, and searches along the way there.
void solve_by_proximal_newton(Rows& rows, const Task& task, const Loss& loss, const Penalty& penalty,
                              const SolverOptions& options, Path& path);

/// The loss and its gradient at a solution.
Rows::Evaluation evaluate_solution(Rows& rows, Index target, const Loss& loss, const Solution& solution);

/// Sets the certificates and the null deviance of a path that another method found. It moves no coefficient.
void certify_path(Rows& rows, Index target, const Loss& loss, const Penalty& penalty, const SolverOptions& options,
                  Path& path);

}  // namespace riata
