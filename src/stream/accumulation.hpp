#pragma once

#include "stream/digest.hpp"

namespace riata {

/// A target of classes has turned up among rows that were being summed for least squares.
class FoundClasses : public Error {
 public:
  using Error::Error;
};

/// Rows that wait to be summed, with the position of the first among all rows in use.
struct Waiting {
  Observations rows;
  Index first = 0;
};

/// The work of an `Accumulator`: a survey and sums in one pass, the sums following the survey as it learns.
struct Accumulation {
  Transforms transforms;
  FoldAssignment assignment;
  Index next_position = 0;
  Index most_terms = cost::most_summed_terms;
  StoredReader cells;
  Survey survey;
  Encoding encoding;  ///< That of the sums.
  Sums sums;          ///< By group while groups are few, so that their folds can be balanced at the end.
  std::vector<Waiting> waiting;

  /// Each changes nothing if it throws.
  void add(const Arrays& batch);
  void add(Table batch, const Roles& roles);
  void merge(Accumulation other);

  [[nodiscard]] Digest::Contents finish() &&;

 private:
  /// Fewer rows cost less to multiply than every fold's moments do to visit.
  [[nodiscard]] Index rows_worth_summing(const Encoding& next) const {
    return next.terms() * assignment.folds() * assignment.repeats();
  }
  void add(Observations piece, Survey next);
  [[nodiscard]] Sums sum(const Dataset::Contents& batch, IndexSpan positions, const Encoding& next) const;
  [[nodiscard]] Sums sum(std::vector<Waiting> pieces, const Plan& plan) const;
  void take(Sums more, Encoding next);
};

}  // namespace riata
