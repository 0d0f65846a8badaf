#include "table/reader.hpp"

#include <limits>
#include <ranges>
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
    const Column text = to_text(column);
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
  const Column text = column.kind == input_->kind ? to_text(column)
                                                  : to_text({.kind = input_->kind, .numbers = std::move(cells.owned)});
  return assign(text, match_formatted(text.levels, column.precision));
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

/// A model of format 1 has each level as its double prints, which for a float32 or a long number is another spelling.
InputReader::Positions InputReader::match_formatted(std::span<const std::string> levels, int precision) const {
  Positions positions = match_spelling(levels);
  const bool single = precision == std::numeric_limits<float>::digits;
  for (auto&& [level, position] : std::views::zip(levels, positions)) {
    const std::optional<double> value = position == Cells::unknown ? read_plain_number(level) : std::nullopt;
    if (!value) continue;
    const std::string as_double = format_cell(single ? static_cast<float>(*value) : *value, Kind::number);
    if (single || as_double.contains('e')) position = positions_.find(as_double);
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
    if (!value) continue;
    const std::int64_t remainder = is_long(*value) ? remainder_of(input_->levels[level], *value) : 0;
    const auto found = codes.find(format_level(*value, kind, remainder));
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
