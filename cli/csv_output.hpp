#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace riata::cli {

std::string csv_header(std::span<const std::string> names);

/// A CSV line for each row, with the fewest digits that read back as the same numbers. NaN is an empty cell.
/// The columns of text, if any, come first. There is at least one column of either sort.
void write_rows(std::span<const std::span<const double>> columns, const Write& write,
                std::span<const std::vector<std::string>> texts = {});

}  // namespace riata::cli
