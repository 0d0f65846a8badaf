#pragma once

#include <functional>

#include "rows/memory_rows.hpp"

namespace riata {

/// What some rows add to a fit's estimating equations. Row i's score is its factor times its direction.
struct Scores {
  Matrix directions;  ///< A column for each row.
  Vector factors;
  Vector leverage;  ///< Exactly 1 where it is within rounding of that. NaN for Cox.
};

/// A fit's estimating equations, in coordinates in which its information is the identity. The classical covariance of
/// the coordinates is then σ²I, and the robust one is the sum of the scores' outer products.
struct Equations {
  /// A, which turns coordinates into coefficients: for each output, those of the terms and then the intercept.
  Matrix to_coefficients;
  /// At some ascending positions in the sample. Any thread may call it.
  std::function<Scores(IndexSpan positions)> at;
  Index rows = 0;

  [[nodiscard]] Index width() const { return to_coefficients.cols(); }
  /// How many tasks a pass is cut into. Each has a run of rows, so sums kept by task add up the same way every time.
  [[nodiscard]] Index tasks() const;
  void for_each_block(const std::function<void(Index task, Index first, const Scores&)>& visit) const;
};

/// The same values, with those that are within `rounding` of 1 at 1.
Vector snap_leverage(const Vector& leverage, double rounding);

/// The inverse of an information matrix that is no multiple of a Gram matrix, as with Cox's or several outputs.
/// The parameters are, for each output, the coefficients of some centred terms and then the level.
struct Information {
  /// `free` lists the parameters that were estimated, and `information` and `ridge` cover only those. `scales` has
  /// √W times the deviation of every parameter's term.
  Information(const Matrix& information, const Vector& ridge, const Indices& free, const Vector& scales);

  Matrix whitening;       ///< T, with a row for every parameter. TTᵀ is the inverse, where there is one.
  Indices uninformed;     ///< Free parameters with a part in a direction along which the loss is flat.
  double parameters = 0;  ///< The rank, less what the ridge takes.
};

/// Of a loss that is a sum over rows, with the rows' own weights: minus its gradient, and its `Curvature`.
struct RowDerivatives {
  Matrix scores;
  Matrix diagonal;
  Matrix coupling;
};

/// The view must outlive them.
Equations equations_of(MemoryRows& view, const Indices& terms, const Information& information, RowDerivatives rows);

}  // namespace riata
