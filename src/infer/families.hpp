#pragma once

#include <string_view>

#include "riata/options.hpp"

/// What the checks need to know of a family.
namespace riata {

/// Its noise has a size that is estimated, so that its tests are t and F, and not z and χ².
inline bool has_scale(Family family) {
  return family == Family::gaussian || family == Family::huber || family == Family::gamma || family == Family::tweedie;
}

/// The target is its mean plus noise, on the scale of the terms.
inline bool is_additive(Family family) { return family == Family::gaussian || family == Family::huber; }

/// A row has one linear predictor and one residual, so that least squares at its working weights has all the checks.
inline bool is_row_wise(Family family) { return family != Family::multinomial && family != Family::cox; }

/// What exp(coefficient) is, unless the family is additive.
inline std::string_view ratio_name(Family family) {
  if (family == Family::poisson) return "rate ratio";
  if (family == Family::cox) return "hazard ratio";
  return has_scale(family) ? "mean ratio" : "odds ratio";
}

}  // namespace riata
