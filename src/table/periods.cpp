#include "table/periods.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "table/cell/date.hpp"

namespace riata {
namespace {

namespace chrono = std::chrono;

constexpr int thursday = 4;  // 1970-01-01 was one.

/// Periods of this many months. The year that holds period 0 ends in 1970, with this month.
PeriodStart of_months(int months, int last_month) {
  return [=](std::int64_t ordinal) {
    // In doubles, since a missing Period holds the least integer.
    const double since = std::clamp(static_cast<double>(ordinal) * months + last_month - 12, -3e5, 3e5);
    const chrono::year_month start = chrono::year(1970) / chrono::January + chrono::months(static_cast<int>(since));
    return static_cast<double>(chrono::sys_days(start / 1).time_since_epoch().count());
  };
}

double business_day(std::int64_t ordinal) {
  const double from_monday = static_cast<double>(ordinal) + thursday - 1;
  return static_cast<double>(ordinal) + 2 * std::floor(from_monday / 5);
}

/// A length of time, by its name now and before pandas 2.2.
struct Tick {
  std::string_view name;
  std::string_view old_name;
  std::int64_t per_second = 1;
  double seconds = 1;
};

}  // namespace

PeriodStart period_start(std::string_view frequency) {
  // An ordinal counts single units, also where a period is several of them.
  while (!frequency.empty() && is_digit(frequency.front())) frequency.remove_prefix(1);
  const std::string_view unit = frequency.substr(0, frequency.find('-'));
  const std::string_view anchor = frequency.substr(std::min(unit.size() + 1, frequency.size()));
  if (unit == "Y" || unit == "A" || unit == "Q")
    return of_months(unit == "Q" ? 3 : 12, month_named(anchor).value_or(12));
  if (unit == "M") return of_months(1, 12);
  if (unit == "B") return business_day;
  if (unit == "W") {
    return [last_day = weekday_named(anchor).value_or(0)](std::int64_t ordinal) {
      return 7 * (static_cast<double>(ordinal) - 1) + last_day + 1 - thursday;
    };
  }
  static constexpr std::array ticks = {
      Tick{"D", "D", 1, 86'400}, Tick{"h", "H", 1, 3600},    Tick{"min", "T", 1, 60},       Tick{"s", "S"},
      Tick{"ms", "L", 1000},     Tick{"us", "U", 1'000'000}, Tick{"ns", "N", 1'000'000'000}};
  for (const Tick& tick : ticks) {
    if (unit != tick.name && unit != tick.old_name) continue;
    return [tick](std::int64_t ordinal) {
      return tick.seconds == 1 ? ticks_in_days(ordinal, tick.per_second)
                               : in_days(0, static_cast<double>(ordinal) * tick.seconds);
    };
  }
  return nullptr;
}

}  // namespace riata
