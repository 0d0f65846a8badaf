#pragma once

#include "riata/matrix.hpp"

namespace riata::simd {

struct Bounds {
  double least;     ///< +∞ if every value is NaN,
  double greatest;  ///< and this −∞.
  Index nans;
};

Bounds bounds(const double* x, Index n);

struct Tail {
  Index ties;   ///< Values that equal `least`.
  double next;  ///< The least that is above `last`, or +∞.
};

/// Of the values times `sign`.
Tail lower_tail(const double* x, Index n, double sign, double least, double last);

}  // namespace riata::simd
