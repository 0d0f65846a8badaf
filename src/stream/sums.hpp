#pragma once

#include <map>

#include "stream/fold_assignment.hpp"
#include "table/dataset.hpp"
#include "table/encoding.hpp"

namespace riata {

/// Moments of the terms, their indicators of missing cells and the target, for each of some sets of rows.
struct Sums {
  enum class Key : std::uint8_t { part, group };

  Terms terms;
  Key key = Key::part;
  std::map<double, Moments> sets;  ///< A set with no rows is absent.

  /// Of these rows of a batch.
  static Sums of(const Dataset::Contents& batch, const std::map<double, Indices>& sets, Key key = Key::part);

  /// Of the same encoding and key. They may differ in which terms have missing cells.
  void add(Sums other);

  /// Changes to an encoding that has learnt from more rows: a new level was 0 in those so far, a new column was
  /// missing, and a new square was of 0 and 1. Terms that it lacks are let go.
  void reencode(const Encoding& from, const Encoding& to);

  /// From a set for each group to one for each part, unless they are so already.
  void assign_groups(const FoldAssignment& assignment);

  [[nodiscard]] Moments total(const Parts& parts) const;
};

/// The parts that have rows.
std::map<double, Indices> by_part(std::vector<Indices> parts);

/// The terms of an encoding, with none incomplete.
Terms terms_of(const Encoding& encoding);

}  // namespace riata
