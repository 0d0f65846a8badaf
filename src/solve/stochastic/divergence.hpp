#pragma once

#include <cmath>
#include <string>

#include "base/error.hpp"

/// What is done when a descent diverges: an automatic rate is cut tenfold, and a rate that was given is refused.
namespace riata::descent {

/// Noise alone can double the loss of the start or of the empty model. This many times it is divergence.
inline constexpr double blown_up = 100;

inline double cut_factor(int cuts) { return std::pow(0.1, cuts); }

inline int one_more_cut(int cuts) {
  constexpr int most_cuts = 20;  // A step is then below the rounding of the coefficients.
  if (cuts == most_cuts) fail("gradient descent diverges on these data at every rate; use an exact solver");
  return cuts + 1;
}

inline std::string advice_on_cuts(int cuts) {
  return fmt::format(
      "The automatic rate diverged and was divided by {:g}; look for rows with extreme values or weights.",
      1 / cut_factor(cuts));
}

[[noreturn]] inline void reject_rate(double rate, double safe_rate) {
  fail("the learning rate {:g} diverges on these data; {:.2g} is safe, or leave the rate automatic", rate, safe_rate);
}

}  // namespace riata::descent
