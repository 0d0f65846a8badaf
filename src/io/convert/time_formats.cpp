#include "io/convert/time_formats.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>

#include "base/names.hpp"

namespace riata::io {
namespace {

using namespace std::chrono_literals;

constexpr double day = 864e5;

constexpr double start_of(std::chrono::year_month_day date) {
  return day * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

double milliseconds_from_1960(double stored) { return start_of(1960y / 1 / 1) + stored; }
double seconds_from_1960(double stored) { return milliseconds_from_1960(1000 * stored); }
double days_from_1960(double stored) { return milliseconds_from_1960(day * stored); }
double seconds_from_1582(double stored) { return start_of(1582y / 10 / 14) + 1000 * stored; }

/// The first day of a half, quarter, month or week. Stata's last week of a year takes the days that are left over.
template <int PerYear>
double periods_from_1960(double stored) {
  constexpr double most_years = 8000;
  const double years = std::floor(stored / PerYear);
  if (std::abs(years) > most_years) return NAN;
  const std::chrono::year year = 1960y + std::chrono::years(static_cast<int>(years));
  const auto period = static_cast<int>(stored - years * PerYear);
  return PerYear > 12 ? start_of(year / 1 / 1) + 7 * day * period : start_of(year / (1 + period * 12 / PerYear) / 1);
}

/// Whether the format, less its width and decimals, is one of the words.
bool is_among(std::string_view format, std::string_view words) {
  const std::string name = lower_case(format.substr(0, format.find_last_not_of("0123456789. ") + 1));
  return !name.empty() && words.contains(' ' + name + ' ');
}

}  // namespace

Clock stata_clock(std::string_view format) {
  format.remove_prefix(std::min(format.find_first_not_of("%-"), format.size()));
  if (format.starts_with("tc") || format.starts_with("tC")) return milliseconds_from_1960;
  if (format.starts_with("td") || format.starts_with('d')) return days_from_1960;
  if (format.starts_with("tw")) return periods_from_1960<52>;
  if (format.starts_with("tm")) return periods_from_1960<12>;
  if (format.starts_with("tq")) return periods_from_1960<4>;
  return format.starts_with("th") ? periods_from_1960<2> : nullptr;
}

Clock spss_clock(std::string_view format) {
  return is_among(format, " date adate edate jdate sdate qyr moyr wkyr datetime ymdhms ") ? seconds_from_1582 : nullptr;
}

Clock sas_clock(std::string_view format) {
  if (is_among(format, " datetime dateampm dtdate mdyampm nldatm e8601dt b8601dt is8601dt e8601dz b8601dz e8601dn "))
    return seconds_from_1960;
  // A last letter may choose the separator, as in YYMMDDS10.
  const std::size_t last = format.find_last_not_of("0123456789. ");
  const bool is_date =
      is_among(format,
               " date weekdate weekdatx worddate worddatx monyy yymon year julian nldate e8601da b8601da is8601da ") ||
      std::ranges::any_of(std::array{format, format.substr(0, last)},
                          [](std::string_view name) { return is_among(name, " yymmdd mmddyy ddmmyy yymm mmyy yyq "); });
  return is_date ? days_from_1960 : nullptr;
}

}  // namespace riata::io
