#include "table/cell/date.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <format>
#include <utility>

namespace riata {
namespace {

namespace chrono = std::chrono;

constexpr std::size_t shortest_date = 6;  // 1/2/24
constexpr std::size_t longest_date = 64;
constexpr int first_short_year = 69;  // As in POSIX strptime.
// A year and a month without a day look like many codes, as do bare digits, so the year must be a likely one.
constexpr int first_likely_year = 1800;
constexpr int last_likely_year = 2199;

constexpr char lowered(char byte) { return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte; }

/// `prefix` or the text may be in any case.
bool begins(std::string_view text, std::string_view prefix) {
  return std::ranges::equal(text.substr(0, prefix.size()), prefix, {}, lowered, lowered);
}

std::optional<int> position_named(std::span<const std::string_view> names, std::string_view word) {
  if (word.size() < 3) return std::nullopt;
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return begins(name, word); });
  return found == names.end() ? std::nullopt : std::optional(static_cast<int>(found - names.begin()));
}

/// One part of a date or a time: up to four digits, or the name of a month.
struct Field {
  int value = 0;
  int digits = 0;  ///< 0 for a name.
};

/// What to add to a date's midnight to have the instant in UTC.
struct Time {
  chrono::seconds whole{};
  double fraction = 0;
  Zone zone = Zone::none;
};

class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  bool take(std::string_view text) {
    if (!begins(rest_, text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::optional<Field> digits(int most) {
    Field field;
    for (; field.digits < most && !rest_.empty() && is_digit(rest_.front()); rest_.remove_prefix(1)) {
      field = {.value = 10 * field.value + (rest_.front() - '0'), .digits = field.digits + 1};
    }
    return field.digits > 0 ? std::optional(field) : std::nullopt;
  }

  std::optional<Field> date_field() {
    return digits(4).or_else([&] { return take_name(month_named).transform([](int month) { return Field{month}; }); });
  }

  void skip_weekday() {
    if (take_name(weekday_named)) date_separator();
  }

  /// The byte between two fields of a date, or 0 if there is none.
  char date_separator() {
    if (take(", ") || take(". ")) return ' ';
    if (at_end() || !std::string_view("-/. ").contains(rest_.front())) return 0;
    return std::exchange(rest_, rest_.substr(1)).front();
  }

  /// All that follows a date. ISO 8601's T may be followed by an hour alone, and its compact form has no colons.
  std::optional<Time> time_of_day(bool compact) {
    if (at_end()) return Time{};
    const bool iso = take("T");
    if (!iso && !take(" ") && !take(", ") && !take(":") && !(compact && take("_"))) return std::nullopt;
    std::optional<Field> hour = digits(2);
    const bool colons = take(":");
    if (!hour || (!colons && (hour->digits < 2 || !(iso || compact)))) return std::nullopt;
    const std::optional<Field> minute = digits(2);
    const std::optional<Field> second = !colons || take(":") ? digits(2) : std::nullopt;
    const int minutes = minute.value_or(Field{}).value;
    const int seconds = second.value_or(Field{}).value;
    if ((!minute && (colons || !iso)) || (!colons && second.or_else([&] { return minute; }).value_or(*hour).digits < 2))
      return std::nullopt;
    Time time{.fraction = second ? take_fraction() : 0};
    take(" ");
    if (const bool afternoon = take("PM"); afternoon || take("AM")) {
      if (hour->value > 12) return std::nullopt;
      hour->value = static_cast<int>(chrono::make24(chrono::hours(hour->value), afternoon).count());
      take(" ");
    }
    time.whole = chrono::hours(hour->value) + chrono::minutes(minutes) + chrono::seconds(seconds);
    const bool possible = hour->value <= 24 && minutes < 60 && seconds <= 60;
    return possible && take_zone(time) && at_end() ? std::optional(time) : std::nullopt;
  }

 private:
  std::optional<int> take_name(std::optional<int> (*named)(std::string_view)) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    const std::optional<int> found = named(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  /// Of a second. Digits past the nanosecond are far below what a number of days holds.
  double take_fraction() {
    constexpr int nanosecond_digits = 9;
    if (!take(".") && !take(",")) return 0;
    const Field part = digits(nanosecond_digits).value_or(Field{});
    while (digits(1)) continue;
    return part.value / std::pow(10, part.digits);
  }

  bool take_zone(Time& time) {
    if (take("Z") || take("UTC") || take("GMT")) time.zone = Zone::utc;
    const bool west = take("-");
    if (!west && !take("+")) return true;
    const std::optional<Field> hours = digits(2);
    if (!hours) return false;
    take(":");
    const chrono::minutes offset(60 * hours->value + digits(2).value_or(Field{}).value);
    time.whole += west ? offset : -offset;
    time.zone = offset.count() == 0 ? Zone::utc : Zone::offset;
    return offset < chrono::days(1);
  }

  std::string_view rest_;
};

/// Days since 1970-01-01, if the fields can play these parts.
std::optional<double> days_of(Field year, Field month, Field day) {
  if ((year.digits != 4 && year.digits != 2) || month.digits > 2 || day.digits > 2 || day.digits == 0)
    return std::nullopt;
  if (year.digits == 2) year.value += year.value >= first_short_year ? 1900 : 2000;
  const chrono::year_month_day date = chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return std::nullopt;
  return chrono::sys_days(date).time_since_epoch().count();
}

std::optional<Cell> dated(Shape shape, std::optional<double> days) {
  if (!days) return std::nullopt;
  return Cell{.shape = shape, .value = *days, .other = *days};
}

std::optional<Cell> judge_date(Field first, Field second, Field third, char separator, DateOrder order,
                               DateOrder likely) {
  const std::optional<double> year_first = days_of(first, second, third);

  const bool named = first.digits == 0 || second.digits == 0;
  if (separator == ' ' && !named) return std::nullopt;
  if (first.digits == 4) return dated(Shape::date, year_first);
  const std::optional<double> day_first = days_of(third, second, first);
  const std::optional<double> month_first = days_of(third, first, second);
  if (third.digits != 4) {
    if (order == DateOrder::year_month_day) return dated(Shape::date, year_first);
    // 1.2.10 is more likely a version.
    if (!named && separator != '/' && first.digits + second.digits < 4) return std::nullopt;
    if (order == DateOrder::automatic) {
      const std::optional<double> as_likely = likely == DateOrder::year_month_day ? year_first
                                              : named ? (day_first ? day_first : month_first)
                                              : likely == DateOrder::day_month_year ? day_first
                                                                                    : month_first;
      if (likely != DateOrder::automatic && as_likely) return dated(Shape::date, as_likely);
      return dated(Shape::short_year, day_first ? day_first : month_first ? month_first : year_first);
    }
  }
  if (named) return dated(Shape::date, day_first ? day_first : month_first);
  if (order == DateOrder::day_month_year) return dated(Shape::date, day_first);
  if (order == DateOrder::month_day_year) return dated(Shape::date, month_first);
  if (day_first == month_first) return dated(Shape::date, day_first);
  if (!day_first) return dated(Shape::month_first, month_first);
  // Those who write dates with points put the day first.
  if (!month_first || (separator == '.' && likely != DateOrder::month_day_year))
    return dated(Shape::day_first, day_first);
  return Cell{.shape = Shape::either_first, .value = *day_first, .other = *month_first};
}

bool is_likely(Field year) { return year.value >= first_likely_year && year.value <= last_likely_year; }

/// 2024-01, 01/2024 or Jan 2024, as the month's first day.
std::optional<Cell> judge_month(Field first, Field second, char separator) {
  const auto [year, month] = first.digits == 4 ? std::pair(first, second) : std::pair(second, first);
  const bool spelt = month.digits == 0 || (month.digits == 2 && (separator == '-' || separator == '/'));
  if (!spelt || !is_likely(year)) return std::nullopt;
  return dated(Shape::date, days_of(year, month, {.value = 1, .digits = 1}));
}

/// 20240131, which is a number unless a time follows it.
bool is_compact(Field first, char separator, Field second) {
  return separator == 0 && first.digits == 4 && second.digits == 4;
}

std::optional<Cell> scan_date(DateScanner& scanner, Field first, char separator, Field second, DateOrder order,
                              DateOrder likely) {
  if (is_compact(first, separator, second)) {
    if (scanner.at_end() || !is_likely(first)) return std::nullopt;
    return dated(Shape::date, days_of(first, {second.value / 100, 2}, {second.value % 100, 2}));
  }
  // Only a month's name stands between its neighbours without a separator, as in 01Jan2024.
  if (separator == 0 && (first.digits == 0 || second.digits != 0)) return std::nullopt;
  if (scanner.at_end()) return judge_month(first, second, separator);
  if (scanner.date_separator() != separator) return std::nullopt;
  return scanner.date_field().and_then(
      [&](Field third) { return judge_date(first, second, third, separator, order, likely); });
}

}  // namespace

std::optional<int> month_named(std::string_view word) {
  static constexpr auto names =
      std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                       "september", "october", "november", "december"});
  return position_named(names, word).transform([](int position) { return position + 1; });
}

