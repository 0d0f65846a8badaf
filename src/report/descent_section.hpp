#pragma once

#include <string>

#include "riata/summary.hpp"

namespace riata {

/// The name of its enumerator, by which programs know it.
std::string stop_name(StopReason stop);

/// The epochs, why they ended, and the last rate. JSON also gets the losses of every epoch.
Summary::Section descent_section(const DescentHistory& history);

}  // namespace riata
