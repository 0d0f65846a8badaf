#pragma once

#include "riata/summary.hpp"

namespace riata {

/// The epochs and the last rate. JSON also gets the losses of every epoch.
Summary::Section descent_section(const DescentHistory& history);

}  // namespace riata
