#pragma once

#include "rows/rows.hpp"
#include "stream/digest.hpp"

namespace riata {

/// Some parts of a digest's rows. It answers from their moments if it has them, and else by passes over the blocks.
/// The digest must outlive it.
std::unique_ptr<Rows> make_source(const Digest::Contents& digest, const Parts& parts, bool intercept);

}  // namespace riata
