#pragma once

#include <string>
#include <string_view>

#include "io/csv/cursor.hpp"
#include "io/csv/layout.hpp"

namespace riata::io {

/// Walks through the rows of a block that are data, and holds each to the table's width.
class RowCursor : public Cursor {
 public:
  /// The arguments must outlive it. With `every_row`, a row whose cells are all empty is data.
  RowCursor(const Block& block, const Layout& layout, const std::string& file, bool every_row);

  /// Goes to the first cell of the next row, if there is one.
  bool next_row() {
    while (!at_end()) {
      if (skip_header()) continue;
      start_row();
      row_line_ = line();
      if ((every_row_ && (layout_.most_width == 1 || !row_is_blank())) || !row_is_empty()) return true;
      skip_line();
    }
    return false;
  }

  /// Passes over what is left of a row after this many cells. Throws if the row is malformed.
  void finish_row(Index width) {
    if (!row_ended() || width < layout_.least_width || !fault().empty()) check_rest(width);
  }

  /// The next cell with all of its padding, unless blanks are the separator.
  std::string_view cell_as_written();

  [[nodiscard]] Index row_line() const { return row_line_; }

 private:
  /// Files that were joined by `cat` each bring their header, and their byte order mark.
  bool skip_header() {
    if (*position() == byte_order_mark.front() && rest().starts_with(byte_order_mark))
      resume_at(position() + byte_order_mark.size());
    const std::string& header = layout_.header;
    if (header.empty() || *position() != header.front() || !rest().starts_with(header)) return false;
    if (!is_line_end(rest()[header.size()])) return false;
    for (Index lines = count_lines(header); lines >= 0; --lines) skip_line();
    return true;
  }

  void check_rest(Index width);

  const char* begin_;
  const Layout& layout_;
  const std::string& file_;
  bool every_row_;
  Index row_line_ = 0;
};

}  // namespace riata::io
