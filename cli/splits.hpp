#pragma once

#include <string>
#include <vector>

#include "riata/options.hpp"

namespace riata::cli {

/// Reads JSON of the form [{"train": [0, 1, 2], "test": [3]}, ...].
std::vector<Split> read_splits(const std::string& file);

}  // namespace riata::cli
