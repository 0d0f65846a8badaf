#include "table/cell/reading.hpp"

#include <algorithm>
#include <limits>

#include "table/cell/date.hpp"
#include "table/cell/misfit.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

/// How many cells speak for each of two conventions.
struct Votes {
  Index first = 0;
  Index second = 0;

  [[nodiscard]] bool any() const { return first + second > 0; }
  [[nodiscard]] Convention majority() const {
    if (!any()) return Convention::unknown;
    return first >= second ? Convention::first : Convention::second;
  }
};

Votes votes_on(const CellTally& tally, Kind kind) {
  if (kind == Kind::number) return {.first = tally.count(Shape::point), .second = tally.count(Shape::comma)};
  return {.first = tally.count(Shape::day_first), .second = tally.count(Shape::month_first)};
}

/// What a file's columns of one kind say together.
struct FileVotes {
  Votes votes;
  bool unlike_model = false;  ///< A column plainly has another convention than it had in training.

  void add(Votes own, Convention expected) {
    votes = {.first = votes.first + own.first, .second = votes.second + own.second};
    unlike_model = unlike_model || (own.any() && own.majority() != expected);
  }
};

Convention convention_of(char mark) { return mark == '.' ? Convention::first : Convention::second; }

Convention expected_convention(const CellOptions& options, const std::string& column, Kind kind) {
  const Notation* notation = expected_notation(options.expected, column);
  if (notation == nullptr) return Convention::unknown;
  if (kind == Kind::number) return notation->decimal.transform(convention_of).value_or(Convention::unknown);
  if (notation->date_order == DateOrder::day_month_year) return Convention::first;
  return notation->date_order == DateOrder::month_day_year ? Convention::second : Convention::unknown;
}

/// The column's own majority, or else the model's convention, or else what all of the file agrees on.
void choose_convention(Reading& reading, Votes own, const FileVotes& file, Convention expected) {
  const bool file_agrees = file.votes.first == 0 || file.votes.second == 0;
  reading.inherited = !own.any() && !file.unlike_model && expected != Convention::unknown;
  reading.convention = reading.inherited ? expected : (own.any() || !file_agrees ? own : file.votes).majority();
}

Index count_numbers(const CellTally& tally, std::string_view unit) {
  return tally.count(
      [unit](const CellGroup& group) { return is_number(group.shape) && (group.zeros || group.unit == unit); });
}

std::string commonest_unit(const CellTally& tally) {
  std::string unit;
  for (const CellGroup& group : tally.groups) {
    if (group.unit != unit && count_numbers(tally, group.unit) > count_numbers(tally, unit)) unit = group.unit;
  }
  return unit;
}

/// Those who write a decimal comma seldom put commas or blanks between their cells.
bool suggests_point(char separator) { return separator == ',' || separator == ' '; }

/// With nothing else to go by, is 1.234 a little over one? Between semicolons, or among numbers like 987, it may not
/// be.
bool may_assume_point(const CellTally& tally, char separator) {
  if (suggests_point(separator)) return true;
  return separator != ';' && tally.count(Shape::whole) == 0 && tally.count(Shape::point_or_group) > 0;
}

/// Many cells like 1.234 among whole numbers, and none like 1.23, look like thousands whatever other columns say. A
/// program that writes 5 for 5.000 would drop the last zero of one cell in ten.
bool looks_grouped(const CellTally& tally, Convention convention, char separator) {
  constexpr Index telling_cells = 20;
  if (convention == Convention::first && suggests_point(separator)) return false;
  const Shape lookalike = convention == Convention::first ? Shape::point_or_group : Shape::comma_or_group;
  return tally.count(Shape::whole) > 0 && tally.count(lookalike) >= telling_cells;
}

/// Finds the unit, and has the last word on the decimal mark.
void settle_numbers(Reading& reading, const CellTally& tally, Votes file, char separator, std::optional<char> decimal) {
  const bool open = !votes_on(tally, Kind::number).any();
  reading.unit = commonest_unit(tally);
  reading.ambiguous = open && tally.count(Shape::point_or_group) + tally.count(Shape::comma_or_group) > 0;
  if (decimal) {
    reading.convention = convention_of(*decimal);
    reading.inherited = false;
    return;
  }
  if (open && !reading.inherited && looks_grouped(tally, reading.convention, separator))
    reading.convention = Convention::unknown;
  if (reading.convention == Convention::unknown && file.second == 0 && may_assume_point(tally, separator))
    reading.convention = Convention::point_assumed;
}

/// 2011-12 is a month, but not beside 2012-13.
bool holds_seasons(const CellTally& tally) {
  const auto is_season = [](const CellGroup& cells) {
    const std::string& text = cells.example;
    return text.size() == std::string_view("2012-13").size() && (text[4] == '-' || text[4] == '/') &&
           std::ranges::count_if(text, is_digit) + 1 == std::ssize(text);
  };
  return tally.count(Shape::word) > 0 && std::ranges::all_of(tally.groups, is_season);
}

