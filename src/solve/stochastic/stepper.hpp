#pragma once

#include "penalty/elastic_net.hpp"
#include "simd/descent.hpp"
#include "solve/stochastic/risk.hpp"

namespace riata::descent {

/// The parameters and all that an optimiser remembers. Vectors that it does not use stay empty.
struct Motion {
  Vector beta;
  Vector ahead;  ///< β plus its momentum.
  Vector signs;  ///< See `simd::ProximalStep`.
  Vector mean;   ///< Of β over the steps.
  Vector first;  ///< Adam's moments of the gradient.
  Vector second;
  double moment_steps = 0;
  double mean_weight = 0;
  double elapsed = 0;  ///< The sum of the steps' rates, each times the loss's curvature.

  /// Starts the mean and the signs again.
  void forget();
};

/// The update of the coefficients at one λ: the optimiser, the penalty and the scaling of the columns.
///
/// Steps are taken in the data's own units. Dividing each by its term's curvature is the same as descending on columns
/// scaled to unit variance, and leaves the objective as it is.
class Stepper {
 public:
  /// `optimizer` is not `automatic`. `automatic_rate` makes Adam's steps no longer than plain ones of the same rate.
  /// The penalty is that of the risk's coefficients, and `curvature` is the usual one of a row's loss.
  Stepper(const Risk& risk, double curvature, const ElasticNet& penalty, double lambda, const DescentOptions& options,
          Optimizer optimizer, bool automatic_rate);

  [[nodiscard]] double curvature() const { return curvature_; }
  /// For each parameter, 1/(variance + ridge term/curvature), or 0 if it is held.
  [[nodiscard]] const Vector& scale() const { return scale_; }
  /// The mean of a scaled row's squared norm, times the curvature.
  [[nodiscard]] double trace() const { return trace_; }
  [[nodiscard]] Optimizer optimizer() const { return optimizer_; }
  [[nodiscard]] bool by_subgradient() const { return subgradient_; }
  /// The share of a step that is carried into the next.
  [[nodiscard]] double momentum() const { return momentum_; }
  void set_momentum(double momentum) { momentum_ = momentum; }

  [[nodiscard]] double penalty(const Vector& beta) const;
  /// The nearest coefficients within the bounds.
  [[nodiscard]] Vector feasible(const Vector& beta) const;

  /// Makes room for what this optimiser remembers, and keeps what is there already.
  void equip(Motion& motion) const;
  /// Moves to a point, and comes to rest there.
  void restart(Motion& motion, const EvaluatedPoint& from) const;
  /// Where the next gradient is wanted.
  [[nodiscard]] const Vector& query(const Motion& motion) const {
    return optimizer_ == Optimizer::nesterov ? motion.ahead : motion.beta;
  }

  /// The gradient of the loss is factor·sum, plus that at the anchor if there is one.
  struct Gradient {
    const Vector& sum;
    double factor = 1;
    const EvaluatedPoint* anchor = nullptr;
    bool noisy = true;
  };
  /// `weight` is that of the new coefficients in the mean, and may be 0.
  void step(Motion& motion, const Gradient& gradient, double rate, double weight);

  /// The mean of the steps if there is one, with the exact zeros of the last. Else the last.
  [[nodiscard]] Vector result(const Motion& motion) const;

 private:
  void apply_adam(Motion& motion, double rate, simd::ProximalStep& step);

  const ElasticNet& penalty_;
  double lambda_;
  Optimizer optimizer_;
  bool automatic_rate_;
  bool subgradient_;
  double moment_decay_;
  double momentum_;
  double curvature_;
  double unit_;
  double trace_;
  Vector scale_;
  Vector l1_;  ///< Each of these four is empty where it would do nothing.
  Vector l2_;
  Vector lower_;
  Vector upper_;
  Vector direction_;
  Vector adam_scale_;
};

}  // namespace riata::descent
