#include "table/cell/stored.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "table/cell/notation.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr double gap = std::numeric_limits<double>::quiet_NaN();
constexpr double work_per_level = 200;  // Judging a string takes as long as this many multiply-adds.

void for_each(std::span<const Piece> pieces, const std::function<void(Column&)>& work) {
  double total = 0;
  for (const Piece& piece : pieces)
    total += static_cast<double>(piece.column->codes.size()) +
             work_per_level * static_cast<double>(piece.column->levels.size());
  const Index count = std::ssize(pieces);
  parallel_ranges(count, task_count(total) == 1 ? 1 : count, [&](Index, Index begin, Index end) {
    for (const Piece& piece : pieces.subspan(begin, end - begin)) work(*piece.column);
  });
}

void survey_dates(StoredColumn& found, const Column& dates, const RowNumbers& rows, std::string_view file) {
  const auto first = std::ranges::find_if_not(dates.numbers, [](double days) { return std::isnan(days); });
  if (first == dates.numbers.end()) return;
  found.tally.add({.shape = Shape::date, .zone = dates.zone}, format_cell(*first, Kind::date),
                  {.file = file, .line = rows.of(first - dates.numbers.begin())});
}

void survey_strings(StoredColumn& found, const Column& text, const CellReader& cells, const RowNumbers& rows,
                    std::string_view file) {
  std::vector<Index> counts(text.levels.size());
  std::vector<Index> first_rows;
  for (const auto [row, code] : std::views::enumerate(text.codes)) {
    if (code == Column::missing_code) {
      found.gaps.bare = true;
    } else if (counts[code]++ == 0) {
      first_rows.push_back(row);
    }
  }
  const bool stays_text = found.kind == Kind::text || (found.reading && found.reading->kind == Kind::text);
  for (const Index row : first_rows) {
    const std::string& stored = text.levels[text.codes[row]];
    const std::string_view level = trimmed(stored);
    found.gaps.add(level, Quoting::stored, cells);
    if (stays_text) continue;
    const Cell cell = cells.read(level);
    found.tally.add(cell, level, {.file = file, .line = rows.of(row)}, counts[text.codes[row]]);
    found.bare = found.bare && cell.shape != Shape::missing && read_plain_number(stored);
    found.zero_padded = found.zero_padded || has_leading_zero(cell.shape, level);
  }
}

/// Strings were stored as text, so they stay text in the cases that a CSV file leaves open.
Kind kind_of(const StoredColumn& found, const std::string& name, const CellOptions& options) {
  if (found.kind) return *found.kind;
  if (found.reading && found.reading->kind == Kind::text) return Kind::text;
  const KindGuess guess = guess_kind(found.tally);
  const bool has_values = found.reading.has_value();  // Earlier rows have become values, so there is no way back.
  if (guess.strays && (has_values || found.tally.has_marks())) return decide_kind(found.tally, name);
  if (guess.strays) return Kind::text;
  const bool codes = found.zero_padded || (found.bare && !options.decimal);
  if (guess.kind == Kind::number && codes && !has_values) return Kind::text;
  // F alone may go on with M.
  return guess.kind == Kind::boolean && found.tally.words.size() < 2 ? Kind::text : guess.kind;
}

[[noreturn]] void reject_change(const std::string& name, const Reading& earlier, const Reading& later) {
  const bool dates = earlier.kind == Kind::date || later.kind == Kind::date;
  if (earlier.kind != later.kind) {
    fail("column {} is read as the kind {} in some rows and {} in later ones; give it one type, or pass {}",
         in_quotes(name), kind_name(earlier.kind), kind_name(later.kind), spell_option("categorical", name));
  }
  fail("column {} is written in another way in later rows than its first ones suggested; pass {} or {}",
       in_quotes(name), spell_option(dates ? "date_order" : "decimal"), spell_option("categorical", name));
}

