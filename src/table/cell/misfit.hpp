#pragma once

// The messages for cells that do not fit their column, each with a way out.

#include <string>
#include <string_view>

#include "table/cell/reading.hpp"

namespace riata {

/// Throws `Error` at the first cell that the reading gives no value.
void check_fit(const CellTally& tally, const std::string& column, const Reading& reading);

/// Throws `Error` at the first cell of another kind or unit than the column seems to have. There must be one.
[[noreturn]] void reject_strays(const CellTally& tally, const std::string& column, const Reading& likeliest);

}  // namespace riata
