#pragma once

#include <algorithm>
#include <limits>
#include <span>

namespace riata {

/// The least and the greatest of some values. That of no values is empty.
struct Extent {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();

  /// NaN is no value.
  static Extent of(std::span<const double> values);

  void merge(const Extent& other) { *this = {std::min(least, other.least), std::max(greatest, other.greatest)}; }
  [[nodiscard]] bool empty() const { return least > greatest; }
  [[nodiscard]] double width() const { return greatest - least; }
  /// How far outside a value lies. It is not positive inside.
  [[nodiscard]] double excess(double value) const { return value < least ? least - value : value - greatest; }
  [[nodiscard]] bool holds(const Extent& other) const { return least <= other.least && other.greatest <= greatest; }
};

}  // namespace riata
