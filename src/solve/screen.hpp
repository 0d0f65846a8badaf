#pragma once

#include "solve/working_set.hpp"

namespace riata {

/// Watches the terms outside a working set: which of them should have been in, and which soon will be.
class Screen {
 public:
  Screen(Source& source, Index target, const Penalty& penalty);

  /// For each column of B (a row per slot) and its λ, the outside terms that would leave zero.
  std::vector<Indices> violators(WorkingSet& set, const Matrix& b, const Vector& lambdas);

  /// For every term, its correlation over its threshold as foreseen at a smaller λ. Above 1 it would enter.
  [[nodiscard]] Vector outlook(double lambda) const;

 private:
  /// The correlations of all terms, exact or estimated, at a λ that has been solved.
  struct Sighting {
    double lambda = infinity;
    Vector correlations;
  };

  void record(const Matrix& correlations, const Vector& lambdas);

  Source& source_;
  Index target_;
  const Penalty& penalty_;
  Vector deviations_;
  Vector rising_;  ///< 1/l1 for a term that may rise from zero, else 0; and the same for falling.
  Vector falling_;
  Sighting latest_;
  Sighting earlier_;
};

}  // namespace riata
