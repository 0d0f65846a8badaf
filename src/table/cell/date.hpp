#pragma once

// Dates and times. Each is a number of days since 1970-01-01 UTC, however it was written or stored.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "table/cell/cell.hpp"

namespace riata {

/// Every time becomes days here, so that one instant gives one double in any unit and any zone.
constexpr double in_days(std::int64_t seconds, double fraction) {
  constexpr double seconds_per_day = 86'400;
  return (static_cast<double>(seconds) + fraction) / seconds_per_day;
}

/// The same for a count of ticks, such as microseconds.
constexpr double ticks_in_days(std::int64_t ticks, std::int64_t per_second) {
  const std::int64_t borrowed = ticks % per_second < 0 ? 1 : 0;
  const std::int64_t rest = ticks % per_second + borrowed * per_second;
  return in_days(ticks / per_second - borrowed, static_cast<double>(rest) / static_cast<double>(per_second));
}

/// With an order, every date that suits it has the shape `date`, and a year of two digits is from 1969 to 2068.
/// Without one, `likely` reads such years, and may put the month first between points.
std::optional<Cell> read_date(std::string_view text, DateOrder order = DateOrder::automatic,
                              DateOrder likely = DateOrder::automatic);

/// ISO 8601, to the millisecond, and without the time of day at midnight.
std::string format_date(double days);

/// From 1 to 12 for the English name of a month, in full or cut to three letters or more.
std::optional<int> month_named(std::string_view word);
/// The same for a day of the week, from 0 for Sunday.
std::optional<int> weekday_named(std::string_view word);

/// The zone of two sets of times together. There is none if only one of them has an offset, which the other may lack.
std::optional<Zone> joined(Zone one, Zone other);

}  // namespace riata
