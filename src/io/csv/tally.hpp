#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/cell.hpp"

namespace riata::io {

/// Where a cell stands. The file's name is borrowed.
struct Place {
  std::string_view file;
  Index line = 0;
};

/// The cells of a column that have one shape and one unit.
struct CellGroup {
  Shape shape = Shape::word;
  std::string unit;
  Index count = 0;
  Place first;
  std::string example;  ///< The text of the first.
};

/// What a column's cells look like, missing ones aside. It stays small, and tallies merge in any order.
class Tally {
 public:
  using Filter = std::function<bool(const CellGroup&)>;

  void add(const Cell& cell, std::string_view text, Place place, Index count = 1);
  void merge(const Tally& other);

  [[nodiscard]] const std::vector<CellGroup>& groups() const { return groups_; }
  [[nodiscard]] Index count(const Filter& wanted) const;
  [[nodiscard]] Index count(Shape shape) const;
  /// The wanted group that starts first, or null.
  [[nodiscard]] const CellGroup* first(const Filter& wanted) const;

  /// More different numbers or dates than a set of categories is likely to have.
  [[nodiscard]] bool many_values() const;
  /// So few different words and units that they may be marks such as "n.d." or "<0.1".
  [[nodiscard]] bool few_words() const;

 private:
  void add_group(Shape shape, std::string_view unit, Index count, Place place, std::string_view example);

  std::vector<CellGroup> groups_;
  std::vector<std::size_t> values_;  ///< Hashes of different cells, until there are many.
  std::vector<std::size_t> words_;
};

}  // namespace riata::io
