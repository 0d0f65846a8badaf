#include "table/cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/names.hpp"
#include "linalg/types.hpp"
#include "table/cell/date.hpp"
#include "table/levels.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr double most_days = 2'900'000;  // The year 9999 is about as far as four digits go.

[[noreturn]] void reject_cell(const Column& column, Index row, std::string_view cell, Kind wanted) {
  fail("column {} holds {} in row {}, where a {} is needed", in_quotes(column.name), in_quotes(cell), row,
       kind_name(wanted));
}

}  // namespace

std::string_view kind_name(Kind kind) {
  static constexpr std::array<std::string_view, 4> names{"number", "boolean", "date", "text"};
  return names[static_cast<std::size_t>(kind)];
}

std::optional<double> parse_cell(std::string_view text, Kind kind) {
  text = trimmed(text);
  const std::optional<double> number = read_plain_number(text);
  if (kind != Kind::date && (number || kind != Kind::boolean)) return number;
  const Cell cell = (kind == Kind::date ? read_date(text) : read_keyword(text)).value_or(Cell{});
  // 2011-12 may be a season, which only its column can tell.
  const bool dated = cell.shape == Shape::date && text.size() > std::string_view("2011-12").size();
  if (dated || cell.shape == Shape::boolean || cell.shape == Shape::answer) return cell.value;
  return std::nullopt;
}

std::string format_cell(double value, Kind kind) {
  if (kind == Kind::boolean && (value == 0 || value == 1)) return value == 0 ? "false" : "true";
  if (kind == Kind::date && std::abs(value) < most_days) return format_date(value);
  return fmt::format("{}", value + 0.0);  // Adding zero takes the sign from −0.
}

std::string_view without_point_zero(std::string_view text) {
  if (!text.ends_with(".0")) return text;
  const std::string_view whole = text.substr(0, text.size() - 2);
  const std::string_view digits = whole.substr(whole.starts_with('-') ? 1 : 0);
  return !digits.empty() && digits.find_first_not_of("0123456789") == std::string_view::npos ? whole : text;
}

std::vector<double> to_numbers(const Column& column, Kind kind, const RowNumbers& rows) {
  if (column.kind != Kind::text) {
    // Days and plain numbers are on different scales, so one in place of the other is a mistake.
    const auto seen = std::ranges::find_if_not(column.numbers, [](double value) { return std::isnan(value); });
    if ((column.kind == Kind::date) != (kind == Kind::date) && seen != column.numbers.end()) {
      reject_cell(column, rows.of(seen - column.numbers.begin()), format_cell(*seen, column.kind), kind);
    }
    return column.numbers;
  }
  std::vector<std::optional<double>> parsed;
  parsed.reserve(column.levels.size());
  for (const std::string& level : column.levels) parsed.push_back(parse_cell(level, kind));
  std::vector<double> values(column.codes.size(), undefined);
  for (Index row = 0; row < column.size(); ++row) {
    const std::int32_t code = column.codes[row];
    if (code == Column::missing_code) continue;
    const std::optional<double>& value = parsed[code];
    if (!value) reject_cell(column, rows.of(row), column.levels[code], kind);
    values[row] = *value;
  }
  return values;
}

bool has_long_numbers(std::span<const double> values) { return std::ranges::any_of(values, is_long); }

std::int64_t remainder_of(std::uint64_t low_bits, double value) {
  if (std::isinf(value)) return 0;
  const auto rounded = static_cast<std::uint64_t>(std::fmod(std::abs(value), 0x1p64));
  return static_cast<std::int64_t>(value < 0 ? low_bits + rounded : low_bits - rounded);
}

std::int64_t remainder_of(std::string_view text, double value) {
  std::uint64_t low_bits = 0;
  for (const char byte : without_point_zero(text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0))) {
    if (!is_digit(byte)) return 0;
    low_bits = 10 * low_bits + static_cast<unsigned>(byte - '0');
  }
  return remainder_of(value < 0 ? -low_bits : low_bits, value);
}

