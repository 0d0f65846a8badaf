#include "io/csv/sample.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "io/csv/cursor.hpp"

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
    const Shape shape =
        row.shapes.emplace_back(cell.unit.empty() && cell.shape != Shape::infinite ? cell.shape : Shape::word);
    if (!is_number(shape) && !is_date(shape)) continue;
    ++row.values;
    row.counts_up = row.counts_up && shape == Shape::whole && cell.value > previous;
    previous = cell.value;
  }
  return row;
}

Sample cut(std::string_view text, char separator, const CellReader& cells) {
  Sample sample{.separator = separator};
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
  return sample;
}

/// A point for each row of the commonest width, and up to one more for the share of its cells that are not words.
double regularity(const Sample& sample) {
  if (sample.width < 2) return 0;
  double score = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.width != sample.width) continue;
    score +=
        2 - static_cast<double>(std::ranges::count(row.shapes, Shape::word)) / static_cast<double>(row.shapes.size());
  }
  return score;
}

}  // namespace

Sample take_sample(std::string_view text, std::optional<char> separator, const CellReader& cells) {
  if (separator) return cut(text, *separator, cells);
  Sample best;
  for (const char candidate : separators) {
    if (text.find(candidate) == std::string_view::npos) continue;
    Sample sample = cut(text, candidate, cells);
    if (regularity(sample) > regularity(best)) best = std::move(sample);
  }
  if (best.rows.empty()) return cut(text, ',', cells);
  // One name above cells such as New York heads a single column.
  const bool all_words = std::ranges::all_of(best.rows, [](const SampleRow& row) { return row.values == 0; });
  if (best.separator == blank_run && all_words && best.rows.front().width == 1) return cut(text, ',', cells);
  return best;
}

}  // namespace riata::io
