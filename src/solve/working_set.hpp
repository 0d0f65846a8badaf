#pragma once

#include "solve/quadratic.hpp"

namespace riata {

/// The terms that a path is solved on for now, each in a slot, and the Quadratic over them. A term keeps its slot
/// while it stays, so its part of the Gram matrix and of a factor stays valid.
class WorkingSet {
 public:
  WorkingSet(Source& source, Index target, const Penalty& penalty);

  /// The term in each slot.
  [[nodiscard]] const Indices& terms() const { return terms_; }
  /// −1 for a term that is not in the set.
  [[nodiscard]] Index slot(Index term) const { return slots_[term]; }
  [[nodiscard]] Quadratic& quadratic() { return *quadratic_; }
  [[nodiscard]] const Penalty& penalty() const { return penalty_; }

  /// Brings in new terms at zero: first into the `spare` slots, whose terms are at zero and leave, then into new ones.
  void admit(IndexSpan newcomers, IndexSpan spare);

  /// ỹ − X̃·B, for B with a row per slot. The rows must be in memory.
  [[nodiscard]] Matrix residuals(const Matrix& b);

 private:
  [[nodiscard]] bool gram_pays() const;
  void extend_gram(IndexSpan newcomers, IndexSpan slots);
  Matrix cross_with_newcomers(IndexSpan newcomers, IndexSpan slots);

  Source& source_;
  Index target_;
  const Penalty& full_penalty_;
  Penalty penalty_;
  Indices terms_;
  std::vector<std::int32_t> slots_;
  bool uses_gram_ = true;
  Matrix gram_;     ///< These two have room to grow.
  Matrix columns_;  ///< Of X̃, where they are dense and small beside X.
  std::unique_ptr<Quadratic> quadratic_;
};

}  // namespace riata
