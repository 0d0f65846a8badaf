#pragma once

#include "design/terms.hpp"
#include "linalg/types.hpp"

namespace riata {

/// What each column of [X y] does on its own and against the targets.
struct Marginals {
  Index rows = 0;
  double weight = 0;
  Vector mean;
  Vector squares;     ///< Σ w (z_j − mean_j)²
  Matrix products;    ///< Σ w (x_j − mean_j)(y_t − mean_t), a row per column of X and a column per target.
  Vector mean_error;  ///< What rounding took from `mean`, or empty.
};

/// The weighted means and centred cross-products of [X y]. Those of disjoint rows merge.
struct Moments {
  Index rows = 0;
  double weight = 0;
  Vector mean;
  Vector mean_error;  ///< What rounding took from `mean`. Merging needs it when a mean dwarfs its spread.
  Matrix scatter;     ///< Σ w (z − mean)(z − mean)ᵀ, both triangles.

  Moments() = default;
  /// Of no rows yet.
  explicit Moments(Index columns);

  /// From the lower triangle of Σ w u uᵀ, where u is z − shift followed by a 1. The shift must be near the mean.
  static Moments from_shifted(Index rows, const Vector& shift, const ConstMatrixRef& sums);
  /// The same without the 1, whose row is `totals`.
  static Moments from_shifted(Index rows, const Vector& shift, Matrix sums, const Vector& totals);

  [[nodiscard]] Index columns() const { return mean.size(); }
  /// The pairwise update of Chan, Golub and LeVeque (1979).
  Moments& operator+=(const Moments& other);
  [[nodiscard]] Marginals marginals(Index targets) const;
};

/// A value for each column of a design with `terms`: the placeholder of an incomplete term, else 0.
Vector placeholders(const Terms& terms);

/// Each term's mean over its observed cells, from the means of a design that was filled with the placeholders.
Vector observed_means(const Vector& mean, const Terms& terms);

/// Turns moments taken with the placeholders into those of the terms and targets alone, with missing cells at `fill`.
Moments refill(const Moments& moments, const Terms& terms, const Vector& fill);

}  // namespace riata
