#include "solve/stochastic/stepper.hpp"

namespace riata::descent {
namespace {

constexpr double second_moment_decay = 0.999;  // This and ε are those of Kingma and Ba (2015).
constexpr double adam_epsilon = 1e-8;
constexpr double automatic_adam_step = 0.1;  // The longest, in units of η, for a column of unit variance.
/// The share of the steps so far whose noise the L1 threshold averages over. More finds more zeros, but holds on longer
/// to wrong ones.
constexpr double threshold_memory = 0.25;

template <class V>
auto* data_or_null(V& values) {
  return values.size() > 0 ? values.data() : nullptr;
}

}  // namespace

void Motion::forget() {
  mean_weight = 0;
  elapsed = 0;
}

Stepper::Stepper(const Risk& risk, double curvature, const ElasticNet& penalty, double lambda,
                 const DescentOptions& options, Optimizer optimizer, bool automatic_rate)
    : penalty_(penalty),
      lambda_(lambda),
      optimizer_(optimizer),
      automatic_rate_(automatic_rate),
      subgradient_(options.subgradient && lambda > 0 && penalty.l1_ratio() > 0),
      moment_decay_(options.momentum),
      momentum_(optimizer == Optimizer::momentum || optimizer == Optimizer::nesterov ? options.momentum : 0),
      curvature_(curvature),
      unit_(risk.unit()) {
  const Vector variances = risk.variances();
  const Index size = variances.size();
  const auto with_free_levels = [&](const Vector& of_coefficients) {
    Vector values = Vector::Zero(size);
    values.head(penalty.size()) = lambda * of_coefficients;
    return values;
  };
  if (lambda > 0 && penalty.l1_ratio() > 0) l1_ = with_free_levels(penalty.l1());
  if (lambda > 0 && penalty.l1_ratio() < 1) l2_ = with_free_levels(penalty.l2());
  scale_.setOnes(size);
  for (Index j = 0; j < penalty.size(); ++j) {
    scale_[j] = penalty.is_held(j) ? 0 : 1 / (variances[j] + lambda * penalty.l2()[j] / curvature);
  }
  trace_ = curvature * scale_.dot(variances) / static_cast<double>(risk.outputs());
  if (!penalty.bounded()) return;
  lower_ = feasible(Vector::Constant(size, -infinity));
  upper_ = feasible(Vector::Constant(size, infinity));
}

double Stepper::penalty(const Vector& beta) const {
  const double l1 = l1_.size() > 0 ? l1_.dot(beta.cwiseAbs()) : 0;
  return l1 + (l2_.size() > 0 ? l2_.dot(beta.cwiseAbs2()) / 2 : 0);
}

Vector Stepper::feasible(const Vector& beta) const {
  Vector result = beta;
  for (Index j = 0; j < penalty_.size(); ++j) {
    const TermPenalty term = penalty_.at(j, lambda_);
    result[j] = std::clamp(beta[j], term.lower, term.upper);
  }
  return result;
}

void Stepper::equip(Motion& motion) const {
  const auto provide = [](Vector& values, bool wanted, const auto& initial) {
    if (!wanted) values.resize(0);
    if (wanted && values.size() == 0) values = initial;
  };
  provide(motion.ahead, optimizer_ == Optimizer::momentum || optimizer_ == Optimizer::nesterov, motion.beta);
  provide(motion.signs, l1_.size() > 0 && !subgradient_, motion.beta.cwiseSign());
  provide(motion.first, optimizer_ == Optimizer::adam, Vector::Zero(scale_.size()));
  provide(motion.second, optimizer_ == Optimizer::adam, Vector::Zero(scale_.size()));
  if (optimizer_ != Optimizer::adam) motion.moment_steps = 0;
}

void Stepper::restart(Motion& motion, const EvaluatedPoint& from) const {
  motion.beta = from.beta;
  motion.ahead.resize(0);
  motion.forget();
  equip(motion);
  if (optimizer_ != Optimizer::adam) return;
  // A first moment of zero would leave the penalty with nothing to oppose it.
  motion.first = from.gradient;
  if (subgradient_) motion.first += l1_.cwiseProduct(from.beta.cwiseSign());
  motion.first *= 1 - std::pow(moment_decay_, motion.moment_steps);
}

void Stepper::step(Motion& motion, const Gradient& gradient, double rate, double weight) {
  simd::ProximalStep step{.size = scale_.size(),
                          .rate = rate,
                          .scale = scale_.data(),
                          .gradient = gradient.sum.data(),
                          .gradient_factor = gradient.factor,
                          .beta = motion.beta.data(),
                          .anchor_gradient = gradient.anchor != nullptr ? gradient.anchor->gradient.data() : nullptr,
                          .l1 = subgradient_ ? nullptr : data_or_null(l1_),
                          .l2 = data_or_null(l2_),
                          .lower = data_or_null(lower_),
                          .upper = data_or_null(upper_),
                          .ahead = data_or_null(motion.ahead),
                          .momentum = momentum_,
                          .signs = data_or_null(motion.signs),
                          .memory = gradient.noisy ? threshold_memory * motion.elapsed / curvature_ : 0};
  if (subgradient_ || optimizer_ == Optimizer::adam) {
    direction_ = gradient.factor * gradient.sum;
    if (gradient.anchor != nullptr) direction_ += gradient.anchor->gradient;
    if (subgradient_) direction_ += l1_.cwiseProduct(query(motion).cwiseSign());
    step.gradient = direction_.data();
    step.gradient_factor = 1;
    step.anchor_gradient = nullptr;
  }
  if (optimizer_ == Optimizer::adam) apply_adam(motion, rate, step);
  if (weight > 0) {
    if (motion.mean_weight == 0) motion.mean.setZero(step.size);
    motion.mean_weight += weight;
    step.mean = motion.mean.data();
    step.mean_share = weight / motion.mean_weight;
  }
  simd::proximal_step(step);
  motion.elapsed += rate * curvature_;
}

/// The second moment sets the scale of the whole proximal step, so that the penalty keeps its strength.
void Stepper::apply_adam(Motion& motion, double rate, simd::ProximalStep& step) {
  ++motion.moment_steps;
  motion.first += (1 - moment_decay_) * (direction_ - motion.first);
  motion.second +=
      (1 - second_moment_decay) * (direction_.cwiseProduct(scale_).cwiseProduct(direction_) - motion.second);
  const double unit = 1 / (unit_ * std::sqrt(1 - std::pow(second_moment_decay, motion.moment_steps)));
  const double factor = automatic_rate_ ? unit * rate / automatic_adam_step : unit;
  adam_scale_ = scale_.array() / (factor * motion.second.array().sqrt() + (automatic_rate_ ? 1 : adam_epsilon));
  step.scale = adam_scale_.data();
  step.gradient = motion.first.data();
  step.gradient_factor = 1 / (1 - std::pow(moment_decay_, motion.moment_steps));
}

Vector Stepper::result(const Motion& motion) const {
  if (motion.mean_weight == 0) return motion.beta;
  Vector mean = motion.mean;
  if (motion.signs.size() > 0) mean = (motion.beta.array() == 0).select(0, mean);
  return lower_.size() > 0 ? feasible(mean) : mean;
}

}  // namespace riata::descent
