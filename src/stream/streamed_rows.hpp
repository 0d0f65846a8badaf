#pragma once

#include "rows/rows.hpp"
#include "stream/passes.hpp"

namespace riata {

/// Some parts of a digest's rows. They answer from their moments if they have them, and else by passes, which must
/// outlive them.
std::unique_ptr<Rows> rows_of(SharedPasses& passes, const Parts& parts, bool intercept);

}  // namespace riata