/// A spelling that has been read as a missing cell cannot become a label.
void keep_labels(const std::string& name, const StoredColumn& read, std::span<const std::string> labels) {
  for (const std::string& label : labels) {
    if (!read.blanked || std::ranges::contains(read.labels, label)) continue;
    fail(
        "column {0} has {1} beside empty cells, so it may be a label, but earlier rows took it for a missing cell; "
        "pass {2} if it is one, or else {3}",
        in_quotes(name), in_quotes(label), spell_option("missing", label),
        option_door() == Door::command ? "--no-usual-missing" : option_name("usual_missing") + "=False");
  }
}

void make_values(Column& column, const Reading& reading, const CellReader& cells) {
  std::vector<double> values;
  std::vector<std::int64_t> remainders;
  for (const std::string& level : column.levels) {
    values.push_back(reading.value(cells.read(trimmed(level))).value_or(gap));
    remainders.push_back(is_long(values.back()) ? remainder_of(trimmed(level), values.back()) : 0);
  }
  const auto by_code = [&]<class T>(const std::vector<T>& of_level, T missing) {
    const auto value = [&](std::int32_t code) { return code == Column::missing_code ? missing : of_level[code]; };
    return column.codes | std::views::transform(value) | std::ranges::to<std::vector>();
  };
  Column read{.name = column.name, .kind = reading.kind, .numbers = by_code(values, gap), .zone = reading.zone};
  if (std::ranges::any_of(values, is_long)) read.remainders = by_code(remainders, std::int64_t{0});
  column = std::move(read);
}

}  // namespace

void StoredReader::survey(std::span<const Piece> pieces, const RowNumbers& numbers, std::string_view file) {
  for (const auto& [column, kind] : pieces) {
    if (column->kind == Kind::date) columns[column->name].kind = Kind::date;
    if (column->kind == Kind::text) columns[column->name].kind = !kind && column->categorical ? Kind::text : kind;
  }
  const CellReader cells(options);
  for_each(pieces, [&](const Column& column) {
    if (column.kind == Kind::date) survey_dates(columns.at(column.name), column, numbers, file);
    if (column.kind == Kind::text) survey_strings(columns.at(column.name), column, cells, numbers, file);
  });
  if (!pieces.empty()) rows += pieces.front().column->size();
  const auto asks = [](const StoredColumn& found) { return found.tally.count(Shape::comma_or_group) > 0; };
  if (has_fractions || std::ranges::none_of(columns | std::views::values, asks)) return;
  has_fractions = std::ranges::any_of(pieces, [](const Piece& piece) {
    return piece.column->kind == Kind::number &&
           std::ranges::any_of(piece.column->numbers, [](double x) { return x > std::floor(x); });
  });
}

void StoredReader::merge(const StoredReader& later) {
  if (rows == 0 || later.rows > 0) options = later.options;
  for (const auto& [name, other] : later.columns) {
    StoredColumn& own = columns[name];
    if (own.reading && other.reading) {
      const Reading& mine = *own.reading;
      if (!mine.agrees_with(*other.reading) && !other.reading->agrees_with(mine))
        reject_change(name, mine, *other.reading);
      if (mine.agrees_with(*other.reading) && !other.reading->agrees_with(mine)) own.reading = other.reading;
    } else if (other.reading) {
      own.reading = other.reading;
    }
    keep_labels(name, own, other.labels);
    keep_labels(name, other, own.labels);
    if (own.labels.empty()) own.labels = other.labels;
    if (other.kind) own.kind = other.kind;
    own.tally.merge(other.tally, rows);
    own.gaps.merge(other.gaps);
    own.bare = own.bare && other.bare;
    own.blanked = own.blanked || other.blanked;
    own.zero_padded = own.zero_padded || other.zero_padded;
  }
  has_fractions = has_fractions || later.has_fractions;
  rows += later.rows;
}

bool StoredReader::open_to_doubt() const {
  return std::ranges::any_of(columns | std::views::values, [](const StoredColumn& found) {
    const auto is_value = [](const CellGroup& cells) { return cells.shape < Shape::answer; };
    return !found.gaps.set_apart.empty() || (found.kind != Kind::date && found.tally.count(is_value) > 0);
  });
}

