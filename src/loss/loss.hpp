#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <utility>

#include "linalg/types.hpp"
#include "riata/options.hpp"

namespace riata {

struct RiskSets;

/// What is known of some rows apart from X. `Loss::prepared` completes it.
struct Response {
  Matrix y;        ///< A column for each target. That of several classes holds their positions, from 0.
  Vector weights;  ///< Positive. They sum to 1.
  Vector offset;   ///< Empty for none.
  Vector event;    ///< 0 or 1. Empty if every row has one.
  Vector strata;   ///< Rows with equal values share one. Empty if all do.

  Matrix constants;  ///< What the loss needs of each row's target, such as its logarithm.
  std::shared_ptr<const RiskSets> risk_sets;
};

/// The Hessian of a loss with respect to η, weights included. Row i has diag(dᵢ) − cᵢcᵢᵀ among its outputs. A loss
/// that is not a sum over rows has one output, and takes RᵀR off the whole.
class Curvature {
 public:
  virtual ~Curvature() = default;

  /// R·t
  [[nodiscard]] virtual Matrix pooled(const ConstMatrixRef& t) const { return {0, t.cols()}; }
  /// The Hessian times a change of η.
  [[nodiscard]] virtual Matrix times(const ConstMatrixRef& change) const;

  Matrix diagonal;  ///< d
  Matrix coupling;  ///< c. It is empty with one output.
};

/// Half the mean deviance of some rows, as a convex function of their linear predictors η. It is never below 0.
///
/// η has a row for each row and a column for each output, and includes the offset.
class Loss {
 public:
  /// Weighted sums over some rows. The gradient of row i is its weight times uᵢ.
  struct Sums {
    double value = 0;
    double error_squares = 0;   ///< Of u.
    double peak_curvature = 0;  ///< No second derivative along a row's η is above this times the row's weight.
    /// The Fenchel–Young gap at s·u is at most (1 − s)² times this. Where the link is canonical it is Pearson's
    /// statistic, since χ² bounds the Kullback–Leibler divergence. Elsewhere it is infinite.
    double pearson = 0;

    Sums& operator+=(const Sums& other);
  };

  struct Evaluation : Sums {
    Matrix gradient;  ///< With respect to η.
  };

  Loss(Family family, const LossOptions& options) : family_(family), options_(options) {}
  virtual ~Loss() = default;

  /// `make_loss` gives the same loss for these.
  [[nodiscard]] Family family() const { return family_; }
  [[nodiscard]] const LossOptions& options() const { return options_; }

  [[nodiscard]] virtual Index outputs() const { return 1; }
  /// Each row has a loss of its own, so rows can come in blocks.
  [[nodiscard]] virtual bool is_sum() const { return true; }
  /// It changes when every row's η rises alike, so there is an intercept to fit.
  [[nodiscard]] virtual bool has_level() const { return true; }
  /// It can fall for ever along a direction, as where classes are separated.
  [[nodiscard]] virtual bool can_separate() const { return true; }
  /// It has stretches with no curvature, where a Newton step needs damping.
  [[nodiscard]] virtual bool has_flats() const { return false; }

  [[nodiscard]] virtual Response prepared(Response response) const { return response; }

  /// Replaces the η of the rows from `first` on by the gradient. They are all the rows, unless the loss is a sum.
  virtual Sums differentiate(const Response& response, Index first, MatrixRef eta) const = 0;
  [[nodiscard]] Evaluation evaluate(const Response& response, const ConstMatrixRef& eta) const;
  [[nodiscard]] virtual std::unique_ptr<Curvature> curvature(const Response& response,
                                                             const ConstMatrixRef& eta) const = 0;
  /// Each row's own deviance, without its weight. Cox's is that of its martingale residual.
  [[nodiscard]] virtual Vector deviances(const Response& response, const ConstMatrixRef& eta) const = 0;

  /// The η of a row whose outputs have these means.
  [[nodiscard]] virtual Vector link(const Vector& means) const = 0;
  /// Means, probabilities or relative risks.
  [[nodiscard]] virtual Matrix inverse_link(const ConstMatrixRef& eta) const = 0;

  /// The rule that this value of a target breaks, such as "0 or more". Empty if it is in range.
  [[nodiscard]] virtual std::string_view broken_rule(double /*y*/) const { return {}; }

 private:
  Family family_;
  LossOptions options_;
};

/// The family is not `automatic`. Without its threshold, Huber's loss is the Gaussian one.
std::unique_ptr<const Loss> make_loss(Family family, const LossOptions& options);

/// As in options and model files, in the order of `Family`.
inline constexpr std::array<std::string_view, 8> family_names{"gaussian", "binomial", "multinomial", "poisson",
                                                              "gamma",    "tweedie",  "huber",       "cox"};
inline std::string_view family_name(Family family) {
  return family == Family::automatic ? "auto" : family_names[std::to_underlying(family)];
}

}  // namespace riata
