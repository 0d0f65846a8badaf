#pragma once

#include <functional>

#include "solve/newton/lane.hpp"

namespace riata {

/// A point of a path.
struct Waypoint {
  double lambda = 0;
  Point point;
};

/// Called for each goal in turn.
using Delivery = std::function<void(Reached&&)>;

/// Solves at some falling λ side by side. One pass evaluates a candidate for each, they share their Hessians, and a
/// new λ starts from those before it. `before` has at least one point from further up the path, the nearest last.
void solve_in_lockstep(const Objective& objective, std::span<const Goal> goals, std::span<const Waypoint> before,
                       const SolverOptions& options, const Delivery& deliver);

/// Marks the blocks that are in use at a point, or that have no threshold to keep them at zero.
void mark_used(const Objective& objective, const Point& point, std::vector<bool>& marked);

/// Of the blocks that are not marked and would enter at this λ, up to `most` that are furthest past their thresholds.
Indices eager_blocks(const Objective& objective, const Point& point, double lambda, const std::vector<bool>& marked,
                     Index most);

}  // namespace riata
