#pragma once

#include <memory>
#include <string>
#include <vector>

#include "design/design.hpp"
#include "design/terms.hpp"
#include "riata/dataset.hpp"
#include "riata/notice.hpp"

namespace riata {

struct Encoding;

struct Dataset::Contents {
  std::shared_ptr<const Design> design;  ///< The terms, then the indicators of `terms.incomplete`.
  Terms terms;
  Matrix y;        ///< A column per target, all finite.
  Vector weights;  ///< Empty, or finite and non-negative with a positive sum.
  Vector groups;   ///< Empty, or finite.
  Vector times;    ///< Empty, or finite.
  std::shared_ptr<const Encoding> encoding;
  Indices input_rows;   ///< Where each row stood in the input. Empty if no row was left out.
  Indices filled_rows;  ///< Ascending: those in which a mean stands in for a cell.
  Index rows_left_out = 0;
  Index rows_without_target = 0;  ///< Of those.
  Notices notices;
  Vector offset;  ///< Empty, or finite. It includes the logarithm of the exposure.
  Vector event;   ///< Empty, which means that every row has one; or 0 and 1.
  Vector strata;  ///< Empty, or each row's position among the levels of `Encoding::strata`.
};

}  // namespace riata
