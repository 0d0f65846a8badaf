#pragma once

#include "solve/newton/lockstep.hpp"

namespace riata {

/// Solves at some falling λ from a point further up the path, and calls `deliver` for each in turn. Where few terms
/// are in use, a batch of λ is solved on a copy of the likely ones, and one pass over all the terms then checks it.
void solve_with_screening(const Objective& objective, std::vector<Goal> goals, Waypoint start,
                          const SolverOptions& options, const Delivery& deliver);

}  // namespace riata
