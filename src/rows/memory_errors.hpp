#pragma once

#include "rows/rows.hpp"

namespace riata {

/// The path as a Model would predict by it: a level that its rows lacked gets its column's average effect.
Path with_unseen_levels(Path path, const Terms& terms);

/// Those of some solutions, about this centre of the terms.
Rows::Predictors predictors_of(std::span<const Solution> solutions, const Vector& centre);

}  // namespace riata
