#pragma once

#include "riata/summary.hpp"

namespace riata {

/// Adds `converged` and `status` and, for people, why some fits have not converged.
void add_convergence(Summary::Section& section, const Convergence& convergence);

}  // namespace riata
