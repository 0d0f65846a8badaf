#include "io/stored_column.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/names.hpp"
#include "io/csv/cursor.hpp"
#include "table/cells.hpp"

namespace riata::io {
namespace {

using Kind = Column::Kind;

constexpr double gap = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t probed_levels = 64;  // Enough to tell text, whose levels may be millions, from values.

void blank_missing_levels(Column& piece, const std::vector<std::string>& spellings) {
  if (spellings.empty()) return;
  std::vector<std::int32_t> recode;
  std::vector<std::string> kept;
  for (std::string& level : piece.levels) {
    const bool missing = std::ranges::find(spellings, level) != spellings.end();
    recode.push_back(missing ? Column::missing_code : static_cast<std::int32_t>(kept.size()));
    if (!missing) kept.push_back(std::move(level));
  }
  piece.levels = std::move(kept);
  for (std::int32_t& code : piece.codes) code = code == Column::missing_code ? code : recode[code];
}

/// Whether most of the first levels are dates or numbers. Plain digits that were stored as strings are codes.
bool spell_values(std::span<const std::string> levels, const CellReader& cells) {
  Index balance = 0;
  bool all_plain = true;
  for (const std::string& level : levels.first(std::min(levels.size(), probed_levels))) {
    const Shape shape = cells.read(trimmed(level)).shape;
    if (shape == Shape::missing) continue;
    const bool is_value = is_number(shape) || is_date(shape);
    balance += is_value ? 1 : -1;
    all_plain = all_plain && (!is_value || parse_cell(level, Kind::number));
  }
  return balance > 0 && !all_plain;
}

}  // namespace

void StoredColumn::add(Column piece, const CellReader& cells, ColumnBuilder& builder) {
  if (piece.kind == Kind::text) {
    blank_missing_levels(piece, options_->missing);
    read_strings(piece, cells, builder.request());
  }
  if (piece.kind == Kind::number) {
    for (const double missing : cells.missing_numbers()) std::ranges::replace(piece.numbers, missing, gap);
  }
  rows_ += piece.size();
  builder.add(piece,
              {.file = file_, .stored = true, .notation = reading_ ? reading_->notation(*options_) : Notation{}});
}

void StoredColumn::read_strings(Column& piece, const CellReader& cells, const ColumnRequest& request) {
  if (piece.levels.empty() || request.kind == Kind::text || (stays_text_ && !request.kind)) return;
  if (!reading_ && !spell_values(piece.levels, cells)) {
    stays_text_ = true;
    return;
  }
  std::vector<Cell> judged;
  judged.reserve(piece.levels.size());
  for (const std::string& level : piece.levels) judged.push_back(cells.read(trimmed(level)));
  for (Index row = 0; row < piece.size(); ++row) {
    const std::int32_t code = piece.codes[row];
    if (code == Column::missing_code) continue;
    tally_.add(judged[code], piece.levels[code], {.file = file_, .line = rows_ + row + 1});
  }
  const Reading reading = decide_readings({&tally_, 1}, {&request, 1}, ',', *options_).front();
  if (reading_ && !reading_->agrees_with(reading)) {
    fail("column {} of {} is written in another way from row {} on; pass {}, {} or {}", in_quotes(request.name), file_,
         rows_ + 1, spell_option("date_order"), spell_option("decimal"), spell_option("categorical"));
  }
  stays_text_ = reading.kind == Kind::text;
  if (stays_text_) return;
  reading_ = reading;
  Column values{.kind = reading.kind};
  values.numbers.reserve(piece.codes.size());
  for (const std::int32_t code : piece.codes)
    values.numbers.push_back(code == Column::missing_code ? gap : reading.value(judged[code]).value_or(gap));
  piece = std::move(values);
}

}  // namespace riata::io
