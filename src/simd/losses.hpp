#pragma once

#include "riata/matrix.hpp"

namespace riata::simd {

/// Some rows for a loss to work on. An array with several columns has them its stride apart.
struct LossRows {
  Index count = 0;
  double* eta = nullptr;  ///< It gives way to the weight times the derivative.
  Index eta_stride = 0;
  const double* y = nullptr;
  const double* weights = nullptr;
  const double* constants = nullptr;
  Index constants_stride = 0;
  double* losses = nullptr;     ///< Unless it is null, this gets each row's loss,
  double* curvature = nullptr;  ///< and this its second derivative. Neither has the weight.
};

/// Weighted sums over the rows.
struct LossSums {
  double value = 0;
  double error_squares = 0;
  double peak_curvature = 0;  ///< The largest, without the weight.
  double pearson = 0;
};

/// Huber's loss, which with an infinite threshold is (y − η)²/2.
LossSums huber_loss(const LossRows& rows, double threshold);

/// log(1 + e^η) − yη, less the constant, which is the entropy of y.
LossSums logistic_loss(const LossRows& rows);

/// Half of Tweedie's deviance at the mean e^η, for a power from 1 to 2. The constants are log y and y^(2 − power),
/// or 0 and 1 where y is 0.
LossSums log_link_loss(const LossRows& rows, double power);

/// log Σ e^η − η_y. It writes no curvature.
LossSums softmax_loss(const LossRows& rows, Index classes);

}  // namespace riata::simd
