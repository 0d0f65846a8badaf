#pragma once

#include "solve/newton/hessian.hpp"

namespace riata {

/// The quadratic model can be trusted over the step. Where terms separate the outcomes, the gain fades while the steps
/// stay as long as ever, until the Hessian loses its rank.
bool is_settled(const Objective& objective, const Point& point, const NewtonStep& step);

/// A certificate makes no Hessian of its own that is larger.
inline constexpr Index most_stepped_coefficients = 2000;

struct CertifiedPoint {
  Certificate certificate;
  double rounding = 0;  ///< The dual point's gradient is within this of the point's own, per unit of deviation.
};

/// The dual point is the gradient after the Newton step on the levels and the `unpenalised` coefficients.
CertifiedPoint certify_point(const Objective& objective, const Point& point, double lambda, double tolerance,
                             const Indices& unpenalised, const NewtonStep& step);

/// The last resort, where the gradient's rounding is not small beside λ: the Newton step is on the whole support, by
/// the exact Hessian. Empty unless that shows the point to have converged.
std::optional<CertifiedPoint> certify_on_support(const Objective& objective, const Point& point, double lambda,
                                                 double tolerance);

/// Follows the Newton steps of the unpenalised coefficients, each from an exact Hessian. Along a direction in which the
/// loss falls for ever, they keep their length while their gain shrinks by a steady factor.
class SeparationWatch {
 public:
  void see(const Objective& objective, const Point& point, const NewtonStep& step);

  [[nodiscard]] bool is_separated() const { return streak_ >= least_streak; }
  /// The growing coefficients have lost their curvature altogether, so a step no longer shows them.
  [[nodiscard]] bool lost_rank() const { return lost_rank_; }
  /// The coefficients that grow.
  [[nodiscard]] const Indices& growing() const { return growing_; }

 private:
  static constexpr Index least_streak = 3;

  Index streak_ = 0;
  double length_ = infinity;
  double decrement_ = 0;
  Index dependent_ = 0;
  bool lost_rank_ = false;
  Indices growing_;
};

}  // namespace riata
