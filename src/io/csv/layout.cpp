#include "io/csv/layout.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "base/names.hpp"
#include "io/csv/cursor.hpp"
#include "io/csv/headerless.hpp"
#include "io/csv/sample.hpp"

namespace riata::io {
namespace {

constexpr std::size_t sample_bytes = 1U << 15U;
constexpr Index least_sample_lines = 4;  // A title, the header and two rows, however wide they are.

/// Whole lines from the reader's position.
std::string_view peek_lines(BlockReader& reader, Index lines, const std::string& file) {
  for (std::size_t bytes = sample_bytes;; bytes *= 2) {
    const std::string_view ahead = reader.peek(bytes);
    if (reader.stream().ended()) return ahead;
    const std::string_view text = ahead.substr(0, ahead.find_last_of("\r\n", ahead.size() - 2) + 1);
    if (count_lines(text) >= lines || (bytes > longest_line && !text.empty())) return text;
    if (bytes > longest_line) fail("{} has a line that is longer than the limit of {} MB", file, longest_line >> 20U);
  }
}

bool is_value(Shape shape) { return is_number(shape) || is_date(shape); }

/// Counts the columns in which `upper` has a word above a number or a date, or a date above a number.
Index words_above_values(const SampleRow& upper, const SampleRow& lower) {
  Index count = 0;
  for (std::size_t j = 0; j < std::min(upper.shapes.size(), lower.shapes.size()); ++j) {
    const bool date_above_number = is_date(upper.shapes[j]) && is_number(lower.shapes[j]);
    if (date_above_number || (upper.shapes[j] >= Shape::boolean && is_value(lower.shapes[j]))) ++count;
  }
  return count;
}

/// The position of the row that follows the titles and comments.
std::size_t find_top_row(const Sample& sample) {
  const std::vector<SampleRow>& rows = sample.rows;
  const std::size_t first = std::ranges::find(rows, sample.width, &SampleRow::width) - rows.begin();
  // A header may be a cell short or long. If it is further off, the message should be about that.
  for (std::size_t above = first; rows[first].values > 0 && above-- > 0;) {
    if (rows[above].values == 0 && 2 * rows[above].width > sample.width) return above;
  }
  // A title may happen to have as many words as the table has columns. An empty line sets it apart from the header.
  if (first + 2 < rows.size() && rows[first + 1].line > rows[first].line + 1 && rows[first + 1].values == 0 &&
      words_above_values(rows[first + 1], rows[first + 2]) > 1)
    return first + 1;
  // A spreadsheet pads its titles with separators to the width of the table.
  const Index full = std::ranges::max(rows, {}, &SampleRow::filled).filled;
  const auto is_remark = [&](const SampleRow& row) { return 2 * row.filled <= full || row.label.starts_with('#'); };
  std::size_t top = first;
  while (top < rows.size() && is_remark(rows[top])) ++top;
  if (top == first || top == rows.size()) return first;
  const bool has_values = std::ranges::any_of(rows, [](const SampleRow& row) { return row.values > 0; });
  const bool below_title = rows[top - 1].filled == 1 && full > 2;
  if ((rows[top].values == 0 && has_values) || below_title) return top;
  return rows[top - 1].label.starts_with('#') ? top - 1 : first;
}

/// The names of a model settle it. So does a model or an earlier file that had no header.
bool has_header(std::span<const SampleRow> rows, std::span<const std::string> top, const ReadOptions& options) {
  if (rows.size() > 1 && words_above_values(rows[0], rows[1]) > 0) return true;
  if (std::ranges::any_of(top, [&](const std::string& name) { return options.expected.contains(name); })) return true;
  return headerless_width(options) == 0 && (rows[0].values == 0 || rows[0].counts_up);
}

/// ", or see --a, --b" for those of the options that were not given.
std::string other_options(std::initializer_list<std::pair<std::string_view, bool>> given) {
  std::string advice;
  for (const auto& [name, is_given] : given) {
    if (!is_given) advice += (advice.empty() ? ", or see " : ", ") + spell_option(name);
  }
  return advice;
}

/// R's write.table starts each row with a name of its own, and gives that column none.
bool has_row_names(std::span<const SampleRow> rows) {
  std::unordered_set<std::string_view> seen;
  for (const SampleRow& row : rows) {
    const bool is_row_number = row.label == std::to_string(seen.size() + 1);
    if (!row.label_quoted && !is_row_number && row.shapes.front() != Shape::word) return false;
    if (!seen.insert(row.label).second) return false;
  }
  return true;
}

std::vector<std::string> read_names(std::string_view row, char separator, const std::string& file, Index line) {
  std::vector<std::string> names;
  Cursor cursor(row, separator);
  for (cursor.start_row(); !cursor.row_ended();) names.push_back(canonical(cursor.cell()));
  if (!cursor.fault().empty()) fail_at(file, line, "{}", cursor.fault());
  return names;
}

/// Makes up for the ways in which programs write a header of another width than the rows.
void align_names(std::vector<std::string>& names, const Sample& sample, std::span<const SampleRow> data,
                 const std::string& file, Layout& layout) {
  if (std::ssize(names) == sample.width + 1 && names.front() == "#") names.erase(names.begin());
  if (std::ssize(names) + 1 == sample.width && has_row_names(data)) {
    names.emplace(names.begin());
    layout.notices.push_back(
        {"row_names",
         fmt::format("{} has one name fewer than cells, so each row's first cell is taken as its name", file),
         {{"file", std::string(file)}}});
  }
}

void name_columns(std::vector<std::string> names, std::span<const SampleRow> data, const std::string& file,
                  const ReadOptions& options, Layout& layout) {
  layout.most_width = std::ssize(names);
  std::unordered_map<std::string_view, Index> seen(names.size());
  for (Index j = 0; j < std::ssize(names); ++j) {
    // R and pandas leave the name of the row labels blank.
    if (names[j].empty() && j > 0) continue;
    if (const auto [earlier, is_new] = seen.emplace(names[j], j); !is_new) {
      fail("{} has two columns named {}, numbers {} and {}; rename one{}", file, in_quotes(names[j]),
           earlier->second + 1, j + 1,
           other_options(
               {{"skip_lines", options.skip_lines.has_value()}, {"header_rows", options.header_rows.has_value()}}));
    }
    layout.names.push_back(names[j]);
    layout.positions.push_back(j);
  }
  layout.least_width = layout.positions.back() + 1;
  const auto has_gap = [&](const SampleRow& row) { return !row.trails && row.last_filled < layout.most_width; };
  layout.may_trail =
      std::ranges::none_of(data, has_gap) || 2 * std::ranges::count(data, true, &SampleRow::trails) > std::ssize(data);
  const bool filled_past_names =
      std::ranges::any_of(data, [&](const SampleRow& row) { return row.last_filled > layout.least_width; });
  if (std::ssize(layout.names) < layout.least_width || (filled_past_names && layout.most_width > layout.least_width)) {
    layout.notices.push_back({"unnamed_columns",
                              fmt::format("{} has columns without a name, which are left out", file),
                              {{"file", std::string(file)}}});
  }
}

/// Moves past the lines that the user or Excel's "sep=;" says are no part of the table. Returns their bytes.
std::size_t skip_preamble(BlockReader& reader, const std::string& file, int lines, std::optional<char>& separator) {
  constexpr std::string_view hint = "sep=";
  const std::string_view start = reader.peek(sample_bytes);
  if (start.starts_with(hint) && start.size() > hint.size() + 1 && is_line_end(start[hint.size() + 1])) {
    if (!separator && std::string_view(",;|\t").contains(start[hint.size()])) separator = start[hint.size()];
    lines = std::max(lines, 1);
  }
  std::size_t skipped = 0;
  while (lines > 0) {
    const std::string_view text = peek_lines(reader, 1, file);
    if (text.empty()) break;
    Cursor cursor(text, ',');
    for (; lines > 0 && !cursor.at_end(); --lines) cursor.skip_line();
    const std::size_t bytes = cursor.position() - text.data();
    reader.skip(bytes);
    skipped += bytes;
  }
  return skipped;
}

}  // namespace

Layout find_layout(BlockReader& reader, const Source& source, const ReadOptions& options) {
  const std::string& file = source.name();
  std::optional<char> separator = source.separator();
  Layout layout{.data_start = skip_preamble(reader, file, options.skip_lines.value_or(0), separator)};
  std::string_view text = peek_lines(reader, least_sample_lines + options.header_rows.value_or(0), file);
  // UTF-16 has a NUL in every other byte. Exports of fixed width leave some too, but not in their first line.
  if (text.substr(0, text.find_first_of("\r\n")).contains('\0')) {
    fail("{} is not text or another format that riata reads{}", file,
         options.encoding.empty()
             ? "; if it is UTF-16 without a byte order mark, pass " + spell_option("encoding", "UTF-16LE")
             : ", or else its encoding is not " + options.encoding);
  }
  const Sample sample = take_sample(text, separator, options);
  if (sample.rows.empty()) fail("{} is empty{}", file, layout.data_start > 0 ? " below the skipped lines" : "");
  if (sample.width > most_columns)
    fail("{} has {} columns, and the limit is {}; svmlight files may have more", file, sample.width, most_columns);
  layout.separator = sample.separator;
  layout.advice = other_options({{"separator", separator.has_value()},
                                 {"skip_lines", options.skip_lines.has_value()},
                                 {"skip_footer", options.skip_footer.has_value()}});
  text = sample.text;

  const std::size_t top = options.skip_lines ? 0 : find_top_row(sample);
  const std::span rows = std::span(sample.rows).subspan(top);
  const auto line_of = [&](const SampleRow& row) { return reader.line() + row.line; };
  if (top > 0)
    layout.notices.push_back(
        {"lines_above_table",
         fmt::format("{} has its table from line {}; what is above is left out ({} overrides this)", file,
                     line_of(rows[0]), spell_option("skip_lines")),
         {{"file", std::string(file)}, {"line", line_of(rows[0])}}});
  std::vector<std::string> names =
      read_names(text.substr(rows[0].start, rows[0].end - rows[0].start), sample.separator, file, line_of(rows[0]));
  const std::size_t header_rows =
      std::min<std::size_t>(options.header_rows.value_or(has_header(rows, names, options) ? 1 : 0), rows.size());
  const std::size_t header_end = header_rows == 0 ? rows[0].start : rows[header_rows - 1].end;
  const std::span data = rows.subspan(header_rows);
  if (!options.header_rows && header_rows == 1 && data.size() > 2 && data[0].values == 0 &&
      std::min(words_above_values(data[0], data[1]), words_above_values(data[0], data[2])) > 1) {
    fail_at(file, line_of(data[0]),
            "this looks like a second header row, as of units; pass {} to leave it out, "
            "{} if it holds the names, or {} if it is data",
            spell_option("header_rows", 2), spell_option("skip_lines", line_of(data[0]) - 1),
            spell_option("header_rows", 1));
  }

  if (!options.allow_totals && !options.header_rows && header_rows == 1 && data.size() > 2) {
    refuse_leading_totals(text.substr(data[0].start), sample.separator, file, line_of(data[0]));
  }

  if (header_rows == 0) {
    names = numbered_names(sample.width, file, options, layout.notices);
    layout.headerless = true;
  } else {
    align_names(names, sample, data, file, layout);
    const bool is_distinct = rows[0].values < rows[0].filled &&
                             (sample.width > 1 || (!data.empty() && words_above_values(rows[0], data[0]) > 0));
    if (is_distinct)
      layout.header = text.substr(rows[0].start, text.find_last_not_of("\r\n", header_end - 1) + 1 - rows[0].start);
  }
  name_columns(std::move(names), data, file, options, layout);
  if (!data.empty()) layout.row_bytes = static_cast<Index>((data.back().end - header_end) / data.size());
  reader.skip(header_end);
  layout.data_start += header_end;
  return layout;
}

}  // namespace riata::io
