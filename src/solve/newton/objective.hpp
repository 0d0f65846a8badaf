#pragma once

#include "loss/loss.hpp"
#include "penalty/penalty.hpp"
#include "rows/rows.hpp"

namespace riata {

/// Parameters with what one pass over the rows finds there.
struct Point {
  /// Term j's coefficient for output k is at j·K + k. The K levels come last: they are η at the terms' centres.
  Vector at;
  Vector gradient;  ///< A level that is not fitted has none.
  double loss = 0;
  double rounding = 0;  ///< Of the gradient, per unit of deviation.
  double peak_curvature = 0;
  double error_squares = 0;
  double pearson = 0;

  [[nodiscard]] double loss_rounding() const;
};

/// The sizes that tolerances are shares of. They are those of the model with no terms.
struct Yardsticks {
  double deviance = 0;
  double error = 1;  ///< The root mean square of the rows' derivatives.
  double eta = 1;    ///< A change of η that matters.

  static Yardsticks of(const Point& null);
};

/// A loss on some rows, with a penalty.
class Objective {
 public:
  Objective(Rows& rows, Index target, const Loss& loss, const Penalty& penalty, const Yardsticks& yardsticks);

  [[nodiscard]] Rows& rows() const { return rows_; }
  [[nodiscard]] Index target() const { return target_; }
  [[nodiscard]] const Loss& loss() const { return loss_; }
  [[nodiscard]] const Penalty& penalty() const { return penalty_; }
  [[nodiscard]] const Yardsticks& yardsticks() const { return yardsticks_; }
  [[nodiscard]] Index outputs() const { return loss_.outputs(); }
  [[nodiscard]] bool fits_levels() const { return rows_.intercept() && loss_.has_level(); }
  /// Of each parameter's term. A level's is 1.
  [[nodiscard]] const Vector& deviations() const { return deviations_; }

  /// The size of the η that some parameters give, or of a change of them.
  [[nodiscard]] double size(const Vector& parameters) const { return parameters.cwiseAbs().dot(deviations_); }
  [[nodiscard]] Rows::Predictors predictors(std::span<const Vector> parameters) const;
  /// In one pass.
  [[nodiscard]] std::vector<Point> evaluate(std::vector<Vector> parameters) const;

  [[nodiscard]] Iterate iterate(const Point& point) const;
  /// The largest KKT violation, per unit of deviation.
  [[nodiscard]] double violation(const Point& point, double lambda) const;
  /// The coefficients that have no penalty, and that no bound holds where they are.
  [[nodiscard]] Indices unpenalised(const Point& point, double lambda) const;
  /// Of some blocks, ascending.
  [[nodiscard]] Indices coefficients(IndexSpan blocks) const;

 private:
  Rows& rows_;
  Index target_;
  const Loss& loss_;
  const Penalty& penalty_;
  Yardsticks yardsticks_;
  Vector deviations_;
};

/// A λ at which every penalised term is at its origin.
inline constexpr double beyond_any_lambda = 1e100;

}  // namespace riata
