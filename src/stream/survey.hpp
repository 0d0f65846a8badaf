#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "solve/cost_model.hpp"
#include "stream/target_tally.hpp"
#include "table/dataset.hpp"
#include "table/levels.hpp"
#include "table/plan.hpp"

namespace riata {

/// What one column has held so far, in memory that does not grow with the rows.
struct Tally {
  Profile profile;  ///< Without its levels, and with a sample also while it is distinct.
  LevelIndex levels;
  bool keeps_levels = false;  ///< An earlier survey has shown that it is no identifier.
  /// The column might be an identifier when its levels passed `cost::most_summed_terms`, and they were let go.
  bool forgotten = false;
};

/// What decides the encoding of rows that come in batches. Surveys of disjoint rows merge.
struct Survey {
  enum class Form : std::uint8_t { nothing, table, dense, sparse };

  Form form = Form::nothing;  ///< Sparse only if every batch is.
  bool grouped = false;
  Index rows_seen = 0;
  Index rows = 0;  ///< In use.
  Index rows_without_target = 0;
  double stored = 0;
  TargetTally targets;
  RoleNames role_names;

  std::string target;  ///< Of a table, with a tally for each predictor.
  std::vector<Tally> tallies;
  Screening screening;  ///< Of arrays it has only the target's extent.

  Index columns = 0;  ///< Of arrays.
  std::vector<std::string> names;
  std::optional<int> first_index;
  std::vector<std::string> leaks;  ///< The columns that are the target in every batch.
  Indices varied;  ///< Ascending: the columns that hold more than 0 and 1. Known only where squares are wanted.

  /// The predictors in `kept`, which ascends, keep their levels however many they have.
  static Survey of(const Observations& batch, IndexSpan kept = {});
  /// The batch has no products yet.
  static Survey of(const Dataset::Contents& batch, const Transforms& transforms);

  /// Throws if the two cannot be of the same data. Sparse arrays may differ in width if `widening`.
  void check_like(const Survey& later, bool widening) const;
  Survey& operator+=(const Survey& later);

  /// A text column is an identifier so far, but too short to be sure of it.
  [[nodiscard]] bool undecided() const;
  /// The predictors whose levels were let go, and that have turned out to be no identifiers.
  [[nodiscard]] Indices wrongly_forgotten() const;
  /// Every term that the final encoding may yet have.
  [[nodiscard]] Plan provisional_plan(const Transforms& transforms) const;
  /// The encoding that all the rows together would get in memory.
  [[nodiscard]] Plan plan(const Transforms& transforms) const;
};

/// Throws `TooManyTerms` past so many.
void require_summable(const Encoding& encoding, Index most_terms);

}  // namespace riata