Kind kind_for(const ColumnRequest& column, const CellTally& tally) {
  if (!column.kind) return decide_kind(tally, column.name);
  // One file may have true and false where another had 1 and 0.
  if (column.kind == Kind::boolean && tally.count(Shape::boolean) + tally.count(Shape::answer) == 0)
    return Kind::number;
  return *column.kind;
}

/// Whether a convention gives a value to cells of this shape.
bool allows(Convention convention, Shape shape) {
  switch (shape) {
    case Shape::point:
    case Shape::day_first:
      return convention == Convention::first || convention == Convention::point_assumed;
    case Shape::comma:
    case Shape::month_first:
      return convention == Convention::second;
    case Shape::comma_or_group:
    case Shape::either_first:
      return convention >= Convention::first;
    case Shape::point_or_group:
      return convention != Convention::unknown;
    default:
      return shape != Shape::infinite && shape != Shape::short_year;
  }
}

}  // namespace

bool Reading::covers(const Cell& cell) const {
  if (kind == Kind::number) return is_number(cell.shape) && (cell.unit == unit || cell.is_zero());
  return kind == Kind::date ? is_date(cell.shape) : cell.shape == Shape::boolean || cell.shape == Shape::answer;
}

std::optional<double> Reading::value(const Cell& cell) const {
  if (cell.shape == Shape::missing) return std::numeric_limits<double>::quiet_NaN();
  if (!covers(cell) || !allows(convention, cell.shape) || joined(zone, cell.zone) != zone) return std::nullopt;
  return convention == Convention::second ? cell.other : cell.value;
}

char Reading::mark() const {
  if (convention == Convention::unknown) return no_mark;
  return convention == Convention::second ? ',' : '.';
}

bool Reading::agrees_with(const Reading& later) const {
  if (kind != later.kind || unit != later.unit) return false;
  if (kind == Kind::number) return !ambiguous || mark() == later.mark();
  return convention == Convention::unknown || convention == later.convention;
}

Notation Reading::notation(const CellOptions& options) const {
  Notation found{.unit = unit, .zone = zone};
  const bool shown = convention >= Convention::first || (convention == Convention::point_assumed && ambiguous);
  if (shown && kind == Kind::number) found.decimal = mark();
  if (shown && kind == Kind::date)
    found.date_order = convention == Convention::first ? DateOrder::day_month_year : DateOrder::month_day_year;
  if (kind == Kind::date && options.date_order != DateOrder::automatic) found.date_order = options.date_order;
  return found;
}

const Notation* expected_notation(const Notations& expected, const std::string& column) {
  const auto found = expected.find(column);
  return found == expected.end() ? nullptr : &found->second;
}

KindGuess guess_kind(const CellTally& tally) {
  const Index cells = tally.count([](const CellGroup&) { return true; });
  if (cells == 0) return {};
  if (tally.count(Shape::boolean) == cells) return {.kind = Kind::boolean};
  if (holds_seasons(tally)) return {.kind = Kind::text};
  KindGuess guess{.unit = commonest_unit(tally)};
  // A few values such as 3G and 4G, or 36 months and 60 months, are categories.
  if (!is_symbol(guess.unit) && !tally.has_marks()) guess.unit.clear();
  const Index numbers = count_numbers(tally, guess.unit);
  const Index dates = tally.count([](const CellGroup& group) { return is_date(group.shape); });
  if (dates > numbers) guess = {.kind = Kind::date};
  const Index fitting = std::max(numbers, dates);
  guess.strays = fitting < cells;
  return 2 * fitting <= cells && !tally.has_marks() ? KindGuess{.kind = Kind::text} : guess;
}

Kind decide_kind(const CellTally& tally, const std::string& column) {
  const KindGuess guess = guess_kind(tally);
  if (guess.strays) reject_strays(tally, column, {.kind = guess.kind, .unit = guess.unit});
  return guess.kind;
}

std::vector<Reading> decide_readings(std::span<const CellTally> tallies, std::span<const ColumnRequest> columns,
                                     char separator, const CellOptions& options) {
  std::vector<Reading> readings(columns.size());
  FileVotes on_marks;
  FileVotes on_dates;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const Kind kind = readings[j].kind = kind_for(columns[j], tallies[j]);
    if (kind != Kind::number && kind != Kind::date) continue;
    (kind == Kind::number ? on_marks : on_dates)
        .add(votes_on(tallies[j], kind), expected_convention(options, columns[j].name, kind));
  }
  for (std::size_t j = 0; j < columns.size(); ++j) {
    Reading& reading = readings[j];
    if (reading.kind == Kind::text) continue;
    if (reading.kind != Kind::boolean) {
      choose_convention(reading, votes_on(tallies[j], reading.kind), reading.kind == Kind::number ? on_marks : on_dates,
                        expected_convention(options, columns[j].name, reading.kind));
    }
    if (reading.kind == Kind::number) settle_numbers(reading, tallies[j], on_marks.votes, separator, options.decimal);
    for (const CellGroup& cells : tallies[j].groups)
      reading.zone = joined(reading.zone, cells.zone).value_or(reading.zone);
    check_fit(tallies[j], columns[j].name, reading);
  }
  return readings;
}

}  // namespace riata
