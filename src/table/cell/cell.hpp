#pragma once

// What one cell says, judged alone. Every door reads its text through here: files, data frames and options.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riata/table.hpp"

namespace riata {

enum class Shape : std::uint8_t {
  missing,
  whole,           ///< 12 or 1 234: the same with either decimal mark.
  point,           ///< 1.5 or 1,234.5
  comma,           ///< 1,5 or 1.234,5
  point_or_group,  ///< 1.234
  comma_or_group,  ///< 1,234
  infinite,
  date,          ///< 2024-01-31 or 31 Jan 2024
  day_first,     ///< 31/01/2024
  month_first,   ///< 01/31/2024
  either_first,  ///< 01/02/2024
  short_year,    ///< 01/02/24
  boolean,
  answer,  ///< yes or no: a word, unless a model needs a boolean.
  word,
};

constexpr bool is_number(Shape shape) { return shape >= Shape::whole && shape <= Shape::infinite; }
constexpr bool is_date(Shape shape) { return shape >= Shape::date && shape <= Shape::short_year; }
constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool is_letter(char byte) { return (byte | ' ') >= 'a' && (byte | ' ') <= 'z'; }

/// As a decimal mark, it matches no byte of UTF-8.
inline constexpr char no_mark = '\xFF';

struct Cell {
  Shape shape = Shape::word;
  double value = 0;       ///< With a decimal point, or with the day first.
  double other = 0;       ///< With a decimal comma, or with the month first.
  std::string_view unit;  ///< A currency, a per cent sign or a short word beside a number.
  Zone zone = Zone::unknown;

  /// A bare 0, which is the same in any unit.
  [[nodiscard]] bool is_zero() const { return is_number(shape) && value == 0 && other == 0 && unit.empty(); }
};

inline constexpr std::string_view no_break_space = "\u00A0";

/// Without spaces, no-break spaces, tabs and NULs at either end.
std::string_view trimmed(std::string_view text);

/// NA, NaN, null, ? and the like, as people and programs write a missing value. An empty cell is not among them.
std::span<const std::string_view> usual_missing_spellings();
bool spells_missing(std::string_view text);

/// All of the text as a finite number such as -12.5 or +1e-3, which is how programs write them.
std::optional<double> read_plain_number(std::string_view text);
/// The same as people write them: with grouped digits, either decimal mark, a unit, or a sign such as (5).
std::optional<Cell> read_number(std::string_view text);
/// True, false, yes, no or infinity.
std::optional<Cell> read_keyword(std::string_view text);

/// Whether a unit is a currency or the per cent sign, which no label would end with.
bool is_symbol(std::string_view unit);

/// Judges trimmed cells by the user's options.
class CellReader {
 public:
  explicit CellReader(CellOptions options);

  [[nodiscard]] const CellOptions& options() const { return options_; }
  [[nodiscard]] Cell read(std::string_view text) const;
  [[nodiscard]] bool is_missing(std::string_view text) const;
  /// Whether the text is among the user's own spellings of a missing cell.
  [[nodiscard]] bool is_named_missing(std::string_view text) const;
  /// What any cell of a text column holds, or nothing if it is missing. The column's `labels` stay as they are.
  [[nodiscard]] std::optional<std::string_view> level(std::string_view cell, std::span<const std::string> labels) const;
  /// Makes NaN of the values that those spellings stand for, however they were written or stored: -999 covers -999.0,
  /// and -999.9 the float32 that is nearest to it.
  void blank(std::span<double> values, Column::Kind kind, int precision = Column().precision) const;

 private:
  [[nodiscard]] Cell read_value(std::string_view text) const;

  CellOptions options_;
  DateOrder likely_order_;
  std::vector<double> missing_numbers_;
  std::vector<double> missing_dates_;
};

}  // namespace riata
