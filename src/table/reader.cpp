#include "table/reader.hpp"

#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata {

using Kind = Column::Kind;

InputReader::InputReader(const Input& input) : input_(&input) {
  for (const std::string& level : input.levels) positions_.add(level);
}

Cells InputReader::read(const Column& column, const RowNumbers& rows) const {
  if (input_->kind == Kind::text) {
    if (column.kind == Kind::text) return assign(column, match_spelling(column.levels));
    const Column text = to_text(column.numbers, column.kind);
    return assign(text, match_value(text.levels, column.kind));
  }
  Cells cells;
  if (column.kind == input_->kind) {
    cells.borrowed = column.numbers;
  } else {
    cells.owned = to_numbers(column, input_->kind, rows);
  }
  cells.missing = count_missing(cells.numbers(), column.name, rows);
  if (!input_->categorical()) return cells;
  const Column text = to_text(cells.numbers(), input_->kind);
  return assign(text, match_spelling(text.levels));
}

Cells InputReader::take(Column column, const RowNumbers& rows) const {
  Cells cells = read(column, rows);
  if (!std::exchange(cells.borrowed, {}).empty()) cells.owned = std::move(column.numbers);
  return cells;
}

InputReader::Positions InputReader::match_spelling(std::span<const std::string> levels) const {
  Positions positions;
  positions.reserve(levels.size());
  for (const std::string& level : levels) {
    const std::int32_t exact = positions_.find(level);
    positions.push_back(exact != Cells::unknown ? exact : positions_.find(without_point_zero(level)));
  }
  return positions;
}

/// Text such as "007" or "T" loses its spelling in a file where the whole column looks like numbers or booleans.
InputReader::Positions InputReader::match_value(std::span<const std::string> levels, Kind kind) const {
  Positions positions(levels.size(), Cells::unknown);
  std::unordered_map<std::string_view, std::size_t> codes;
  for (std::size_t code = 0; code < levels.size(); ++code) codes.emplace(levels[code], code);
  for (std::int32_t level = 0; level < std::ssize(input_->levels); ++level) {
    const std::optional<double> value = parse_cell(input_->levels[level], kind);
    const auto found = value ? codes.find(format_cell(*value, kind)) : codes.end();
    if (found == codes.end()) continue;
    if (const std::int32_t other = std::exchange(positions[found->second], level); other != Cells::unknown) {
      fail("column {} holds the {} {}, which may be the model's level {} or {}; give the column as text",
           in_quotes(input_->name), kind_name(kind), found->first, in_quotes(input_->levels[other]),
           in_quotes(input_->levels[level]));
    }
  }
  return positions;
}

Cells InputReader::assign(const Column& text, const Positions& positions) const {
  const auto of_missing = input_->missing_level ? static_cast<std::int32_t>(input_->levels.size()) : Cells::unknown;
  Cells cells;
  cells.levels.resize(text.codes.size());
  for (std::size_t row = 0; row < text.codes.size(); ++row) {
    const std::int32_t code = text.codes[row];
    cells.levels[row] = code == Column::missing_code ? of_missing : positions[code];
    if (cells.levels[row] != Cells::unknown) continue;
    if (code == Column::missing_code) {
      ++cells.missing;
    } else if (cells.unseen++ == 0) {
      cells.first_unseen = text.levels[code];
    }
  }
  return cells;
}

}  // namespace riata
