#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "table/cell/cell.hpp"

namespace riata {

/// Where a cell stands. The file's name is borrowed. A data frame has none, and its line is the row.
struct Place {
  std::string_view file;
  Index line = 0;
};

/// The cells of a column that have one shape, unit and zone.
struct CellGroup {
  Shape shape = Shape::word;
  std::string unit;
  Zone zone = Zone::unknown;
  bool zeros = false;  ///< They go with any unit.
  Index count = 0;
  Place first;
  std::string example;  ///< The text of the first.

  /// A cell that fits a reading if and only if they do.
  [[nodiscard]] Cell typical() const {
    return {.shape = shape, .value = zeros ? 0.0 : 1.0, .unit = unit, .zone = zone};
  }
};

/// As 007 has.
constexpr bool has_leading_zero(Shape shape, std::string_view text) {
  return shape == Shape::whole && text.size() > 1 && text[0] == '0' && is_digit(text[1]);
}

/// What a column's cells look like, missing ones aside. It stays small, and tallies merge in any order.
struct CellTally {
  using Filter = std::function<bool(const CellGroup&)>;

  std::vector<CellGroup> groups;
  std::vector<std::uint64_t> values;  ///< Hashes of different numbers and dates, until there are many.
  std::vector<std::uint64_t> words;   ///< The same for words and units.

  void add(const Cell& cell, std::string_view text, Place place, Index count = 1);
  /// The other's lines are counted from `lines_before`.
  void merge(const CellTally& other, Index lines_before = 0);

  [[nodiscard]] Index count(const Filter& wanted) const;
  [[nodiscard]] Index count(Shape shape) const;
  /// The wanted group that starts first, or null.
  [[nodiscard]] const CellGroup* first(const Filter& wanted) const;

  /// More different numbers or dates than a set of categories is likely to have, and so few different words and units
  /// that any may be marks such as "n.d." or "<0.1".
  [[nodiscard]] bool has_marks() const;
};

enum class Quoting : std::uint8_t { bare, quoted, stored };

/// How a text column writes its missing cells. Where some are bare or null, one such as "NA" that is set apart from
/// them, by quotes or by being a string, is a label: North America, or Namibia.
struct GapTally {
  bool bare = false;
  bool stored = false;
  std::vector<std::string> set_apart;  ///< Ascending.

  /// Any trimmed cell.
  void add(std::string_view text, Quoting quoting, const CellReader& cells);
  void merge(const GapTally& other);
  [[nodiscard]] std::vector<std::string> labels() const;
};

}  // namespace riata
