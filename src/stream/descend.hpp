#pragma once

#include <optional>

#include "stream/digest.hpp"

namespace riata {

/// Mini-batch descent over a source that is too wide for moments, in memory that grows with the terms alone.
/// All λ of a short grid descend side by side, and are scored on one part, if any is held out.
CrossValidation descend_in_batches(const ArraySource& source, const Digest::Contents& digest,
                                   std::optional<int> held_out, const Options& options);

}  // namespace riata
