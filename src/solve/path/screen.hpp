#pragma once

#include "solve/path/working_set.hpp"

namespace riata {

/// Watches the terms outside a working set: which of them should have been in, and which soon will be.
///
/// The residuals along a path lie near a space of few dimensions. For dense X, one pass correlates every column with a
/// basis of that space. A residual's part in the space then gives an estimate for each column, the rest bounds that
/// estimate's error (Cauchy and Schwarz), and only the columns that it cannot clear are read again.
class Screen {
 public:
  Screen(Rows& rows, Index target, const ElasticNet& penalty);

  /// Solutions on a working set, a column for each.
  struct Solved {
    Vector lambdas;
    Matrix beta;       ///< A row per slot.
    Matrix residuals;  ///< Empty if the quadratic has none.
  };

  /// What the terms outside the working set say of one solution.
  struct Verdict {
    Indices violators;  ///< They would leave zero.
    /// Others may be past their thresholds by rounding. Either the dual point shrinks by this share to cover them,
    double shrinkage = 0;
    double dual_terms = 0;  ///< or they add this to the gap.

    /// The dual objective is concave, and not negative at 0, so shrinking takes no more than that share of it.
    [[nodiscard]] double added_gap(double objective) const { return std::min(shrinkage * objective, dual_terms); }
  };

  /// One for each solution.
  std::vector<Verdict> check(WorkingSet& set, const Solved& solved);

  /// For every term, its correlation over its threshold as foreseen at a smaller λ. Above 1 it would enter.
  [[nodiscard]] Vector entry_scores(double lambda) const;

 private:
  /// The correlations of all terms, exact or estimated, at a λ that has been solved.
  struct Snapshot {
    double lambda = infinity;
    Vector correlations;
  };

  /// The terms that the basis cannot clear at some λ.
  [[nodiscard]] Indices suspects(const WorkingSet& set, const Solved& solved) const;
  void renew_basis(const Solved& solved);
  /// `correlations` has a row for each of `terms`.
  std::vector<Verdict> judge(WorkingSet& set, const Solved& solved, IndexSpan terms, const Matrix& correlations) const;
  void record(const Vector& lambdas, const std::function<Vector(Index)>& correlations_of);

  Rows& rows_;
  Index target_;
  const ElasticNet& penalty_;
  Vector deviations_;
  Vector rising_;  ///< 1/l1 for a term that may rise from zero, else 0; and minus the same for falling.
  Vector falling_;
  double weakest_threshold_ = infinity;  ///< The least l1 over deviation.
  Snapshot latest_;
  Snapshot earlier_;
  Matrix basis_;   ///< Orthonormal columns over the rows.
  Matrix images_;  ///< X̃ᵀ·basis/W
};

}  // namespace riata
