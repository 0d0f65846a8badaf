#pragma once

#include <concepts>

#include "penalty/elastic_net.hpp"

namespace riata {

/// A finer tolerance than this is met by a gap of this share, once the gradient is down to its rounding. The rounding
/// of the gap is commonly a hundredth of it.
inline constexpr double finest_tolerance = 1e-9;

/// Among collinear columns a small gradient can hide most of the loss. So where λ = 0 leaves no gap to stop at,
/// iteration aims at an optimality residual of this share of the tolerance.
inline constexpr double nearly_exact = 1e-5;

/// A gap is small enough: a share of the objective, or less than one rounding of the loss with no terms.
inline bool meets(const Certificate& certificate, double tolerance, double y_deviation) {
  return certificate.gap <= std::max(tolerance * certificate.objective, epsilon * y_deviation * y_deviation / 2);
}

/// For a solution that no further step could improve.
inline Status final_status(const Certificate& certificate, double tolerance, double y_deviation) {
  return meets(certificate, std::max(tolerance, finest_tolerance), y_deviation) ? Status::converged
                                                                                : Status::precision_limit;
}

/// The duality gap at the best rescaling of the gradient, with all that rounding could hide added to it. Terms that the
/// iterate leaves out must be zero and screened. The status is `precision_limit` if no step could improve on that.
///
/// Unpenalised coefficients need the iterate's Newton decrement. Without one they are taken to be exact once their
/// gradient is within its rounding, which is enough for a solver to stop at, and `vouch` then has the last word.
/// Before that point, and at λ = 0, the result is the optimality residual.
template <std::derived_from<Penalty> P>
Certificate certify(const Iterate& at, const P& penalty, double lambda, double tolerance);

/// The size of the objective's least subgradient, with the columns and y scaled to unit deviation.
double optimality_residual(const Iterate& at, const Penalty& penalty, double lambda);

/// The squared loss at β, from its gradient and the products of the terms with y. The vectors must outlive it.
Iterate gram_iterate(const Vector& beta, const Vector& gradient, const ConstVectorRef& xy, double y_squares,
                     const Vector& deviations);

/// The least-squares Solution with coefficients `beta` at `terms` (all terms, if that is empty), and its intercept.
Solution make_solution(const Rows::Statistics& statistics, Index target, double lambda, IndexSpan terms,
                       const ConstVectorRef& beta, double loss, const Certificate& certificate);

/// The same for all terms, certified by a pass over the rows unless they have their Gram matrix.
Solution certified_solution(Rows& rows, Index target, const ElasticNet& penalty, double lambda, const Vector& beta,
                            double tolerance);

/// What the rounding of its intercept can add to a solution's objective. `make_solution` adds it to the gap.
double intercept_rounding_cost(const Rows::Statistics& statistics, Index target, const Solution& solution);

enum class Order : std::uint8_t { any, one_by_one };

/// Calls `visit` with the position and the iterate of each solution. Many gradients share one pass.
void for_each_iterate(Rows& rows, Index target, std::span<const Solution> solutions, Order order,
                      const std::function<void(Index, const Iterate&)>& visit);

}  // namespace riata
