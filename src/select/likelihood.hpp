#pragma once

#include "loss/loss.hpp"

namespace riata {

/// Huber's loss is no likelihood, and Tweedie's density has no closed form.
inline bool has_likelihood(Family family) { return family != Family::huber && family != Family::tweedie; }

/// Turns a deviance into −2 times the log likelihood, with the constants of R's AIC. Cox's is the partial likelihood.
///
/// Where there is a dispersion, it is estimated from each fit as the deviance per row, and weights are precisions.
/// Elsewhere they are frequencies, or the trials behind a proportion.
class Likelihood {
 public:
  /// The response is prepared, and `weight` is the sum of its weights as they were given.
  Likelihood(const Loss& loss, const Response& response, double weight);

  /// `deviance` is a mean, as in a Solution. NaN for a family without a likelihood.
  [[nodiscard]] double minus_twice_log(double deviance) const;
  /// The n of BIC: the rows, or for Cox the events (Volinsky and Raftery, 2000).
  [[nodiscard]] double observations() const { return observations_; }

 private:
  Family family_;
  Eigen::ArrayXd weights_;
  double observations_;
  double constant_ = 0;  ///< The part of the log likelihood that no fit changes.
};

}  // namespace riata
