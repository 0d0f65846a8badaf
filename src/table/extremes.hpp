#pragma once

#include <limits>
#include <optional>
#include <span>

#include "riata/matrix.hpp"
#include "table/extent.hpp"

namespace riata {

/// A number such as −999 that stands for no value, and how many cells hold it.
struct Sentinel {
  double value = 0;
  Index cells = 0;
  Extent others;
};

/// The two ends of a column of numbers. Those of disjoint rows merge.
struct Extremes {
  /// The lower end. The upper one is the same with every sign changed.
  struct End {
    double value = std::numeric_limits<double>::infinity();
    Index cells = 0;  ///< With that value. This and `next` are taken only where the value could be a sentinel.
    double next = std::numeric_limits<double>::infinity();  ///< The nearest value that is not a code of its kind.

    void merge(const End& other);
  };

  End low;
  End high;
  Index missing = 0;

  /// One pass, unless an end could be a sentinel. NaN is a missing cell.
  static Extremes of(std::span<const double> values);

  void merge(const Extremes& other);
  [[nodiscard]] Extent extent() const { return {.least = low.value, .greatest = -high.value}; }
  /// An end that looks like a code and stands apart from the other values.
  [[nodiscard]] std::optional<Sentinel> sentinel() const;
};

}  // namespace riata
