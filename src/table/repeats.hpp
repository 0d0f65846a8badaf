#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "table/observations.hpp"

namespace riata {

/// The rows with the least hashes. It holds every copy of a row or none, so it shows repeats however far apart, and it
/// is the same however the rows are cut into batches.
struct Repeats {
  struct Entry {
    /// Of a few of the measurements, of all of them, of the labels (text, and columns named as keys), of the target.
    std::array<std::uint64_t, 4> hashes{};
    Index copies = 1;
  };

  std::vector<Entry> entries;  ///< Ascending, and all different.

  static Repeats of(const Observations& rows);
  void add(const Entry& entry);
  void merge(const Repeats& other);

  /// The share of the rows that are copies of another. It is 0 where chance would explain them: where the predictors
  /// take few values, so that rows also agree in those and differ in the target.
  /// Where a label is an identifier, which may differ between copies, the labels must be left aside.
  [[nodiscard]] double share(bool with_labels) const;
};

}  // namespace riata
