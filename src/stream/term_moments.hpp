#pragma once

#include "table/dataset.hpp"

namespace riata {

/// The moments of each term with the target, over the rows in which that term is observed. They take O(p) room, and
/// those of disjoint rows merge. Cells that are filled with the mean add nothing to them, so they are the marginals of
/// any fold, whatever its fill values. Each vector has the terms and then the target.
struct TermMoments {
  Index rows = 0;
  Vector weight;
  Vector mean;
  Vector mean_error;  ///< What rounding took from `mean`.
  Vector squares;
  Vector products;
  Vector y_offset;  ///< The target's mean over the term's rows, less its mean over all.

  /// NaN and infinite values are refused here.
  static TermMoments of(const Dataset::Contents& batch, const Sample& sample);

  /// The pairwise update of Chan, Golub and LeVeque (1979), term by term.
  TermMoments& operator+=(const TermMoments& other);
  [[nodiscard]] Marginals marginals() &&;
};

}  // namespace riata
