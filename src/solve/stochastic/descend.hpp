#pragma once

#include "rows/memory_rows.hpp"
#include "solve/task.hpp"

namespace riata {

/// Solves by the gradient descent that `options.solver.method` names, from the largest λ to the smallest.
Path descend(MemoryRows& rows, const Task& task, const Options& options);

/// Throws `Error` for the first option that is out of range.
void validate(const DescentOptions& options);

}  // namespace riata
