#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "data/table/observations.hpp"

namespace riata {

/// What decides the terms of a column, over the rows in use.
struct Profile {
  std::string name;
  Column::Kind kind = Column::Kind::number;
  Index observed = 0;
  Index missing = 0;
  bool binary = false;              ///< Numbers that are all 0 or 1.
  bool distinct = false;            ///< It may be an identifier by its kind and name, and no value comes twice.
  std::vector<std::string> levels;  ///< Those in use, in any order. Empty for a column used as a number.

  bool meant_as_text = false;  ///< The user or its name says that digits in it are labels.
  Index strays = 0;            ///< Otherwise, the cells of text that spell no number.
  std::string first_stray;
  Index first_stray_row = 0;

  /// Where most cells are empty, that the rest differ says little, and being empty may well predict.
  [[nodiscard]] bool is_identifier() const { return distinct && observed > std::max<Index>(missing, 1); }
};

/// One for each predictor. Throws for an infinite cell.
std::vector<Profile> profiles(const Observations& observations);

}  // namespace riata
