#pragma once

#include "solve/task.hpp"

namespace riata {

/// Solves by products with X alone, in O(p) room for each λ: for rows that are out of reach, where a Gram matrix of the
/// terms in use would be too large. Many λ are solved side by side, and one pass serves a step of each.
void solve_matrix_free(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options,
                       Path& path);

}  // namespace riata
