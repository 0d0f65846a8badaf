#include "io/csv/sample.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "io/csv/cursor.hpp"
#include "io/csv/escapes.hpp"

namespace riata::io {
namespace {

constexpr std::size_t most_rows = 200;
constexpr std::size_t most_judged_cells = 200;
// The earlier wins a tie: a comma or a space inside a cell is far commoner than a tab or a semicolon.
constexpr std::string_view separators = "\t;|, ";

SampleRow read_row(Cursor& cursor, const CellReader& cells) {
  SampleRow row{.line = cursor.line()};
  double previous = -std::numeric_limits<double>::infinity();
  while (!cursor.row_ended()) {
    const std::string_view text = cursor.cell();
    if (++row.width == 1) {
      row.label = text;
      row.label_quoted = cursor.quoted();
    }
    if (!text.empty()) {
      ++row.filled;
      row.last_filled = row.width;
    }
    if (row.shapes.size() == most_judged_cells) continue;
    const Cell cell = cells.read(text);
    const bool wordlike = !cell.unit.empty() || cell.shape == Shape::infinite || cell.shape == Shape::answer;
    const Shape shape = row.shapes.emplace_back(wordlike ? Shape::word : cell.shape);
    if (!cell.unit.empty()) ++row.amounts;
    if (cell.shape == Shape::word && !cursor.quoted()) {
      for (const char separator : separators) {
        if (text.contains(separator)) row.punctuation += separator;
      }
    }
    if (!is_number(shape) && !is_date(shape)) continue;
    ++row.values;
    row.counts_up = row.counts_up && shape == Shape::whole && cell.value > previous;
    previous = cell.value;
  }
  return row;
}

/// Takes the empty cells off the end of the rows, as far as some row does without them.
void drop_trailing_separators(Sample& sample) {
  Index filled = 0;
  for (const SampleRow& row : sample.rows)
    filled = row.width == sample.width ? std::max(filled, row.last_filled) : filled;
  for (const SampleRow& row : sample.rows)
    sample.width = row.width >= filled ? std::min(sample.width, row.width) : sample.width;
  for (SampleRow& row : sample.rows) {
    row.trails = row.width > sample.width && row.last_filled <= sample.width;
    if (row.trails) row.width = sample.width;
  }
}

Sample cut(std::string_view text, char separator, const CellReader& cells) {
  Sample sample{.separator = separator, .text = std::string(text)};
  double_escaped_quotes(sample.text, separator);
  text = sample.text;
  std::map<Index, Index> rows_by_width;
  for (Cursor cursor(text, separator, 0); !cursor.at_end() && sample.rows.size() < most_rows;) {
    const char* start = cursor.position();
    cursor.start_row();
    SampleRow row = read_row(cursor, cells);
    if (row.filled == 0) continue;
    row.start = start - text.data();
    row.end = cursor.position() - text.data();
    const Index count = ++rows_by_width[row.width];
    if (std::pair(count, row.width) > std::pair(rows_by_width[sample.width], sample.width)) sample.width = row.width;
    sample.rows.push_back(std::move(row));
  }
  drop_trailing_separators(sample);
  return sample;
}

/// A point for each row of the commonest width, and up to one more for the share of its cells that are not words.
double regularity(const Sample& sample) {
  if (sample.width < 2) return 0;
  double score = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.width != sample.width) continue;
    score += 2 - static_cast<double>(std::ranges::count(row.shapes, Shape::word) - row.amounts) /
                     static_cast<double>(row.shapes.size());
  }
  return score;
}

Index regular_rows(const Sample& sample) {
  return sample.width < 2 ? 0 : std::ranges::count(sample.rows, sample.width, &SampleRow::width);
}

/// Cutting a cell such as "2 bed" frees a number, which must not make up for a header that no longer fits, or for
/// words such as "bed,North,700".
bool beats(const Sample& later, const Sample& earlier) {
  const Index lead = regular_rows(later) - regular_rows(earlier);
  const auto holds_separator = [&](const SampleRow& row) { return row.punctuation.contains(earlier.separator); };
  const bool leaves_uncut = 2 * std::ranges::count_if(later.rows, holds_separator) > std::ssize(later.rows);
  if (lead < 0 && later.rows.front().width != later.width && earlier.rows.front().width == earlier.width) return false;
  if (lead <= 0 && later.separator == blank_run && leaves_uncut) return false;
  return regularity(later) > regularity(earlier);
}

/// Whether the lines below the first are each one value, whatever separator `best` has found in them.
bool is_one_column(const Sample& whole, const Sample& best, const ReadOptions& options) {
  if (whole.width != 1 || whole.rows.front().width != 1) return false;
  const auto most_are = [&](const auto& wanted) {
    return 2 * std::ranges::count_if(whole.rows, wanted) >= std::ssize(whole.rows);
  };
  const bool one_name = best.rows.front().width == 1;
  const bool may_be_one_number =
      options.headerless_width == 2 &&
      std::ranges::any_of(options.expected, [](const auto& column) { return column.second.decimal == ','; });
  if (may_be_one_number || options.expected.contains(whole.rows.front().label) || (one_name && options.decimal == ','))
    return most_are([](const SampleRow& row) { return row.values + row.amounts > 0; });
  return one_name && most_are([](const SampleRow& row) { return row.amounts > 0 || is_date(row.shapes.front()); });
}

}  // namespace

Sample take_sample(std::string_view text, std::optional<char> separator, const ReadOptions& options) {
  const CellReader cells(options.cells());
  if (separator) return cut(text, *separator, cells);
  Sample best;
  for (const char candidate : separators) {
    if (!text.contains(candidate)) continue;
    Sample sample = cut(text, candidate, cells);
    if (regular_rows(sample) > 0 && (best.rows.empty() || beats(sample, best))) best = std::move(sample);
  }
  if (best.rows.empty()) best = cut(text, ',', cells);
  if (!best.rows.empty() && (best.separator == blank_run || best.separator == ',')) {
    Sample whole = cut(text, text.contains(',') ? ';' : ',', cells);
    if (is_one_column(whole, best, options)) return whole;
  }
  // One name above cells such as New York heads a single column.
  const bool all_words = std::ranges::all_of(best.rows, [](const SampleRow& row) { return row.values == 0; });
  if (best.separator == blank_run && all_words && best.rows.front().width == 1) return cut(text, ',', cells);
  return best;
}

}  // namespace riata::io
