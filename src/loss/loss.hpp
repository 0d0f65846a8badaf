#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "linalg/types.hpp"
#include "riata/options.hpp"

namespace riata {

/// What is known of some rows apart from X.
struct Response {
  Matrix y;        ///< A column for each output.
  Vector weights;  ///< They sum to 1.
};

/// Half the mean deviance of some rows, as a convex function of their linear predictors η. It is never below 0.
///
/// η has a row for each row and a column for each output. A loss sees all of it at once, so it need not be a sum.
class Loss {
 public:
  struct Evaluation {
    double value = 0;
    Matrix gradient;            ///< With respect to η.
    double peak_curvature = 0;  ///< No second derivative along a row's η is above this times the row's weight.
  };

  virtual ~Loss() = default;

  [[nodiscard]] virtual Index outputs() const { return 1; }
  [[nodiscard]] virtual Evaluation evaluate(const Response& response, const ConstMatrixRef& eta) const = 0;
  /// For each row, the second derivative with respect to its outputs k and l.
  [[nodiscard]] virtual Vector curvature(const Response& response, const ConstMatrixRef& eta, Index k,
                                         Index l) const = 0;

  /// The loss's part of the duality gap when the dual point is its gradient times `scale`, which is at most 1.
  /// Convexity and the lower bound of 0 give this for any loss; a conjugate can give less.
  [[nodiscard]] virtual double dual_term(double value, double scale) const { return (1 - scale) * value; }

  /// The η of a row whose targets have these means.
  [[nodiscard]] virtual Vector link(const Vector& means) const = 0;
  [[nodiscard]] virtual Matrix inverse_link(const ConstMatrixRef& eta) const = 0;

  /// The rule that this value of a target breaks, such as "from 0 to 1". Empty if it is in range.
  [[nodiscard]] virtual std::string_view broken_rule(double /*y*/) const { return {}; }
};

const Loss& loss_of(Family family);

/// As in options and model files, in the order of `Family`.
inline constexpr std::array<std::string_view, 2> family_names{"gaussian", "binomial"};
inline std::string_view family_name(Family family) { return family_names[std::to_underlying(family)]; }

}  // namespace riata
