#include "table/labels.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/names.hpp"
#include "linalg/types.hpp"
#include "table/cell/stored.hpp"
#include "table/lookalikes.hpp"
#include "table/reader.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

static_assert(std::numeric_limits<long double>::digits >= 64, "labels must hold every 64-bit integer");

std::vector<double> by_code(const Column& text, std::span<const double> of_level) {
  const auto value = [&](std::int32_t code) { return code == Column::missing_code ? undefined : of_level[code]; };
  return text.codes | std::views::transform(value) | std::ranges::to<std::vector>();
}

template <class T>
void keep_only(std::vector<T>& values, IndexSpan rows) {
  if (values.empty()) return;
  for (std::size_t i = 0; i < rows.size(); ++i) values[i] = values[rows[i]];
  values.resize(rows.size());
}

/// Whole numbers past 2^53 as text, with every digit. Other columns stay as they are.
Column spelt_out_if_long(Column column) {
  if (column.kind != Kind::number || !has_long_numbers(column.numbers)) return column;
  count_missing(column.numbers, column.name, {});  // It refuses an infinite cell.
  return to_text(column);
}

/// A label that spells a number as a column of numbers would is that number, since another batch may hold it so.
double group_of(std::string_view label) {
  label = without_point_zero(label);
  constexpr unsigned spare_bits = 11;  // A double holds 53.
  const std::optional<double> number = parse_cell(label, Kind::number);
  if (number && !is_long(*number) && format_cell(*number, Kind::number) == label) return *number;
  return static_cast<double>(stable_hash(label) >> spare_bits);
}

/// Where a label stands in time. Only labels of one pattern can be compared.
struct Moment {
  std::string pattern;
  long double place = 0;  ///< It holds every 64-bit integer.
};

/// 2023Q1, Q1 2023 and 2023-W07 count periods within a year, and "week 7" counts them from the start.
std::optional<Moment> numbered_period(std::string_view label) {
  constexpr std::size_t year_digits = 4;
  constexpr int most_periods = 1000;  // In a year: its number is shorter than the year's.
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto same_run = [&](char a, char b) { return is_digit(a) == is_digit(b); };
  Moment moment;
  std::vector<std::string_view> numbers;
  for (const auto run : label | std::views::chunk_by(same_run)) {
    if (is_digit(run.front())) numbers.emplace_back(run);
    moment.pattern += is_digit(run.front()) ? "0" : std::string_view(run);
  }
  const auto value = [&](std::size_t k) { return parse_cell(numbers[k], Kind::number).value_or(0); };
  // In t-1 and t-2 the count may run backwards.
  if (numbers.size() == 1 && moment.pattern.ends_with('0') && !moment.pattern.ends_with("-0"))
    return Moment{.pattern = moment.pattern, .place = value(0)};
  std::ranges::sort(numbers, std::greater(), &std::string_view::size);
  if (numbers.size() != 2 || numbers[0].size() != year_digits || numbers[1].size() == year_digits) return std::nullopt;
  moment.place = most_periods * value(0) + value(1);
  return moment;
}

std::optional<Moment> moment_of(std::string_view label) {
  if (const std::optional<double> number = parse_cell(label, Kind::number)) {
    Moment moment{.pattern = "number", .place = *number};
    std::from_chars(label.data(), label.data() + label.size(), moment.place);  // For the digits that a double lacks.
    return moment;
  }
  if (const std::optional<double> days = parse_cell(label, Kind::date)) return Moment{"date", *days};
  return numbered_period(label);
}

/// The rank in time of each level that is in use.
std::vector<double> ranks_in_time(const Column& text, const RowNumbers& rows) {
  std::vector<std::pair<long double, std::int32_t>> placed;
  std::vector<bool> seen(text.levels.size());
  std::string pattern;
  for (const auto [row, code] : std::views::enumerate(text.codes)) {
    if (code == Column::missing_code || seen[code]) continue;
    seen[code] = true;
    const std::optional<Moment> moment = moment_of(text.levels[code]);
    if (!moment || (!placed.empty() && moment->pattern != pattern)) {
      fail(
          "column {} holds {} in row {}, whose place in time is unknown; give {} as numbers, dates, periods such as "
          "2023Q1, or an ordered categorical",
          in_quotes(text.name), in_quotes(text.levels[code]), rows.of(row), option_name("time"));
    }
    pattern = moment->pattern;
    placed.emplace_back(moment->place, code);
  }
  std::ranges::sort(placed);
  std::vector<double> ranks(text.levels.size());
  for (const auto& [earlier, later] : std::views::pairwise(placed))
    ranks[later.second] = ranks[earlier.second] + (later.first > earlier.first ? 1 : 0);
  return ranks;
}

}  // namespace

