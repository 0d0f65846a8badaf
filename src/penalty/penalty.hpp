#pragma once

#include <memory>

#include "penalty/iterate.hpp"

namespace riata {

class ElasticNet;

/// A convex penalty h at any λ: a sum over disjoint blocks of coefficients, each least at its origin.
///
/// With K outputs, coefficient j·K + k is term j's for output k. Vectors have an entry for every coefficient.
class Penalty {
 public:
  virtual ~Penalty() = default;

  [[nodiscard]] virtual Index blocks() const = 0;
  [[nodiscard]] virtual Indices coefficients(Index block) const = 0;

  [[nodiscard]] virtual double value(Index block, double lambda, const Vector& beta) const = 0;
  /// Moves the block's coefficients z to the minimum of ‖β − z‖²/2 + step·h(β). A step of 0 makes them feasible.
  virtual void proximal_step(Index block, double lambda, double step, Vector& beta) const = 0;
  /// The size of the objective's least subgradient, per unit of deviation. It is 0 at the optimum.
  [[nodiscard]] virtual double kkt_violation(Index block, double lambda, const Iterate& at) const = 0;
  [[nodiscard]] virtual bool is_unpenalised(Index block, double lambda) const = 0;

  /// The next three hold for every gradient g that is within the iterate's rounding.

  /// The block is at zero, and a smaller gradient would leave it there too.
  [[nodiscard]] virtual bool is_screened(Index block, double lambda, const Iterate& at) const = 0;
  /// The largest s ≤ 1 that brings s·g within the block's threshold, the ball of h's subgradients at zero.
  [[nodiscard]] virtual double dual_scale(Index block, double lambda, const Iterate& at) const = 0;
  /// The block's part of the duality gap: h(β) + h*(u) − u·β at u = −scale·g. It may be infinite.
  [[nodiscard]] virtual double dual_term(Index block, double lambda, const Iterate& at, double scale) const = 0;

  /// The same penalty on some coefficients, which ascend and make up whole blocks.
  [[nodiscard]] virtual std::unique_ptr<Penalty> restricted(IndexSpan coefficients) const = 0;
  /// The penalty in the form that the active set needs. Null if it has no such form.
  [[nodiscard]] virtual const ElasticNet* piecewise_quadratic() const { return nullptr; }
};

}  // namespace riata
