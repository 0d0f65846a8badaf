#pragma once

#include "solve/quadratic/quadratic.hpp"

namespace riata {

/// The terms that a path is solved on for now, each in a slot, and the Quadratic over them. A term keeps its slot
/// while it stays, so its part of the Gram matrix and of a factor stays valid.
class WorkingSet {
 public:
  WorkingSet(Rows& rows, Index target, const ElasticNet& penalty);

  /// The term in each slot.
  [[nodiscard]] const Indices& terms() const { return terms_; }
  /// −1 for a term that is not in the set.
  [[nodiscard]] Index slot(Index term) const { return slots_[term]; }
  [[nodiscard]] Quadratic& quadratic() { return *quadratic_; }
  [[nodiscard]] const ElasticNet& penalty() const { return penalty_; }

  /// Brings in new terms at zero: first into the `spare` slots, whose terms are at zero and leave, then into new ones.
  void admit(IndexSpan newcomers, IndexSpan spare);

 private:
  /// `kept` is the number of slots that the store already has.
  void store_gram(IndexSpan newcomers, IndexSpan slots, Index kept);
  void store_columns(IndexSpan newcomers, IndexSpan slots, Index kept);

  Rows& rows_;
  Index target_;
  const ElasticNet& full_penalty_;
  ElasticNet penalty_;
  Indices terms_;
  std::vector<std::int32_t> slots_;
  bool uses_gram_ = false;
  Matrix store_;  ///< The Gram matrix, or the dense columns of X̃, with room to grow.
  std::unique_ptr<Quadratic> quadratic_;
};

}  // namespace riata
