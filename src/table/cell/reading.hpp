#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/cell/tally.hpp"

namespace riata {

/// Which of a cell's two values holds.
enum class Convention : std::uint8_t {
  unknown,        ///< No cell has needed one so far.
  point_assumed,  ///< Enough to read 1.234, but not 1,234.
  first,          ///< `Cell::value`: a decimal point, or the day first.
  second,         ///< `Cell::other`: a decimal comma, or the month first.
};

/// How the cells of one column of one file become values.
struct Reading {
  Column::Kind kind = Column::Kind::number;
  Convention convention = Convention::unknown;
  std::string unit;
  Zone zone = Zone::unknown;
  bool ambiguous = false;  ///< It has cells like 1.234, and none that settles them.
  bool inherited = false;  ///< The convention is the model's.

  /// Whether the cell is of this kind and unit, whatever its convention.
  [[nodiscard]] bool covers(const Cell& cell) const;
  /// NaN for a missing cell, and nothing for a cell that does not fit.
  [[nodiscard]] std::optional<double> value(const Cell& cell) const;
  /// Of numbers, for `scan_decimal`.
  [[nodiscard]] char mark() const;
  /// Whether the cells that fit this reading have the same values in a later one.
  [[nodiscard]] bool agrees_with(const Reading& later) const;
  [[nodiscard]] Notation notation(const CellOptions& options) const;
};

/// The model's, or null.
const Notation* expected_notation(const Notations& expected, const std::string& column);

struct KindGuess {
  Column::Kind kind = Column::Kind::number;
  std::string unit;
  bool strays = false;  ///< Some cells are not of that kind and unit.
};

KindGuess guess_kind(const CellTally& tally);

/// The kind of a column with these cells. Throws `Error` if they are numbers or dates with stray cells among them.
Column::Kind decide_kind(const CellTally& tally, const std::string& column);

/// The readings that fit every tallied cell of a file. A column that leaves its convention open takes the
/// model's, or else that of the others. Throws `Error` at the first cell of a column that has no such reading, or has
/// two.
std::vector<Reading> decide_readings(std::span<const CellTally> tallies, std::span<const ColumnRequest> columns,
                                     char separator, const CellOptions& options);

}  // namespace riata
