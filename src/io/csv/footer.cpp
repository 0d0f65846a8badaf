#include <algorithm>
#include <array>

#include "base/names.hpp"
#include "io/csv/cursor.hpp"
#include "io/csv/layout.hpp"

namespace riata::io {
namespace {

constexpr auto total_labels =
    std::to_array<std::string_view>({"total", "totals", "grand total", "subtotal", "sum", "average", "mean", "all",
                                     "overall", "summe", "gesamt", "insgesamt"});
constexpr int most_footnotes = 20;

/// Where the last line that is not empty starts, or npos.
std::size_t last_line(std::string_view text, char separator) {
  const std::size_t last = text.find_last_not_of(std::string(" \t\r\n\"") + separator);
  return last == std::string_view::npos ? last : text.find_last_of("\r\n", last) + 1;
}

struct Row {
  std::string label;         ///< The first cell that is not empty.
  bool has_figures = false;  ///< A later cell has a digit.
};

Row read_row(Cursor& cursor) {
  Row row;
  for (cursor.start_row(); !cursor.row_ended();) {
    const std::string_view cell = cursor.cell();
    if (row.label.empty()) {
      row.label = cell;
    } else {
      row.has_figures = row.has_figures || std::ranges::any_of(cell, is_digit);
    }
  }
  return row;
}

/// A label that other rows also have is a level, as "average" is beside "good" and "poor".
bool means_totals(const std::string& label, std::string_view other_rows, char separator) {
  if (std::ranges::find(total_labels, lower_case(label.substr(0, label.find(':')))) == total_labels.end()) return false;
  for (Cursor others(other_rows, separator); !others.at_end();) {
    if (read_row(others).label == label) return false;
  }
  return true;
}

/// Looks at the last row, and above it for as long as the rows may be footnotes.
void refuse_totals(const Block& block, const Layout& layout, const std::string& file) {
  std::string_view text = block.text;
  for (int lines = 1; lines <= most_footnotes + 1; ++lines) {
    const std::size_t start = last_line(text, layout.separator);
    if (start == std::string_view::npos) return;
    Cursor cursor(text.substr(start), layout.separator);
    const Row row = read_row(cursor);
    text = text.substr(0, start);
    if ((lines == 1 || row.has_figures) && means_totals(row.label, text, layout.separator)) {
      fail_at(file, block.first_line + count_lines(text),
              "the row {} looks like a row of totals; pass {} to leave it out{}, or {} if "
              "it is data",
              in_quotes(row.label), spell_option("skip_footer", lines), lines > 1 ? " with what follows" : "",
              spell_option("skip_footer", 0));
    }
    if (row.has_figures) return;
  }
}

}  // namespace

void refuse_leading_totals(std::string_view rows, char separator, const std::string& file, Index line) {
  Cursor cursor(rows, separator);
  const Row row = read_row(cursor);
  if (!row.has_figures || !means_totals(row.label, rows.substr(cursor.position() - rows.data()), separator)) return;
  fail_at(file, line, "the first row, {}, looks like a row of totals; pass {} to leave it out, or {} if it is data",
          in_quotes(row.label), spell_option("header_rows", 2), spell_option("header_rows", 1));
}

void trim_footer(Block& block, const Layout& layout, const std::string& file, std::optional<int> footer_lines) {
  if (!footer_lines) {
    refuse_totals(block, layout, file);
    return;
  }
  for (int line = 0; line < *footer_lines; ++line) {
    const std::size_t start = last_line(block.text, layout.separator);
    if (start == std::string_view::npos) {
      fail("{} is {}, but a footer must lie below the header and within the last {} kB of {}",
           option_name("skip_footer"), *footer_lines, BlockReader::tail_bytes >> 10U, file);
    }
    block.text.resize(start);
  }
}

}  // namespace riata::io