Column used(Column column, Index rows, const CellOptions& options, std::optional<Kind> kind) {
  check_column(column, rows);
  return read_column(std::move(column), kind, options);
}

Column used_groups(Column column, Index rows, CellOptions options) {
  options.usual_missing = false;
  return used(std::move(column), rows, options, Kind::text);
}

bool is_missing(const Column& column, Index row) {
  return column.kind == Kind::text ? column.codes[row] == Column::missing_code : std::isnan(column.numbers[row]);
}

void keep_rows(Column& column, IndexSpan rows) {
  keep_only(column.codes, rows);
  keep_only(column.numbers, rows);
  keep_only(column.remainders, rows);
}

void sort_levels(std::vector<std::string>& levels) {
  std::vector<std::pair<double, std::string>> keyed;
  keyed.reserve(levels.size());
  for (std::string& level : levels) {
    const double value = parse_cell(level, Kind::number).value_or(infinity);
    keyed.emplace_back(value, std::move(level));
  }
  std::ranges::sort(keyed);
  levels.clear();
  for (auto& [value, level] : keyed) {
    if (levels.empty() || level != levels.back()) levels.push_back(std::move(level));
  }
}

std::vector<double> group_codes(Column labels) {
  const Index rows = labels.size();
  labels = spelt_out_if_long(used_groups(std::move(labels), rows));
  if (labels.kind != Kind::text) return std::move(labels.numbers);
  return by_code(labels, labels.levels | std::views::transform(group_of) | std::ranges::to<std::vector>());
}

std::vector<double> time_order(Column labels, const RowNumbers& rows) {
  if (labels.categorical && !labels.ordered) {  // Their order in time is that of the dates which they may spell.
    labels.categorical = false;
    labels.unread = true;
    labels = read_column(std::move(labels));
  }
  labels = spelt_out_if_long(std::move(labels));
  if (labels.kind != Kind::text) return std::move(labels.numbers);
  if (!labels.ordered) return by_code(labels, ranks_in_time(labels, rows));
  return by_code(labels, std::views::iota(0UZ, labels.levels.size()) | std::ranges::to<std::vector<double>>());
}

std::vector<double> time_order(Column labels) {
  const Index rows = labels.size();
  return time_order(used(std::move(labels), rows), {});
}

bool are_labels(std::span<const std::string> levels) {
  const auto is_value = [](const std::string& level) {
    return parse_cell(level, Kind::number) || looks_like_value(level);
  };
  return 2 * std::ranges::count_if(levels, is_value) < std::ssize(levels);
}

Input classes_of(const Column& target, Classes rule) {
  Input classes{.name = target.name, .kind = target.kind};
  if (rule == Classes::never || (rule == Classes::if_text && target.kind != Kind::text)) return classes;
  if (target.kind == Kind::text) {
    std::vector<bool> seen(target.levels.size());
    for (const std::int32_t code : target.codes) {
      if (code != Column::missing_code) seen[code] = true;
    }
    for (const auto& [level, in_use] : std::views::zip(target.levels, seen)) {
      if (in_use) classes.levels.push_back(level);
    }
    if (rule == Classes::if_text && !are_labels(classes.levels)) classes.levels.clear();
    if (target.ordered) return classes;
  } else {
    const bool proportions = target.kind == Kind::number && Extent{0, 1}.holds(Extent::of(target.numbers));
    if (rule == Classes::unless_proportions && proportions) return classes;
    classes.levels = to_text(target).levels;
  }
  sort_levels(classes.levels);
  return classes;
}

std::vector<double> level_positions(const Column& column, const Input& levels, std::string_view kind,
                                    const RowNumbers& rows) {
  const Cells cells = InputReader(levels).read(column, rows);
  if (cells.unseen > 0) {
    fail("column {} holds {}, which is none of the model's {}: {}", in_quotes(column.name),
         in_quotes(cells.first_unseen), kind, name_list(levels.levels));
  }
  const auto value = [](std::int32_t level) { return level == Cells::unknown ? undefined : level; };
  return cells.levels | std::views::transform(value) | std::ranges::to<std::vector>();
}

std::vector<double> target_values(Column target, const Input& classes, const RowNumbers& rows) {
  if (classes.categorical()) return level_positions(target, classes, "classes", rows);
  if (target.kind != Kind::text) return std::move(target.numbers);
  try {
    return to_numbers(target, Kind::number, rows);
  } catch (const Error& error) {
    fail("{}; a target of classes needs {} to be binomial or multinomial", error.what(), option_name("family"));
  }
}

}  // namespace riata
