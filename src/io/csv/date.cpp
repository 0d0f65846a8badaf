#include <algorithm>
#include <array>
#include <chrono>

#include "base/names.hpp"
#include "io/csv/cell.hpp"
#include "io/decimal.hpp"

namespace riata::io {
namespace {

constexpr std::size_t shortest_date = 6;  // 1/2/24
constexpr std::size_t longest_date = 64;
constexpr int first_short_year = 69;  // As in POSIX strptime.
constexpr double seconds_per_day = 86'400;
constexpr std::array<std::string_view, 12> month_names = {"january",   "february", "march",    "april",
                                                          "may",       "june",     "july",     "august",
                                                          "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> day_names = {"monday", "tuesday",  "wednesday", "thursday",
                                                       "friday", "saturday", "sunday"};
// A year and a month without a day look like many codes, so the year must be a likely one.
constexpr int first_likely_year = 1800;
constexpr int last_likely_year = 2199;

/// One part of a date or a time: up to four digits, or the name of a month.
struct Field {
  int value = 0;
  int digits = 0;  ///< 0 for a name.
};

class DateScanner {
 public:
  explicit DateScanner(std::string_view lowered) : rest_(lowered) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  bool take(std::string_view text) {
    if (at_end() || rest_.front() != text.front() || !rest_.starts_with(text)) return false;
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
    if (const std::optional<Field> number = digits(4)) return number;
    for (int month = 0; month < std::ssize(month_names); ++month) {
      if (take_name(month_names[month])) return Field{.value = month + 1};
    }
    return std::nullopt;
  }

  void skip_weekday() {
    if (std::ranges::any_of(day_names, [&](std::string_view name) { return take_name(name); })) date_separator();
  }

  /// The byte between two fields of a date, or 0 if there is none.
  char date_separator() {
    if (take(", ") || take(". ")) return ' ';
    for (const char separator : {'-', '/', '.', ' '}) {
      if (take({&separator, 1})) return separator;
    }
    return 0;
  }

  /// Seconds from midnight, in UTC where an offset is given.
  std::optional<double> time_of_day() {
    std::optional<Field> hour = digits(2);
    const std::optional<Field> minute = take(":") ? digits(2) : std::nullopt;
    if (!hour || !minute || hour->value > 24 || minute->value > 59) return std::nullopt;
    double second = 0;
    if (take(":")) {
      const char* stop = scan_decimal(rest_.data(), '.', second);
      if (stop == nullptr || second < 0 || second >= 61) return std::nullopt;
      rest_.remove_prefix(stop - rest_.data());
    }
    take(" ");
    if (const bool afternoon = take("pm"); afternoon || take("am")) {
      if (hour->value > 12) return std::nullopt;
      hour->value = hour->value % 12 + (afternoon ? 12 : 0);
      take(" ");
    }
    const std::optional<int> offset = minutes_east();
    if (!offset) return std::nullopt;
    return 60 * (60 * hour->value + minute->value - *offset) + second;
  }

 private:
  /// In full, or its first four or three letters.
  bool take_name(std::string_view name) { return take(name) || take(name.substr(0, 4)) || take(name.substr(0, 3)); }

  std::optional<int> minutes_east() {
    if (take("z") || take("utc") || take("gmt") || at_end()) return 0;
    const bool west = take("-");
    const std::optional<Field> hours = west || take("+") ? digits(2) : std::nullopt;
    if (!hours) return std::nullopt;
    take(":");
    return (west ? -1 : 1) * (60 * hours->value + digits(2).value_or(Field{}).value);
  }

  std::string_view rest_;
};

/// Days since 1970-01-01, if the fields can play these parts.
std::optional<double> days_of(Field year, Field month, Field day) {
  if ((year.digits != 4 && year.digits != 2) || month.digits > 2 || day.digits > 2 || day.digits == 0)
    return std::nullopt;
  if (year.digits == 2) year.value += year.value >= first_short_year ? 1900 : 2000;
  const std::chrono::year_month_day date(std::chrono::year(year.value), std::chrono::month(month.value),
                                         std::chrono::day(day.value));
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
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

/// 2024-01, 01/2024 or Jan 2024, as the month's first day.
std::optional<Cell> judge_month(Field first, Field second, char separator) {
  const auto [year, month] = first.digits == 4 ? std::pair(first, second) : std::pair(second, first);
  const bool spelt = month.digits == 0 || (month.digits == 2 && (separator == '-' || separator == '/'));
  if (!spelt || year.value < first_likely_year || year.value > last_likely_year) return std::nullopt;
  return dated(Shape::date, days_of(year, month, {.value = 1, .digits = 1}));
}

}  // namespace

std::optional<Cell> read_date(std::string_view text, DateOrder order, DateOrder likely) {
  if (text.size() < shortest_date || text.size() > longest_date || std::ranges::none_of(text, is_digit))
    return std::nullopt;
  const std::string lowered = lower_case(text);
  DateScanner scanner(lowered);
  scanner.skip_weekday();
  const std::optional<Field> first = scanner.date_field();
  if (!first) return std::nullopt;
  const char separator = scanner.date_separator();
  const std::optional<Field> second = scanner.date_field();
  // Only a month's name stands between its neighbours without a separator, as in 01Jan2024.
  if (!second || (separator == 0 && (first->digits == 0 || second->digits != 0))) return std::nullopt;
  if (scanner.at_end()) return judge_month(*first, *second, separator);
  if (scanner.date_separator() != separator) return std::nullopt;
  const std::optional<Field> third = scanner.date_field();
  std::optional<double> seconds = 0;
  if (scanner.take("t") || scanner.take(" ") || scanner.take(", ") || scanner.take(":"))
    seconds = scanner.time_of_day();
  if (!third || !seconds || !scanner.at_end()) return std::nullopt;
  std::optional<Cell> cell = judge_date(*first, *second, *third, separator, order, likely);
  if (!cell) return std::nullopt;
  // Whole seconds add exactly, so an instant has one value however its offset is written.
  for (double* days : {&cell->value, &cell->other}) *days = (*days * seconds_per_day + *seconds) / seconds_per_day;
  return cell;
}

}  // namespace riata::io
