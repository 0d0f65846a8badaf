#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace riata {

/// The least hashes of a column's values. The sample holds a value every time that it comes or never, so it shows
/// repeats however far apart, and it is the same however the rows are cut into batches.
struct ValueSample {
  std::vector<std::uint64_t> hashes;  ///< Ascending, and all different.

  static ValueSample of(std::span<const std::uint64_t> all);

  /// Returns whether the two had a value in common.
  bool merge(const ValueSample& other);
  /// How many different values there are: exact while the sample holds them all, and within about 1% beyond.
  [[nodiscard]] double different_values() const;
};

}  // namespace riata
