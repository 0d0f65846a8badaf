#pragma once

#include "linalg/types.hpp"

namespace riata {

/// What an exact, unbounded and unpenalised fit knows of its own uncertainty. A Model keeps it for its intervals.
struct CovarianceFactor {
  /// The factor grows with the square of the terms. At this many it takes about 10 MB of a model file.
  static constexpr Index most_terms = 1000;

  Index rows = 0;     ///< Of positive weight.
  double weight = 0;  ///< W
  double mse = 0;     ///< Weighted, with divisor W.
  Indices basis;      ///< This and the rest are those of `LeastSquares`.
  Indices dependent;
  Matrix lower;
  Matrix combination;
  /// Of every term. Empty where these are the model's fills, and not means by working weights or over fewer rows.
  Vector centre;
  /// Empty, or those of the fit to the complete rows and then its intercept, where the model's own fill cells.
  Vector coefficients;
};

}  // namespace riata
