#pragma once

#include <variant>

#include "riata/matrix.hpp"

namespace riata::simd {

/// While it works on one row, a kernel fetches the row that comes this many after it.
inline constexpr Index rows_ahead = 8;

/// Dense rows that may lie anywhere, each with a weight and a target.
struct DenseRows {
  std::variant<const double*, const float*> values;
  Index stride = 0;
  const Index* picks = nullptr;  ///< `count` + `rows_ahead` of them.
  Index count = 0;
  Index length = 0;
  const double* centre = nullptr;
  const double* weights = nullptr;
  const double* targets = nullptr;
};

/// With r = (x − centre)·β − target for each row, adds Σ w·r·(x − centre) to `gradient` and returns Σ w·r².
double add_row_gradients(const DenseRows& rows, const double* beta, double* gradient);

/// With u = x − centre for each row, adds Σ w·u, Σ w·u² and Σ w·u·target.
void add_row_sums(const DenseRows& rows, double* sums, double* squares, double* products);

/// One step of every coefficient. With t = rate·scale_j and g = gradient_factor·gradient_j + anchor_gradient_j,
///   β⁺ = clamp(soft(ahead − t·g, t·l1)/(1 + t·l2)),   ahead⁺ = β⁺ + momentum·(β⁺ − β).
/// Arrays from `anchor_gradient` on may be null, which leaves their part out.
struct ProximalStep {
  Index size = 0;
  double rate = 0;
  const double* scale = nullptr;
  const double* gradient = nullptr;
  double gradient_factor = 1;
  double* beta = nullptr;

  const double* anchor_gradient = nullptr;
  const double* l1 = nullptr;
  const double* l2 = nullptr;
  const double* lower = nullptr;
  const double* upper = nullptr;

  double* ahead = nullptr;  ///< β stands in for it.
  double momentum = 0;

  /// The subgradient of |β| that the last step used. The threshold takes back and reapplies `memory` of rate's worth
  /// of it, so that noise must outweigh all of that to move a coefficient off zero (Tsuruoka and others, 2009).
  double* signs = nullptr;
  double memory = 0;

  double* mean = nullptr;  ///< Moves `mean_share` of the way to β⁺.
  double mean_share = 0;
};
void proximal_step(const ProximalStep& step);

}  // namespace riata::simd
