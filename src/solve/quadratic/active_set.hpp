#pragma once

#include "linalg/cholesky.hpp"
#include "solve/quadratic/face.hpp"

namespace riata {

/// Newton steps on a changing support, exact to rounding. It keeps the support's
/// Cholesky factor from one call to the next, so the Hessian's entries for those terms must stay as they are.
class ActiveSet {
 public:
  /// With `while_it_wins`, it stops unfinished once the support is too large for a factor to pay.
  Effort minimise(Quadratic& quadratic, const ElasticNet& penalty, double lambda, Index most_iterations,
                  bool while_it_wins);
  /// Drops the factor.
  void forget() { *this = ActiveSet(); }
  /// The terms in the factor.
  [[nodiscard]] const Indices& members() const { return factor_.members(); }

 private:
  /// KKT violations, per unit of deviation.
  struct Violations {
    double worst = 0;
    double worst_in_support = 0;
  };

  Violations find_violations(const Iterate& point, const ElasticNet& penalty, double lambda);
  void follow_support(Quadratic& quadratic, const ElasticNet& penalty, double lambda);
  void admit(Quadratic& quadratic, const ElasticNet& penalty, double lambda, bool support_is_optimal);
  Indices append(Quadratic& quadratic, const ElasticNet& penalty, double lambda, IndexSpan terms, bool force);
  void newton_step(const Quadratic& quadratic, double accuracy);

  Cholesky factor_;
  Face face_;
  std::vector<bool> in_factor_;
  std::vector<std::pair<double, Index>> entering_;
  Vector step_;
  Vector step_image_;  ///< A·step
};

}  // namespace riata
