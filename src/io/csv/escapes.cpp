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

std::optional<std::string> with_doubled_quotes(std::string_view lines, char separator) {
  const Index strays = lines.contains(R"(\")") ? stray_quotes(lines, separator) : 0;
  if (strays == 0) return std::nullopt;
  std::string doubled(lines);
  double_quotes(doubled, separator);
  if (stray_quotes(doubled, separator) >= strays) return std::nullopt;
  return doubled;
}

}  // namespace riata::io
