#include "table/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "base/names.hpp"
#include "linalg/types.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr double seconds_per_day = 86'400;
constexpr double most_days = 2'900'000;  // The year 9999 is about as far as four digits go.

/// Takes a value from the front of the text, and the character after it if that is one of `separators`.
template <class T>
bool take(std::string_view& text, T& value, std::string_view separators = {}) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return false;
  text.remove_prefix(end - text.data());
  if (!text.empty() && separators.find(text.front()) != std::string_view::npos) text.remove_prefix(1);
  return true;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  if (!take(text, value) || !text.empty() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<double> parse_boolean(std::string_view text) {
  static constexpr std::array<std::string_view, 10> spellings{"false", "true", "f", "t", "no",
                                                              "yes",   "n",    "y", "0", "1"};
  const auto* const found = std::ranges::find(spellings, lower_case(text));
  if (found == spellings.end()) return std::nullopt;
  return static_cast<double>((found - spellings.begin()) % 2);
}

std::optional<double> parse_date(std::string_view text) {
  constexpr std::size_t year_digits = 4;
  if (text.find('-') != year_digits) return std::nullopt;
  std::uint16_t year = 0;
  std::uint8_t month = 0;
  std::uint8_t day = 0;
  if (!take(text, year, "-") || !take(text, month, "-") || !take(text, day, " T")) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  std::uint8_t hours = 0;
  std::uint8_t minutes = 0;
  double seconds = 0;
  if (!text.empty() && (!take(text, hours, ":") || !take(text, minutes, ":Z"))) return std::nullopt;
  if (!text.empty() && !take(text, seconds, "Z")) return std::nullopt;
  if (!text.empty() || !date.ok() || hours > 24 || minutes > 59 || std::isnan(seconds) || seconds < 0 || seconds >= 61)
    return std::nullopt;
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  return days + (hours * 3600 + minutes * 60 + seconds) / seconds_per_day;
}

std::string format_date(double days) {
  const std::chrono::sys_time<std::chrono::milliseconds> moment(
      std::chrono::milliseconds(std::llround(days * seconds_per_day * 1000)));
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  std::string text = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (moment == midnight) return text;
  const std::chrono::hh_mm_ss time(moment - midnight);
  text += fmt::format(" {:02}:{:02}:{:02}", time.hours().count(), time.minutes().count(), time.seconds().count());
  return time.subseconds().count() == 0 ? text : text + fmt::format(".{:03}", time.subseconds().count());
}

[[noreturn]] void reject_cell(const Column& column, Index row, std::string_view cell, Kind wanted) {
  fail("column {} holds {} in row {}, where a {} is needed", in_quotes(column.name), in_quotes(cell), row,
       kind_name(wanted));
}

}  // namespace

std::string_view kind_name(Kind kind) {
  static constexpr std::array<std::string_view, 4> names{"number", "boolean", "date", "text"};
  return names[static_cast<std::size_t>(kind)];
}

std::optional<double> parse_cell(std::string_view text, Kind kind) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  if (kind == Kind::date) return parse_date(text);
  const std::optional<double> number = parse_number(text);
  return number || kind != Kind::boolean ? number : parse_boolean(text);
}

std::span<const std::string_view> usual_missing_spellings() {
  // "None" and "-" are left out: the first is often a level, and accountants write the second for zero.
  static constexpr auto spellings =
      std::to_array<std::string_view>({"NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "null", "NULL", "Null",
                                       "?", ".", "#N/A", "<NA>", "NaT", "\\N"});
  return spellings;
}

bool spells_missing(std::string_view text) { return std::ranges::contains(usual_missing_spellings(), text); }

std::string format_cell(double value, Kind kind) {
  if (kind == Kind::boolean && (value == 0 || value == 1)) return value == 0 ? "false" : "true";
  if (kind == Kind::date && std::abs(value) < most_days) return format_date(value);
  return fmt::format("{}", value + 0.0);  // Adding zero takes the sign from −0.
}

std::string_view without_point_zero(std::string_view text) {
  if (!text.ends_with(".0")) return text;
  const std::string_view whole = text.substr(0, text.size() - 2);
  const std::string_view digits = whole.substr(whole.starts_with('-') ? 1 : 0);
  return !digits.empty() && digits.find_first_not_of("0123456789") == std::string_view::npos ? whole : text;
}

std::vector<double> to_numbers(const Column& column, Kind kind, const RowNumbers& rows) {
  if (column.kind != Kind::text) {
    // Days and plain numbers are on different scales, so one in place of the other is a mistake.
    const auto seen = std::ranges::find_if_not(column.numbers, [](double value) { return std::isnan(value); });
    if ((column.kind == Kind::date) != (kind == Kind::date) && seen != column.numbers.end()) {
      reject_cell(column, rows.of(seen - column.numbers.begin()), format_cell(*seen, column.kind), kind);
    }
    return column.numbers;
  }
  std::vector<std::optional<double>> parsed;
  parsed.reserve(column.levels.size());
  for (const std::string& level : column.levels) parsed.push_back(parse_cell(level, kind));
  std::vector<double> values(column.codes.size(), undefined);
  for (Index row = 0; row < column.size(); ++row) {
    const std::int32_t code = column.codes[row];
    if (code == Column::missing_code) continue;
    const std::optional<double>& value = parsed[code];
    if (!value) reject_cell(column, rows.of(row), column.levels[code], kind);
    values[row] = *value;
  }
  return values;
}

Column to_text(std::span<const double> values, Kind kind) {
  Column text{.kind = Kind::text};
  text.codes.reserve(values.size());
  std::unordered_map<double, std::int32_t> codes;
  for (const double value : values) {
    if (std::isnan(value)) {
      text.codes.push_back(Column::missing_code);
      continue;
    }
    const auto [entry, is_new] = codes.try_emplace(value, static_cast<std::int32_t>(codes.size()));
    if (is_new) text.levels.push_back(format_cell(value, kind));
    text.codes.push_back(entry->second);
  }
  return text;
}

Index count_missing(std::span<const double> values, std::string_view name, const RowNumbers& rows) {
  if (std::isfinite(as_vector(values).sum())) return 0;
  Index missing = 0;
  for (Index row = 0; row < std::ssize(values); ++row) {
    if (std::isinf(values[row])) fail("column {} is infinite in row {}", in_quotes(name), rows.of(row));
    missing += std::isnan(values[row]) ? 1 : 0;
  }
  return missing;
}

void check_column(const Column& column, Index rows) {
  if (!column.unreadable.empty()) throw Error(column.unreadable);
  if (column.size() != rows) {
    fail("column {} has {}, but the table has {}", in_quotes(column.name), count_of(column.size(), "row"), rows);
  }
  if (column.kind != Kind::text || rows == 0) return;
  const auto [lowest, highest] = std::ranges::minmax(column.codes);
  if (lowest < Column::missing_code || highest >= std::ssize(column.levels)) {
    fail("column {} has the code {}, but only {}", in_quotes(column.name),
         lowest < Column::missing_code ? lowest : highest, count_of(std::ssize(column.levels), "level"));
  }
}

Notice filled_notice(Index cells, std::span<const std::string> columns) {
  return {"filled_cells",
          fmt::format("Filled {} with the training mean, in {}.", count_of(cells, "missing cell"), name_list(columns)),
          {{"columns", std::vector(columns.begin(), columns.end())}, {"cells", cells}}};
}

std::vector<std::string> column_names(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

}  // namespace riata
