#pragma once

#include "riata/matrix.hpp"

namespace riata::simd {

struct Bounds {
  double least;     ///< +∞ if every value is NaN,
  double greatest;  ///< and this −∞.
  Index nans;
};

Bounds bounds(const double* x, Index n);

}  // namespace riata::simd
