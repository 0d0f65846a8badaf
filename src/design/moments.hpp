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
///
/// A term's missing cells hold the mean of its observed ones, which makes it orthogonal to their indicator. Moving
/// them to any other value then only adds to its squares, so neither a merge nor `refill` can cancel.
struct Moments {
  /// The columns of a term that may have missing cells, and of their 0/1 indicator.
  struct Incomplete {
    Index term = 0;
    Index indicator = 0;
  };

  Index rows = 0;
  double weight = 0;
  Vector mean;
  Vector mean_error;  ///< What rounding took from `mean`. Merging needs it when a mean dwarfs its spread.
  Matrix scatter;     ///< Σ w (z − mean)(z − mean)ᵀ, both triangles.
  std::vector<Incomplete> incomplete;  ///< The indicators lie together, between the terms and the targets.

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

  /// Moves the missing cells of a design with `terms` from the values that they were summed with to the means.
  /// False if that cancelled, as it does for a value far outside a column's spread.
  bool fill_with_means(const Terms& terms, const Vector& summed_with);
};

/// Those of the terms and targets alone, with missing cells at the means.
Moments without_indicators(Moments moments);

/// The same with missing cells at `fill`, which has a value for every term.
Moments refill(Moments moments, const ConstVectorRef& fill);

}  // namespace riata
