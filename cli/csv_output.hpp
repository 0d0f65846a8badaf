#pragma once

#include <span>

#include "base/files.hpp"

namespace riata::cli {

/// A CSV line for each row, with the fewest digits that read back as the same numbers. NaN is an empty cell.
void write_rows(std::span<const std::span<const double>> columns, const Write& write);

}  // namespace riata::cli