std::optional<int> weekday_named(std::string_view word) {
  static constexpr auto names =
      std::to_array<std::string_view>({"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"});
  return position_named(names, word);
}

std::optional<Cell> read_date(std::string_view text, DateOrder order, DateOrder likely) {
  if (text.size() < shortest_date || text.size() > longest_date) return std::nullopt;
  DateScanner scanner(text);
  scanner.skip_weekday();
  const std::optional<Field> first = scanner.date_field();
  if (!first) return std::nullopt;
  const char separator = scanner.date_separator();
  const std::optional<Field> second = scanner.date_field();
  if (!second) return std::nullopt;
  std::optional<Cell> cell = scan_date(scanner, *first, separator, *second, order, likely);
  const std::optional<Time> time = scanner.time_of_day(is_compact(*first, separator, *second));
  if (!cell || !time) return std::nullopt;
  for (double* days : {&cell->value, &cell->other})
    *days = in_days((chrono::days(static_cast<std::int64_t>(*days)) + time->whole).count(), time->fraction);
  cell->zone = time->zone;
  return cell;
}

std::string format_date(double days) {
  const auto since_epoch = chrono::round<chrono::milliseconds>(chrono::duration<double, chrono::days::period>(days));
  std::string text = std::format("{:%F %T}", chrono::sys_time(since_epoch));
  for (const std::string_view zeros : {".000", " 00:00:00"}) {
    if (text.ends_with(zeros)) text.resize(text.size() - zeros.size());
  }
  return text;
}

std::optional<Zone> joined(Zone one, Zone other) {
  if (one != other && std::min(one, other) == Zone::none) return std::nullopt;
  return std::max(one, other);
}

}  // namespace riata
