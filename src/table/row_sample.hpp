#pragma once

#include <cstdint>
#include <vector>

#include "table/observations.hpp"

namespace riata {

/// A few hundred rows, in their order. A relation that is exact holds in any rows, so these are enough to find one.
/// Samples of disjoint rows merge.
struct RowSample {
  std::vector<std::uint64_t> priorities;  ///< Of each row. A merge keeps the least.
  std::vector<double> cells;              ///< Row after row: each predictor, then the target. Text is a hash.

  /// Evenly spaced rows, and those of the least and the greatest target, so that a rare class is among them.
  static RowSample of(const Observations& rows);
  void merge(const RowSample& later);

  [[nodiscard]] Index rows() const { return std::ssize(priorities); }
  [[nodiscard]] Index width() const { return rows() == 0 ? 0 : std::ssize(cells) / rows(); }
};

}  // namespace riata
