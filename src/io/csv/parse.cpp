#include "io/csv/parse.hpp"

#include <algorithm>
#include <utility>

#include "io/csv/rows.hpp"
#include "table/cell/decimal.hpp"
#include "table/cells.hpp"

namespace riata::io {

void ParsedBlock::keep_remainder(const double& number, std::string_view text) {
  remainders.resize(numbers.size());
  remainders[&number - numbers.data()] = remainder_of(text, number);
}

BlockParser::BlockParser(const Layout& layout, std::span<const Index> positions, const std::string& file,
                         const ReadOptions& options, bool every_row)
    : layout_(layout), file_(file), cells_(options.cells()), every_row_(every_row), fields_(layout.least_width + 1) {
  for (const Index position : positions) {
    fields_[layout.positions[position]].column = static_cast<std::int32_t>(cell_of_.size());
    cell_of_.push_back(layout.positions[position]);
  }
}

void BlockParser::set_readings(std::vector<Reading> readings) {
  readings_ = std::move(readings);
  std::int32_t texts = 0;
  std::int32_t others = 0;
  for (std::size_t column = 0; column < readings_.size(); ++column) {
    const Reading& reading = readings_[column];
    Field& field = fields_[cell_of_[column]];
    field.is_text = reading.kind == Column::Kind::text;
    field.slot = field.is_text ? texts++ : others++;
    field.is_plain = reading.kind == Column::Kind::number && reading.unit.empty();
    // Between commas, a number with a decimal comma is in quotes and takes the slow path.
    field.mark = reading.mark() == layout_.separator ? no_mark : reading.mark();
  }
  text_columns_ = texts;
}

/// read_cells(field, cursor) consumes one or more cells from a wanted one on, and returns how many. end_row(line)
/// returns whether to go on.
template <class ReadCells, class EndRow>
void BlockParser::walk(const Block& block, const ReadCells& read_cells, const EndRow& end_row) const {
  for (RowCursor cursor(block, layout_, file_, every_row_); cursor.next_row();) {
    Index width = 0;
    while (width < layout_.least_width && !cursor.row_ended()) {
      if (fields_[width].column == unwanted) {
        cursor.cell();
        ++width;
      } else {
        width += read_cells(fields_[width], cursor);
      }
    }
    cursor.finish_row(width);
    if (!end_row(cursor.row_line())) return;
  }
}

std::vector<CellTally> BlockParser::tally(const Block& block, Index most_rows) const {
  std::vector<CellTally> tallies(cell_of_.size());
  const auto read_cell = [&](const Field& field, Cursor& cursor) {
    const Place place{.file = file_, .line = cursor.line()};
    const std::string_view text = cursor.cell();
    tallies[field.column].add(cells_.read(text), text, place);
    return 1;
  };
  walk(block, read_cell, [&](Index) { return --most_rows > 0; });
  return tallies;
}

/// The loop that most of a large file goes through. It takes numbers for as long as they are plain, bare or in quotes.
Index BlockParser::read_plain_numbers(const Field& first, Cursor& cursor, const char* end, ParsedBlock& parsed,
                                      Index row) const {
  double* const numbers = parsed.numbers.data() + row;
  const Index capacity = parsed.capacity;
  const char separator = layout_.separator;
  const char* at = cursor.position();
  const Field* field = &first;
  for (; field->is_plain; ++field) {
    const bool quoted = *at == '"';
    const char* const start = quoted ? at + 1 : at;
    double& number = numbers[field->slot * capacity];
    const char* stop = scan_decimal(start, end, field->mark, number);
    if (stop == nullptr) break;
    if (is_long(number)) [[unlikely]]
      parsed.keep_remainder(number, {start, stop});
    if (quoted && *stop++ != '"') break;
    if (*stop != separator || separator == blank_run) {
      if (!cursor.end_cell_at(stop)) break;
      if (cursor.row_ended()) return field + 1 - &first;
      at = cursor.position();
    } else {
      at = stop + 1;
    }
  }
  cursor.resume_at(at);
  return field - &first;
}

bool BlockParser::parse(const Block& block, ParsedBlock& parsed) const {
  // Each cell of a row takes at least a byte. One more row is for the start of one that turns out to be too short.
  const Index capacity = parsed.capacity = std::min(block.lines, std::ssize(block.text) / layout_.least_width) + 1;
  parsed.numbers.resize(capacity * (std::ssize(readings_) - text_columns_));
  parsed.codes.resize(capacity * text_columns_);
  parsed.levels.assign(text_columns_, {});
  parsed.lines.clear();
  parsed.remainders.clear();
  const char* const end = block.text.data() + block.text.size();
  double* numbers = parsed.numbers.data();
  Index row = 0;
  bool fits = true;
  const auto read_cells = [&](const Field& field, Cursor& cursor) -> Index {
    const Index at = field.slot * capacity + row;
    if (field.is_plain) {
      if (const Index count = read_plain_numbers(field, cursor, end, parsed, row); count > 0) return count;
    }
    const std::string_view text = cursor.cell();
    if (field.is_text) {
      parsed.codes[at] = 2 * parsed.levels[field.slot].add(text) + (cursor.quoted() ? 1 : 0);
    } else if (const std::optional<double> value = readings_[field.column].value(cells_.read(text))) {
      numbers[at] = *value;
      if (is_long(*value)) parsed.keep_remainder(numbers[at], text);
    } else {
      fits = false;
    }
    return 1;
  };
  walk(block, read_cells, [&](Index line) {
    parsed.lines.push_back(line);
    ++row;
    return fits;
  });
  parsed.rows = row;
  for (const Field& field : fields_) {
    if (field.column != unwanted && !field.is_text)
      cells_.blank(std::span(numbers + field.slot * capacity, row), readings_[field.column].kind);
  }
  return fits;
}

void BlockParser::append(const ParsedBlock& parsed, Index column, ColumnBuilder& builder) const {
  const Field& field = fields_[cell_of_[column]];
  if (field.is_text) {
    append_text(parsed, field.slot, builder);
    return;
  }
  const auto own = [&]<class T>(const std::vector<T>& all) {
    return all.empty() ? std::span<const T>() : std::span(all).subspan(field.slot * parsed.capacity, parsed.rows);
  };
  builder.add(readings_[column].kind, own(parsed.numbers), own(parsed.remainders),
              {.file = file_, .notation = readings_[column].notation(options())});
}

void BlockParser::append_text(const ParsedBlock& parsed, Index slot, ColumnBuilder& builder) const {
  const std::span codes = std::span(parsed.codes).subspan(slot * parsed.capacity, parsed.rows);
  const std::vector<std::string>& levels = parsed.levels[slot].levels();
  std::vector<Index> counts(2 * levels.size());
  std::vector<Index> first_rows;
  for (Index row = 0; row < parsed.rows; ++row) {
    if (counts[codes[row]]++ == 0) first_rows.push_back(row);
  }
  std::vector<std::int32_t> recode(counts.size());
  for (const Index row : first_rows) {
    const std::int32_t code = codes[row];
    const std::string& level = levels[code / 2];
    recode[code] = builder.code(level, code % 2 == 1 ? Quoting::quoted : Quoting::bare, cells_);
    if (CellTally* tally = builder.text_tally())
      tally->add(cells_.read(level), level, {.file = file_, .line = parsed.lines[row]}, counts[code]);
  }
  builder.add(codes, recode, {.file = file_});
}

}  // namespace riata::io
