#pragma once

#include "stream/digest.hpp"

namespace riata {

/// A triangular factor of each part's rows, from one further pass. Every fold's QR factorisation and held-out errors
/// are algebra on them, as on moments but with twice the digits.
class PartFactors {
 public:
  /// The digest has sums, and blocks to ask.
  explicit PartFactors(const Digest::Contents& digest);

  /// A with AᵀA = Σ w z zᵀ over the parts, where z is [x y] less `centre`, then a 1. Missing cells hold `fill`.
  [[nodiscard]] Matrix root(const Parts& parts, const Vector& fill, const Vector& centre) const;

 private:
  Terms terms_;
  Vector centre_;                ///< Of the factors' columns: the terms, their indicators, the target, and a 1.
  std::vector<Matrix> factors_;  ///< Without rows for a part that has none.
};

}  // namespace riata
