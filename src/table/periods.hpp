#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace riata {

/// Gives, for the ordinal that pandas stores of a Period, the days from 1970-01-01 to its start.
using PeriodStart = std::function<double(std::int64_t ordinal)>;

/// For a frequency as pandas names it: M, Q-DEC, W-SUN, 15min. Null for an unknown one.
PeriodStart period_start(std::string_view frequency);

}  // namespace riata
