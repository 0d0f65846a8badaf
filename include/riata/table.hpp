#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "riata/matrix.hpp"

struct ArrowArrayStream;

namespace riata {

/// One named column, held either as numbers or as codes into a list of levels.
struct Column {
  enum class Kind : std::uint8_t {
    number,
    boolean,  ///< 0 or 1.
    date,     ///< Days since 1970-01-01, with the time of day as a fraction.
    text,
  };
  static constexpr std::int32_t missing_code = -1;

  std::string name;
  Kind kind = Kind::number;
  std::vector<double> numbers;      ///< Every kind but text. NaN is a missing cell.
  std::vector<std::int32_t> codes;  ///< Text: a position in `levels`, or `missing_code`.
  std::vector<std::string> levels;

  [[nodiscard]] Index size() const { return static_cast<Index>(kind == Kind::text ? codes.size() : numbers.size()); }
};

/// Columns of equal length.
struct Table {
  std::vector<Column> columns;

  [[nodiscard]] Index rows() const { return columns.empty() ? 0 : columns.front().size(); }
};

/// Reads a stream of record batches through the Arrow C interface, and releases it.
Table import_table(ArrowArrayStream* stream);

}  // namespace riata
