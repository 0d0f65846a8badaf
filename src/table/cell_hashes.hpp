#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <vector>

#include "base/hash.hpp"
#include "riata/table.hpp"

namespace riata {

/// The same for equal numbers, and for every NaN.
inline std::uint64_t bits_of(double value) { return std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value + 0.0); }

/// Calls take(k, bits) for the cell in each rows[k]. Equal cells have equal bits, in whatever batch.
template <class Rows, class Take>
void for_each_hash(const Column& column, const Rows& rows, const Take& take) {
  if (column.kind != Column::Kind::text) {
    for (std::size_t k = 0; k < rows.size(); ++k) take(k, bits_of(column.numbers[rows[k]]));
    return;
  }
  std::vector<std::uint64_t> of_level(column.levels.size());  // Zero until it is needed.
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const std::int32_t code = column.codes[rows[k]];
    if (code != Column::missing_code && of_level[code] == 0) of_level[code] = stable_hash(column.levels[code]);
    take(k, code == Column::missing_code ? bits_of(NAN) : of_level[code]);
  }
}

}  // namespace riata
