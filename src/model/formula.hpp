#pragma once

#include <string>
#include <vector>

#include "riata/model.hpp"
#include "table/encoding.hpp"

namespace riata {

/// The part of a model that is not zero, as the exporters write it.
struct Formula {
  /// coefficient × the product of one or two columns, or coefficient × fill where one of them is missing.
  struct Slope {
    std::vector<Index> columns;
    double coefficient = 0;
    double fill = 0;
  };

  struct Level {
    std::string text;
    double value = 0;  ///< What the text spells, in a column that is not of text.
    double effect = 0;
  };

  /// What a categorical column adds.
  struct Lookup {
    Index column = 0;
    std::vector<Level> levels;  ///< Less those whose effect is that of an unseen level. 1 is there as 1.0 too.
    Column::Kind spelt = Column::Kind::text;  ///< Boolean or date, if each level of a text column spells one.
    bool blank_level = false;                 ///< One of the column's levels is empty, or only spaces.
    double missing = 0;
    double unseen = 0;
  };

  explicit Formula(const Model& model);

  std::vector<ModelColumn> columns;
  std::vector<Slope> slopes;
  std::vector<Lookup> lookups;
  std::vector<double> missing_numbers;  ///< Each stands for a missing cell in a column of numbers.
};

/// A floating-point literal of C and SQL that loses no digit.
std::string float_literal(double value);

}  // namespace riata
