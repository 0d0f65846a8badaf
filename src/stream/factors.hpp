#pragma once

#include "stream/digest.hpp"

namespace riata {

/// A triangular factor of each part's rows, from one further pass. Every fold's QR factorisation and held-out errors
/// are algebra on them, as on moments but with twice the digits.
///
/// Each part is centred and filled by its own means. Its columns are then orthogonal to the ones and the indicators,
/// so moving to a fold's means cannot cancel, however extreme the values in the other parts.
class PartFactors {
 public:
  /// The digest has sums, and rows to read.
  explicit PartFactors(const Digest::Contents& digest);

  /// R with RᵀR = Σ w z zᵀ over the parts, where z is [x y] less `centre`, then a 1. Missing cells hold `fill`.
  [[nodiscard]] Matrix root(const Parts& parts, const Vector& fill, const Vector& centre) const;

 private:
  [[nodiscard]] Matrix moved(int part, const Vector& fill, const Vector& centre) const;

  Terms terms_;
  Matrix centres_;  ///< A column for each part, of its factor's columns: the terms, their indicators, the target, a 1.
  std::vector<Matrix> factors_;  ///< Without rows for a part that has none.
};

}  // namespace riata
