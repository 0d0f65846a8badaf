#pragma once

#include <cmath>
#include <compare>

#include "riata/matrix.hpp"

namespace riata::simd {

/// An unevaluated sum with about 32 digits, after Ogita, Rump and Oishi (2005).
struct Doubled {
  double high = 0;
  double low = 0;

  Doubled() = default;
  Doubled(double value, double rest = 0) : high(value), low(rest) {}
  explicit operator double() const { return high; }
  auto operator<=>(const Doubled&) const = default;
};

inline Doubled operator+(Doubled a, Doubled b) {
  const double sum = a.high + b.high;
  const double taken = sum - a.high;
  const double error = (a.high - (sum - taken)) + (b.high - taken) + (a.low + b.low);
  const double high = sum + error;
  return {high, error - (high - sum)};
}

inline Doubled operator-(Doubled a) { return {-a.high, -a.low}; }
inline Doubled operator-(Doubled a, Doubled b) { return a + -b; }
inline Doubled& operator+=(Doubled& a, Doubled b) { return a = a + b; }
inline Doubled& operator-=(Doubled& a, Doubled b) { return a = a - b; }

inline Doubled operator*(Doubled a, Doubled b) {
  const double product = a.high * b.high;
  const double error = std::fma(a.high, b.high, -product) + (a.low * b.high + a.high * b.low);
  const double high = product + error;
  return {high, error - (high - product)};
}

inline Doubled operator/(Doubled a, Doubled b) {
  const double first = a.high / b.high;
  return Doubled(first) + (a - b * first).high / b.high;
}

/// For a positive number.
inline Doubled sqrt(Doubled a) {
  const Doubled root = std::sqrt(a.high);
  return root + (a - root * root).high / (2 * root.high);
}

/// (high + low) += a·x
void add_scaled_doubled(double a, const double* x, double* high, double* low, Index n);

/// x·(high + low)
Doubled dot_doubled(const double* x, const double* high, const double* low, Index n);

/// a·b
Doubled dot(const Doubled* a, const Doubled* b, Index n);

}  // namespace riata::simd
