#pragma once

#include "riata/io.hpp"

namespace riata::cli {

/// Bytes that this process may still take: the least that the machine, its control group and `ulimit` leave.
double free_memory();

/// What all rows would take in memory, judged by the first batch. Zero for files that are plainly small.
struct Footprint {
  double bytes = 0;  ///< As they are read. A fit needs a few times as much.
  double terms = 0;

  /// Whether a fit in memory is safe.
  [[nodiscard]] bool fits() const;
  /// Throws `Error` if the rows alone are too many. `way_out` ends the message.
  void refuse_if_hopeless(std::string_view way_out) const;
};

/// Each rewinds the reader first, and leaves it after the first batch.
Footprint footprint(const DataFiles& files, TableReader& reader);
Footprint footprint(const DataFiles& files, SparseReader& reader);

}  // namespace riata::cli
