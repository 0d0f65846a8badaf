#include "io/csv/escapes.hpp"

#include "io/csv/cursor.hpp"

namespace riata::io {
namespace {

/// Counts the rows whose quotes are malformed, and the quotes that stand in unquoted cells.
Index stray_quotes(std::string_view lines, char separator) {
  Index count = 0;
  for (Cursor cursor(lines, separator); !cursor.at_end();) {
    for (cursor.start_row(); !cursor.row_ended();) {
      if (cursor.cell().contains('"') && !cursor.quoted()) ++count;
    }
    if (!cursor.fault().empty()) ++count;
  }
  return count;
}

void double_quotes(std::string& lines, char separator) {
  bool quoted = false;
  for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
    const bool before_quote = lines[at + 1] == '"';
    if (quoted && (lines[at] == '\\' || (lines[at] == '"' && before_quote))) {
      if (before_quote) lines[at] = '"';
      ++at;
    } else if (lines[at] == '"') {
      quoted = !quoted && starts_cell(lines, at, separator);
    }
  }
}

}  // namespace

void double_escaped_quotes(std::string& text, char separator) {
  const std::string_view lines(text.data(), whole_lines(text));
  const Index strays = lines.contains(R"(\")") ? stray_quotes(lines, separator) : 0;
  if (strays == 0) return;
  std::string doubled(lines);
  double_quotes(doubled, separator);
  if (stray_quotes(doubled, separator) < strays) text.replace(0, doubled.size(), doubled);
}

}  // namespace riata::io
