#pragma once

#include "base/run.hpp"
#include "linalg/types.hpp"

namespace riata {

/// Preconditioned conjugate gradients for Hx = b, from x = 0 (Hestenes and Stiefel, 1952). `residual` comes in as b
/// and leaves as b − Hx.
///
/// precondition(r) gives M⁻¹r. times(p, mp) gives Hp, and is told Mp. done(x, r, step) may end it before each step.
template <class Precondition, class Times, class Done>
Vector conjugate_gradient(Vector& residual, const Precondition& precondition, const Times& times, const Done& done) {
  Vector x = Vector::Zero(residual.size());
  Vector p = x;
  Vector mp = x;
  Vector z;
  double previous = infinity;
  for (Index step = 0; !done(x, residual, step); ++step) {
    checkpoint();
    z = precondition(residual);
    const double rz = residual.dot(z);
    p = z + rz / previous * p;
    mp = residual + rz / previous * mp;
    const Vector hp = times(p, mp);
    // Along a direction without curvature, the longest step that rounding allows leaves the rest to a line search.
    constexpr double least_curvature = 1e-13;
    const double flat = least_curvature * p.dot(mp);
    const double curvature = p.dot(hp);
    if (!(rz > 0 && flat > 0)) break;
    const double length = rz / std::max(curvature, flat);
    x += length * p;
    residual -= length * hp;
    if (curvature <= flat) break;
    previous = rz;
  }
  return x;
}

}  // namespace riata
