#pragma once

#include "flags.hpp"
#include "riata/options.hpp"

namespace riata::cli {

void add_descent_flags(Flags& flags, DescentOptions& descent);

/// Throws `UsageError` for a flag that was given and that the solver would not use.
void check_descent_flags(const Flags& flags, const Options& options);

}  // namespace riata::cli
