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

  /// For each solution, the outside terms that would leave zero.
  std::vector<Indices> violators(WorkingSet& set, const Solved& solved);

  /// For every term, its correlation over its threshold as foreseen at a smaller λ. Above 1 it would enter.
  [[nodiscard]] Vector outlook(double lambda) const;

 private:
  /// The correlations of all terms, exact or estimated, at a λ that has been solved.
  struct Sighting {
    double lambda = infinity;
    Vector correlations;
  };

  /// The terms that the basis cannot clear at some λ.
  [[nodiscard]] Indices suspects(const WorkingSet& set, const Solved& solved) const;
  void renew_basis(const Solved& solved);
  /// `correlations` has a row for each of `terms`.
  std::vector<Indices> judge(WorkingSet& set, const Solved& solved, IndexSpan terms, const Matrix& correlations) const;
  void record(const Vector& lambdas, const std::function<Vector(Index)>& correlations_of);

  Rows& rows_;
  Index target_;
  const ElasticNet& penalty_;
  Vector deviations_;
  Vector rising_;  ///< 1/l1 for a term that may rise from zero, else 0; and minus the same for falling.
  Vector falling_;
  Sighting latest_;
  Sighting earlier_;
  Matrix basis_;   ///< Orthonormal columns over the rows.
  Matrix images_;  ///< X̃ᵀ·basis/W
};

}  // namespace riata
