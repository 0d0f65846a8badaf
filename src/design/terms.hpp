#pragma once

#include <functional>
#include <string>
#include <vector>

#include "riata/matrix.hpp"

namespace riata {

/// What the solvers need to know of the columns of a design.
struct Terms {
  /// The indicators of one text column are the terms [begin, end).
  struct Levels {
    Index begin = 0;
    Index end = 0;
  };

  /// A term whose missing cells are NaN in the design. The k-th has a 0/1 indicator of them in column `count + k`,
  /// so that moments taken with any placeholder can be moved to a fold's own mean afterwards.
  struct Incomplete {
    Index term = 0;
    double placeholder = 0;  ///< A typical value, such as a median, so that the move seldom cancels.
  };

  Index count = 0;
  std::vector<Levels> text_columns;
  std::vector<Incomplete> incomplete;
  std::function<std::string(Index)> name;  ///< Of a term. Empty where columns have no names.

  /// For a message: a term's name in quotes or, where columns have no names, its number.
  [[nodiscard]] std::string label(Index term) const;
};

}  // namespace riata
