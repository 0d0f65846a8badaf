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
    bool long_id = false;
  };

  /// What a categorical column adds.
  struct Lookup {
    Index column = 0;
    /// Less those whose effect is that of an unseen level. 1 is there as 1.0 too, and so is each spelling of no value.
    std::vector<Level> levels;
    bool verbatim = false;  ///< A level has padding or a no-break space, so a cell must keep its own.
    bool long_ids = false;  ///< A level is a whole number that a double cannot tell from the next.
    double missing = 0;
    double unseen = 0;
  };

  /// One linear predictor, without the offset.
  struct Sum {
    double intercept = 0;
    std::vector<Slope> slopes;
    std::vector<Lookup> lookups;
  };

  explicit Formula(const Model& model);

  std::vector<ModelColumn> columns;
  std::vector<Sum> sums;                ///< For each output.
  std::vector<std::string> missing;     ///< The spellings of a missing cell.
  std::vector<double> missing_numbers;  ///< Each stands for a missing cell in a column of numbers.
};

}  // namespace riata
