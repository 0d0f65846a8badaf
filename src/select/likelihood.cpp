#include "select/likelihood.hpp"

#include <cmath>
#include <numbers>

#include "loss/cox.hpp"

namespace riata {
namespace {

double x_log_x(double x) { return x > 0 ? x * std::log(x) : 0; }

/// The logarithm of the Poisson probability of a count that is its own mean.
double log_peak(double count) {
  int sign = 0;
  return x_log_x(count) - count - lgamma_r(count + 1, &sign);
}

/// A row's term of `Likelihood::constant_`: without a dispersion, its log likelihood where it is fitted exactly.
double row_constant(Family family, double y, double weight) {
  if (family == Family::gaussian) return std::log(weight) / 2;
  if (family == Family::gamma) return -std::log(y);
  if (family == Family::poisson) return weight * log_peak(y);
  if (family == Family::binomial) return log_peak(weight * y) + log_peak(weight * (1 - y)) - log_peak(weight);
  return 0;
}

/// The greatest log partial likelihood, at which each time's events hold all of its risk.
double saturated_partial(const RiskSets& sets, Ties ties, double weight) {
  double sum = 0;
  for (const RiskSets::Time& time : sets.times) {
    const auto events = static_cast<double>(time.end - time.events);
    // Efron's denominators are d/d, ..., 1/d of Breslow's, and the mean of their logarithms is log(d!/d^d)/d.
    const double mean_log_share = ties == Ties::efron ? -log_peak(events) / events - 1 : 0;
    sum -= weight * time.weight * (std::log(weight * time.weight) + mean_log_share);
  }
  return sum;
}

}  // namespace

Likelihood::Likelihood(const Loss& loss, const Response& response, double weight)
    : family_(loss.family()), weights_(weight * response.weights), observations_(static_cast<double>(weights_.size())) {
  if (family_ == Family::cox) {
    observations_ = static_cast<double>(response.risk_sets->events);
    constant_ = saturated_partial(*response.risk_sets, loss.options().ties, weight);
  }
  for (Index i = 0; i < weights_.size(); ++i) constant_ += row_constant(family_, response.y(i, 0), weights_[i]);
}

double Likelihood::minus_twice_log(double deviance) const {
  if (!has_likelihood(family_)) return undefined;
  const double total = deviance * weights_.sum();
  const double dispersion = total / observations_;
  if (family_ == Family::gaussian)
    return observations_ * (std::log(2 * std::numbers::pi * dispersion) + 1) - 2 * constant_;
  if (family_ != Family::gamma) return total - 2 * constant_;
  // A row of shape k adds k·log k − k − log Γ(k).
  const Eigen::ArrayXd shapes = weights_ / dispersion;
  return observations_ - 2 * (constant_ + (shapes.unaryExpr(&log_peak) + shapes.log()).sum());
}

}  // namespace riata
