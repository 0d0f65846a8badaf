#pragma once

#include <string>
#include <vector>

#include "riata/io.hpp"

namespace riata::io {

/// How many columns the model's training file, or the first file, had if it had no header. Otherwise 0.
Index headerless_width(const ReadOptions& options);

/// V1, V2 and so on. New rows that are one cell narrower than the training rows lack the target, and skip its number.
std::vector<std::string> numbered_names(Index width, const std::string& file, const ReadOptions& options,
                                        Notices& notices);

}  // namespace riata::io
