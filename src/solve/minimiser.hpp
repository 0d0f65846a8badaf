#pragma once

#include "linalg/cholesky.hpp"
#include "solve/face.hpp"

namespace riata {

/// Each of these moves a quadratic's β to the minimum of the penalised objective at one λ, and counts its iterations.

/// Cyclic coordinate descent (Friedman, Hastie and Tibshirani, 2010), until the certificate is met.
Index coordinate_descent(Quadratic& quadratic, const Penalty& penalty, double lambda, const SolverOptions& options);

/// One cycle of it. The result is the number of terms that joined or left the support.
Index sweep(Quadratic& quadratic, const Penalty& penalty, double lambda);

/// For a quadratic without its Hessian: sweeps find the support, and conjugate gradients finish on it.
Index sweeps_with_newton(Quadratic& quadratic, const Penalty& penalty, double lambda, const SolverOptions& options);

/// For a quadratic with its Hessian: Newton steps on a changing support, exact to rounding. It keeps the support's
/// Cholesky factor from one call to the next, so the Hessian's entries for those terms must stay as they are.
class ActiveSet {
 public:
  Index minimise(Quadratic& quadratic, const Penalty& penalty, double lambda, const SolverOptions& options);
  /// The terms in the factor.
  [[nodiscard]] const Indices& members() const { return factor_.members(); }

 private:
  /// How far the terms are from optimal, as scaled slopes.
  struct Survey {
    double worst = 0;
    double worst_in_support = 0;
  };

  Survey survey(const Point& point, const Penalty& penalty, double lambda, double rounding);
  void follow_support(Quadratic& quadratic, const Penalty& penalty, double lambda);
  void admit(Quadratic& quadratic, const Penalty& penalty, double lambda, bool support_is_optimal);
  Indices append(Quadratic& quadratic, const Penalty& penalty, double lambda, IndexSpan terms, bool force);
  void newton_step(const Quadratic& quadratic, double accuracy);

  Cholesky factor_;
  Face face_;
  std::vector<bool> in_factor_;
  std::vector<std::pair<double, Index>> entering_;
  Vector step_;
  Vector step_image_;  ///< A·step
};

/// Solves at each λ in turn, by the method that suits the options and the quadratic.
class Minimiser {
 public:
  explicit Minimiser(const SolverOptions& options) : options_(options) {}

  Index minimise(Quadratic& quadratic, const Penalty& penalty, double lambda) {
    if (options_.method == Solver::coordinate_descent) return coordinate_descent(quadratic, penalty, lambda, options_);
    if (quadratic.hessian() == nullptr) return sweeps_with_newton(quadratic, penalty, lambda, options_);
    return active_set_.minimise(quadratic, penalty, lambda, options_);
  }

  [[nodiscard]] const char* name(const Quadratic& quadratic) const {
    if (options_.method == Solver::coordinate_descent) return "coordinate descent";
    return quadratic.hessian() == nullptr ? "coordinate descent with conjugate gradients" : "active set";
  }

  [[nodiscard]] const Indices& factored_terms() const { return active_set_.members(); }

 private:
  const SolverOptions& options_;
  ActiveSet active_set_;
};

}  // namespace riata
