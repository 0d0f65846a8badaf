#include <algorithm>
#include <array>

#include "base/names.hpp"
#include "io/csv/cursor.hpp"
#include "io/csv/layout.hpp"

namespace riata::io {
namespace {

constexpr std::array<std::string_view, 9> total_labels = {"total",   "totals", "grand total", "subtotal", "sum",
                                                          "average", "mean",   "summe",       "gesamt"};

/// Where the last line that is not empty starts, or npos.
std::size_t last_line(std::string_view text, char separator) {
  const std::size_t last = text.find_last_not_of(std::string(" \t\r\n\"") + separator);
  return last == std::string_view::npos ? last : text.find_last_of("\r\n", last) + 1;
}

std::string first_filled_cell(Cursor& cursor) {
  std::string label;
  for (cursor.start_row(); !cursor.row_ended();) {
    const std::string_view cell = cursor.cell();
    if (label.empty()) label = cell;
  }
  return label;
}

void refuse_totals(const Block& block, char separator, const std::string& file) {
  const std::string_view text = block.text;
  const std::size_t start = last_line(text, separator);
  if (start == std::string_view::npos) return;
  Cursor last(text.substr(start), separator);
  const std::string label = first_filled_cell(last);
  if (std::ranges::find(total_labels, lower_case(label.substr(0, label.find(':')))) == total_labels.end()) return;
  // A label that the rows above also have is a level, as "average" is beside "good" and "poor".
  for (Cursor above(text.substr(0, start), separator); !above.at_end();) {
    if (first_filled_cell(above) == label) return;
  }
  fail_at(file, block.first_line + count_lines(text.substr(0, start)),
          "the last row, {}, looks like a row of totals; pass --skip-footer 1 to leave it out, or --skip-footer 0 if "
          "it is data",
          in_quotes(label));
}

}  // namespace

void trim_footer(Block& block, const Layout& layout, const std::string& file, std::optional<int> footer_lines) {
  if (!footer_lines) {
    refuse_totals(block, layout.separator, file);
    return;
  }
  for (int line = 0; line < *footer_lines; ++line) {
    const std::size_t start = last_line(block.text, layout.separator);
    if (start == std::string_view::npos) {
      fail("--skip-footer is {}, but a footer must lie below the header and within the last {} kB of {}", *footer_lines,
           BlockReader::tail_bytes >> 10U, file);
    }
    block.text.resize(start);
  }
}

}  // namespace riata::io
