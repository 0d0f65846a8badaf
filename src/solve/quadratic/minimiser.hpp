#pragma once

#include <string>

#include "solve/quadratic/active_set.hpp"

namespace riata {

/// Moves a quadratic's β to the minimum of the penalised objective, at one λ after another, by the method that suits
/// the options and the support.
class Minimiser {
 public:
  explicit Minimiser(const SolverOptions& options) : options_(options) {}

  /// The result is the number of iterations. A `rough` answer is enough on the way to another λ.
  Index minimise(Quadratic& quadratic, const ElasticNet& penalty, double lambda, bool rough);

  /// The last solve kept nothing for the next, so several λ can be solved at once.
  [[nodiscard]] bool iterates() const { return iterates_; }
  [[nodiscard]] std::string name() const;
  /// These terms' entries of the Hessian must stay as they are.
  [[nodiscard]] const Indices& factored_terms() const { return active_set_.members(); }

 private:
  const SolverOptions& options_;
  ActiveSet active_set_;
  bool iterates_ = false;
  bool iteration_is_slow_ = false;
};

}  // namespace riata
