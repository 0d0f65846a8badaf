#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riata/io.hpp"

namespace riata::io {

/// What a cell can be, judged alone.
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

struct Cell {
  Shape shape = Shape::word;
  double value = 0;       ///< With a decimal point, or with the day first.
  double other = 0;       ///< With a decimal comma, or with the month first.
  std::string_view unit;  ///< A currency, a per cent sign or a short word beside a number.
};

/// Whether a unit is a currency or the per cent sign, which no label would end with.
bool is_symbol(std::string_view unit);

/// With an order, every date that suits it has the shape `date`, and a year of two digits is from 1969 to 2068.
/// Without one, `likely` reads such years, and may put the month first between points.
std::optional<Cell> read_date(std::string_view text, DateOrder order, DateOrder likely);

/// Judges trimmed cells by the user's options.
class CellReader {
 public:
  explicit CellReader(const ReadOptions& options);

  [[nodiscard]] Cell read(std::string_view text) const;
  [[nodiscard]] bool is_missing(std::string_view text) const;
  /// The numbers that stand for a missing cell, however they are written: -999 covers -999.0.
  [[nodiscard]] const std::vector<double>& missing_numbers() const { return missing_numbers_; }

 private:
  std::vector<std::string> missing_;
  bool usual_missing_;
  std::vector<double> missing_numbers_;
  DateOrder date_order_;
  DateOrder likely_order_;
};

}  // namespace riata::io