void StoredReader::decide() {
  std::vector<CellTally> tallies;
  std::vector<ColumnRequest> requests;
  for (const auto& [name, found] : columns) {
    tallies.push_back(found.tally);
    requests.push_back({.name = name, .kind = kind_of(found, name, options)});
  }
  // Without a model, which knows better, stored numbers vote as one more column.
  if (has_fractions && options.expected.empty()) {
    tallies.emplace_back().add({.shape = Shape::point, .value = 1}, {}, {});
    requests.push_back({.kind = Kind::number});
  }
  const std::vector<Reading> readings = decide_readings(tallies, requests, ',', options);
  for (auto&& [entry, reading] : std::views::zip(columns, readings)) {
    auto& [name, found] = entry;
    if (found.reading && !found.reading->agrees_with(reading)) reject_change(name, *found.reading, reading);
    if (found.kind || !found.tally.groups.empty()) found.reading = reading;
    if (const Notation* expected = expected_notation(options.expected, name)) {
      found.labels = expected->labels;
    } else if (reading.kind == Kind::text && found.labels.empty() && finds_labels) {
      keep_labels(name, found, found.gaps.labels());
      found.labels = found.gaps.labels();
    }
    found.blanked = found.labels.empty() && !found.gaps.set_apart.empty();
  }
}

void StoredReader::convert(std::span<const Piece> pieces) const {
  const CellReader cells(options);
  for_each(pieces, [&](Column& column) {
    if (const auto found = columns.find(column.name); column.kind == Kind::text && found != columns.end()) {
      const std::optional<Reading>& reading = found->second.reading;
      if (reading && reading->kind != Kind::text) make_values(column, *reading, cells);
    }
    cells.blank(column.numbers, column.kind, column.precision);
    column.unread = false;
  });
}

void StoredReader::tidy(std::span<const Piece> pieces) const {
  const CellReader cells(options);
  for_each(pieces, [&](Column& column) {
    if (column.kind != Kind::text) return;
    const std::vector<std::string> labels = notation(column.name).labels;
    std::string spaced;
    respell_levels(column, [&](std::string_view cell) -> std::optional<std::string_view> {
      const std::optional<std::string_view> level = cells.level(cell, labels);
      if (!level || !level->contains(no_break_space) || std::ranges::contains(labels, *level)) return level;
      spaced = *level | std::views::split(no_break_space) | std::views::join_with(' ') | std::ranges::to<std::string>();
      return spaced;
    });
  });
}

void StoredReader::read(std::span<const Piece> pieces, const RowNumbers& numbers) {
  if (pieces.empty()) return;
  survey(pieces, numbers);
  decide();
  convert(pieces);
  tidy(pieces);
}

Notation StoredReader::notation(const std::string& column) const {
  const auto found = columns.find(column);
  if (found == columns.end()) return {};
  Notation written = found->second.reading.value_or(Reading{}).notation(options);
  written.labels = found->second.labels;
  return written;
}

Conventions StoredReader::conventions() const {
  Conventions found{.missing = options.missing, .usual_missing = options.usual_missing};
  for (const std::string& name : columns | std::views::keys) {
    if (Notation written = notation(name); written != Notation{}) found.notations.emplace(name, std::move(written));
  }
  return found;
}

Notices StoredReader::notices() const {
  std::vector<std::string> with_units;
  std::vector<std::string> grouped;
  for (const auto& [name, found] : columns) {
    if (!found.reading) continue;
    if (!found.reading->unit.empty()) with_units.push_back(name);
    const bool guessed = found.reading->ambiguous && !found.reading->inherited && !options.decimal;
    if (guessed && has_fractions && found.tally.count(Shape::comma_or_group) > 0) grouped.push_back(name);
  }
  Notices lines;
  if (!with_units.empty()) lines.push_back(units_notice(with_units));
  if (!grouped.empty()) {
    lines.push_back({"assumed_thousands",
                     fmt::format("Commas are taken to group thousands in {} ({} overrides this).", name_list(grouped),
                                 spell_option("decimal")),
                     {{"columns", grouped}}});
  }
  return lines;
}

Column read_column(Column column, std::optional<Kind> kind, const CellOptions& options) {
  const Piece whole{.column = &column, .kind = kind};
  if (column.unread) StoredReader{.options = options}.read({&whole, 1}, {});
  return column;
}

}  // namespace riata
