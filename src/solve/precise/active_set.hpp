#pragma once

#include "penalty/elastic_net.hpp"
#include "solve/precise/squared_loss.hpp"

namespace riata {

/// The primal active-set method in doubled precision: Newton steps on the support, which one term at a time enters or
/// leaves. It keeps its factor from one λ to the next.
class PreciseActiveSet {
 public:
  /// The penalty is that of all terms.
  PreciseActiveSet(const PreciseLoss& loss, const ElasticNet& penalty);

  /// Finds the optimum at a solution's λ, starting from its coefficients, which must all be among the loss's terms.
  void minimise(const Solution& start);
  /// That optimum, rounded.
  [[nodiscard]] Vector beta() const { return rounded(beta_); }
  /// A solution with any coefficients of the loss's terms. Its gap is measured from that optimum.
  [[nodiscard]] Solution certified(const Vector& beta, double tolerance) const;
  /// A solution's coefficients of the loss's terms.
  [[nodiscard]] Vector coefficients_of(const Solution& solution) const;

 private:
  /// Of the objective along each member, on the side that it has taken.
  [[nodiscard]] DoubledVector gradient_of_members() const;
  /// Moves some terms along a direction, by at most `length`. False if one of them met a bound or zero first.
  bool advance(const Indices& terms, const DoubledVector& direction, double length);
  /// Lets the term that most wants to move do so. False if there is none.
  bool release_one();
  /// The gradient of a term that depends on the members, without what its noise adds. Theirs are taken as optimal.
  [[nodiscard]] double implied_gradient(Index term, const PreciseFactor& factor,
                                        const PreciseFactor::Dependence& dependence) const;
  [[nodiscard]] double optimal_gradient(Index term) const;
  /// Of the objective at other coefficients, over that at the optimum.
  [[nodiscard]] double excess(const DoubledVector& beta, const DoubledVector& gradient) const;
  /// Of the optimum itself.
  [[nodiscard]] double duality_gap() const;

  const PreciseLoss& loss_;
  ElasticNet penalty_;
  PreciseFactor factor_;
  double lambda_ = 0;
  DoubledVector beta_;
  DoubledVector gradient_;  ///< Of the loss.
  Vector signs_;
  Index steps_ = 0;
};

}  // namespace riata