std::string format_level(double value, Kind kind, std::int64_t remainder, int precision) {
  constexpr double most_exact = 0x1p116;  // Past it, a remainder may not fit its 64 bits, and only tells values apart.
  if (kind != Kind::number) return format_cell(value, kind);
  if (std::abs(value) >= most_exact)
    return remainder == 0 ? format_cell(value, kind) : fmt::format("{}{:+}", value, remainder);
  if (is_long(value)) return fmt::format("{}", static_cast<__int128>(value) + remainder);
  const bool single = precision == std::numeric_limits<float>::digits && value != std::trunc(value);
  return single ? fmt::format("{}", static_cast<float>(value)) : format_cell(value, kind);
}

Column to_text(const Column& values) {
  using Exact = std::pair<double, std::int64_t>;
  const auto hash = [](const Exact& x) {
    return stable_hash(std::bit_cast<std::uint64_t>(x.first) + stable_hash(x.second));
  };
  std::unordered_map<Exact, std::int32_t, decltype(hash)> codes;
  LevelIndex levels;
  Column text{.name = values.name, .kind = Kind::text};
  text.codes.reserve(values.numbers.size());
  for (std::size_t row = 0; row < values.numbers.size(); ++row) {
    if (std::isnan(values.numbers[row])) {
      text.codes.push_back(Column::missing_code);
      continue;
    }
    const Exact exact(values.numbers[row] + 0.0, row < values.remainders.size() ? values.remainders[row] : 0);
    const auto [entry, is_new] = codes.try_emplace(exact);
    if (is_new) entry->second = levels.add(format_level(exact.first, values.kind, exact.second, values.precision));
    text.codes.push_back(entry->second);
  }
  text.levels = std::move(levels).levels();
  return text;
}

void respell_levels(Column& text, const std::function<std::optional<std::string_view>(std::string_view)>& spelling) {
  const auto stands = [&](std::string_view level) {
    // Past ASCII, levels may be alike already: a door may have composed their accents.
    return spelling(level) == level && std::ranges::all_of(level, [](unsigned char byte) { return byte < 0x80; });
  };
  if (std::ranges::all_of(text.levels, stands)) return;
  LevelIndex united;
  std::vector<std::int32_t> recode;
  recode.reserve(text.levels.size());
  for (const std::string& level : text.levels) {
    const std::optional<std::string_view> spelt = spelling(level);
    recode.push_back(spelt ? united.add(*spelt) : Column::missing_code);
  }
  for (std::int32_t& code : text.codes) code = code == Column::missing_code ? code : recode[code];
  text.levels = std::move(united).levels();
}

Index count_missing(std::span<const double> values, std::string_view name, const RowNumbers& rows) {
  if (std::isfinite(as_vector(values).sum())) return 0;
  Index missing = 0;
  for (Index row = 0; row < std::ssize(values); ++row) {
    if (std::isinf(values[row])) fail("column {} is infinite in row {}", in_quotes(name), rows.of(row));
    missing += std::isnan(values[row]) ? 1 : 0;
  }
  return missing;
}

void check_column(const Column& column, Index rows) {
  if (!column.unreadable.empty()) throw Error(column.unreadable);
  if (column.size() != rows) {
    fail("column {} has {}, but the table has {}", in_quotes(column.name), count_of(column.size(), "row"), rows);
  }
  if (column.kind != Kind::text || rows == 0) return;
  const auto [lowest, highest] = std::ranges::minmax(column.codes);
  if (lowest < Column::missing_code || highest >= std::ssize(column.levels)) {
    fail("column {} has the code {}, but only {}", in_quotes(column.name),
         lowest < Column::missing_code ? lowest : highest, count_of(std::ssize(column.levels), "level"));
  }
}

Notice filled_notice(Index cells, std::span<const std::string> columns) {
  return {"filled_cells",
          fmt::format("Filled {} with the training mean, in {}.", count_of(cells, "missing cell"), name_list(columns)),
          {{"columns", std::vector(columns.begin(), columns.end())}, {"cells", cells}}};
}

std::vector<std::string> column_names(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

}  // namespace riata
