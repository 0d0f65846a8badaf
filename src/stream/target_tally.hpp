#pragma once

#include <span>
#include <string>
#include <vector>

#include "table/encoding.hpp"

namespace riata {

/// What the target has held so far, where each batch found its own classes. Tallies of disjoint rows merge.
struct TargetTally {
  Input classes;                   ///< Those of all the batches, in their order.
  std::vector<std::string> order;  ///< The levels of an ordered column, whether or not any row has them.
  bool has_numbers = false;        ///< Some batch had rows and no classes.
  bool coded_alike = true;         ///< Every batch had all the classes, so a code means the same in each.
  std::vector<double> sample;      ///< About every `stride`th row's target, for advice on the family.
  Index stride = 1;

  /// `y` is that of the rows in use.
  static TargetTally of(const Input& classes, std::span<const double> y);
  void merge(const TargetTally& later);
};

}  // namespace riata
