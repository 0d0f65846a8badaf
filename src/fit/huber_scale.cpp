#include "fit/huber_scale.hpp"

#include <boost/math/tools/toms748_solve.hpp>
#include <numbers>

#include "solve/newton/proximal_newton.hpp"

namespace riata {
namespace {

/// Finds the σ at which the clipped residuals of a fit, whose λ goes with σ, have a mean square of `expected`·σ².
class ScaleEquation {
 public:
  ScaleEquation(Rows& rows, Index target, double k, const Penalty& penalty, double lambda, double expected)
      : rows_(rows), target_(target), k_(k), penalty_(penalty), lambda_(lambda), expected_(expected) {}

  /// Empty if there is none down to this share of the target's deviation.
  std::optional<double> solve(double least_share) {
    const double deviation = std::sqrt(rows_.statistics().y_squares[target_]);
    if (deviation == 0) return std::nullopt;
    const double least = std::log(least_share * deviation);
    // The fixed-point step is half the excess. It falls short, so ever longer ones soon bracket the root.
    double at = std::log(deviation);
    double excess = log_excess(at);
    for (double boldness = 0.6;; boldness *= 2) {
      constexpr double longest = 3;  // A fit starts well from one whose threshold was no more than 20 times its own.
      constexpr double accuracy = 1e-9;
      if (std::abs(excess) <= accuracy) return std::exp(at);
      if (at <= least && excess < 0) return std::nullopt;
      const double next = std::max(at + std::clamp(boldness * excess, -longest, longest), least);
      const double next_excess = log_excess(next);
      if ((next_excess > 0) != (excess > 0)) {
        std::uintmax_t fits = 40;
        const auto [low, high] = boost::math::tools::toms748_solve(
            [&](double x) {
              const double value = log_excess(x);
              return std::abs(value) <= accuracy ? 0 : value;
            },
            std::min(at, next), std::max(at, next), at < next ? excess : next_excess, at < next ? next_excess : excess,
            [](double a, double b) { return b - a <= accuracy; }, fits);
        return std::exp((low + high) / 2);
      }
      at = next;
      excess = next_excess;
    }
  }

  /// Of the last fit, if its threshold was tiny.
  [[nodiscard]] double mean_absolute_residual() const { return loss_over_threshold_; }

 private:
  /// The logarithm of the mean square over what it should be. It falls as σ grows.
  double log_excess(double log_scale) {
    const double scale = std::exp(log_scale);
    const auto loss = make_loss(Family::huber, {.threshold = k_ * scale});
    Path path{.solutions = std::vector<Solution>(1)};
    solve_by_proximal_newton(rows_, {target_, 1, {lambda_ * scale}}, *loss, penalty_, options_, path);
    options_.start = path.solutions[0].dense(rows_.terms().count);
    const Rows::Evaluation found = evaluate_solution(rows_, target_, *loss, path.solutions[0]);
    loss_over_threshold_ = found.loss / (k_ * scale);
    return std::log(std::max(found.error_squares / (expected_ * scale * scale), epsilon));
  }

  Rows& rows_;
  Index target_;
  double k_;
  const Penalty& penalty_;
  double lambda_;
  double expected_;
  SolverOptions options_{.tolerance = 1e-8};
  double loss_over_threshold_ = 0;
};

/// Any threshold fits a constant or an exact target alike.
double deviation_or_one(Rows& rows, Index target) {
  const double deviation = std::sqrt(rows.statistics().y_squares[target]);
  return deviation > 0 ? deviation : 1;
}

}  // namespace

double robust_scale(Rows& rows, Index target, double k) {
  const double tail = std::erfc(k / std::numbers::sqrt2);
  const double density = std::exp(-k * k / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const double expected = 1 - tail - 2 * k * density + k * k * tail;  // Of min(z², k²) for a standard normal z.

  constexpr Index rows_per_term = 5;       // With fewer, a fit without a penalty leaves too little of the noise.
  constexpr Index most_plain_terms = 500;  // With more, it costs more than the fit that it serves.
  const Index n = rows.shape().rows;
  const Index p = rows.terms().count;
  const bool plain = n >= rows_per_term * p && p <= most_plain_terms;
  const double lambda = plain ? 0 : std::sqrt(2 * expected * std::log(p + 1) / static_cast<double>(n));
  const ElasticNet lasso(rows, {}, 1);
  const ElasticNet penalty = plain ? lasso.with_reference_levels(rows) : lasso;
  ScaleEquation equation(rows, target, k, penalty, lambda, expected);
  constexpr double least_share = 1e-10;  // Residuals that small are mostly rounding.
  if (const std::optional<double> scale = equation.solve(least_share)) return *scale;
  // Most residuals are exactly 0, so the others set the scale.
  const double deviation = deviation_or_one(rows, target);
  return equation.mean_absolute_residual() > least_share * deviation ? equation.mean_absolute_residual() : deviation;
}

double joint_scale(Rows& rows, Index target, double k, const Penalty& penalty, double lambda) {
  constexpr double least_share = 1e-6;  // The fit is then that of least absolute deviations, to the usual tolerance.
  return ScaleEquation(rows, target, k, penalty, lambda, 1)
      .solve(least_share)
      .value_or(least_share * deviation_or_one(rows, target));
}

}  // namespace riata
