#include "io/csv/rows.hpp"

#include "base/names.hpp"

namespace riata::io {
namespace {

/// In a file of one column a blank line is a row, but not at the very end.
std::string_view rows_of(const Block& block) {
  const std::string_view text = block.text;
  return block.last ? text.substr(0, text.find_last_not_of("\r\n") + 2) : text;
}

}  // namespace

RowCursor::RowCursor(const Block& block, const Layout& layout, const std::string& file, bool every_row)
    : Cursor(rows_of(block), layout.separator, block.first_line),
      begin_(position()),
      layout_(layout),
      file_(file),
      every_row_(every_row) {}

std::string_view RowCursor::cell_as_written() {
  const std::string_view cell = padded_cell();
  if (quoted() || layout_.separator == blank_run) return cell;
  const std::size_t start =
      std::string_view(begin_, cell.begin()).find_last_not_of(layout_.separator == '\t' ? " " : " \t") + 1;
  return {begin_ + start, cell.end()};
}

void RowCursor::check_rest(Index width) {
  Index filled = width;
  for (; !row_ended(); ++width) {
    if (!cell().empty()) filled = width + 1;
  }
  if (!fault().empty()) fail_at(file_, row_line_, "{}", fault());
  if (width >= layout_.least_width && (layout_.may_trail ? filled : width) <= layout_.most_width) return;
  const bool trails = width > layout_.most_width && filled <= layout_.most_width;
  const std::string separator = layout_.separator == blank_run ? "spaces"
                                : layout_.separator == '\t'    ? "tabs"
                                                               : in_quotes({&layout_.separator, 1});
  fail_at(file_, row_line_, "the row has {}, but the table has {}, separated by {}; {}", count_of(width, "cell"),
          count_of(layout_.least_width, "column"), separator,
          trails ? "its last is empty, as in other rows, so a cell may have been cut in two; correct the row"
                 : "correct the row" + layout_.advice);
}

}  // namespace riata::io
