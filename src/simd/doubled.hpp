#pragma once

#include <cmath>

#include "riata/matrix.hpp"

namespace riata::simd {

/// An unevaluated sum with about 32 digits, after Ogita, Rump and Oishi (2005).
struct Doubled {
  double high = 0;
  double low = 0;
};

inline Doubled operator+(Doubled a, Doubled b) {
  const double sum = a.high + b.high;
  const double taken = sum - a.high;
  const double error = (a.high - (sum - taken)) + (b.high - taken) + (a.low + b.low);
  const double high = sum + error;
  return {high, error - (high - sum)};
}

inline Doubled operator*(Doubled a, double b) {
  const double high = a.high * b;
  return {high, std::fma(a.high, b, -high) + a.low * b};
}

/// (high + low) += a·x
void add_scaled_doubled(double a, const double* x, double* high, double* low, Index n);

/// x·(high + low)
Doubled dot_doubled(const double* x, const double* high, const double* low, Index n);

}  // namespace riata::simd
