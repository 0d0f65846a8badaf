#pragma once

#include "solve/task.hpp"

namespace riata {

/// Solves by the gradient descent that `options.solver.method` names, from the largest λ to the smallest.
Path descend(Rows& rows, const Task& task, const Options& options);

/// Throws `Error` for the first option that is out of range.
void validate(const DescentOptions& options);

}  // namespace riata
