#include "solve/stochastic/trainer.hpp"

#include <fmt/core.h>

#include "base/run.hpp"
#include "solve/certificate.hpp"
#include "solve/stochastic/divergence.hpp"

namespace riata::descent {
namespace {

constexpr double unfit = 2;  // No coefficients are returned that are this many times worse than the start or than none.
constexpr double rounding_rise = 1e-13;  // Of the objective, which is no reason to undo an epoch.

constexpr Index fewest_averaged_steps = 16;  // With fewer, a mean loses more ground than it removes noise.
constexpr double retuning_ratio = 4;         // A ridge term that has fallen by less leaves the eigenvalue near enough.
/// A loss that has changed by less than this factor leaves its curvature near enough.
constexpr double remeasuring_ratio = 1.1;
/// Past both of these a pass is worth saving.
constexpr double cheap_pass = 1e6;
constexpr Index many_rows = 50'000;

constexpr double worse_margin = 1e-6;  // Of the empty model's objective: beyond any rounding.

constexpr double adaptive_cut = 5;
constexpr double least_slowing = 1e-4;  // Of the first rate; its noise is then below any useful tolerance.

}  // namespace

Trainer::Trainer(const Training& training, const Options& options, std::optional<double> searched)
    : training_(training),
      risk_(training.risk),
      options_(options),
      descent_(options.descent),
      searched_(searched),
      steered_(descent_.schedule == Schedule::automatic && !descent_.learning_rate),
      wary_(!steered_ || !risk_.is_quadratic() || risk_.rows().size() <= many_rows ||
            training.rows.shape().stored <= cheap_pass),
      deviations_(risk_.variances().head(risk_.coefficients()).cwiseSqrt()),
      batcher_(risk_, options),
      random_(options.run.seed, Random::order) {}

bool Trainer::is_stale(const EvaluatedPoint& at) const {
  if (risk_.is_quadratic()) return false;
  if (!measured_at_) return true;
  return !descent_.learning_rate && !searched_ &&
         std::max(at.loss, *measured_at_) > remeasuring_ratio * std::min(at.loss, *measured_at_);
}

void Trainer::prepare(const ElasticNet& penalty, double lambda, const EvaluatedPoint& at) {
  if (is_stale(at)) {
    risk_.measure(at.beta);
    measured_at_ = at.loss;
    tuned_at_.reset();
    // What slowed the descent was a curvature that is now known. Only the adaptive schedules slow it on purpose.
    cuts_ = 0;
    if (steered_ && !descent_.subgradient) slowing_ = 1;
  }
  const bool automatic = descent_.optimizer == Optimizer::automatic;
  fista_ = steered_ && batcher_.whole() && (automatic || descent_.optimizer == Optimizer::nesterov);
  const Optimizer optimizer = fista_ ? Optimizer::nesterov : automatic ? Optimizer::plain : descent_.optimizer;
  stepper_.emplace(risk_, risk_.mean_curvature(), penalty, lambda, descent_, optimizer, !descent_.learning_rate);
  const double ridge = lambda * (1 - penalty.l1_ratio());
  if (!tuned_at_ || ridge * retuning_ratio < *tuned_at_) {
    batcher_.tune(*stepper_);
    tuned_at_ = ridge;
    if (descent_.learning_rate) batcher_.limit_sharing(*descent_.learning_rate / (1 - stepper_->momentum()));
  }
}

double Trainer::usual_rate(const ElasticNet& penalty, double lambda, const EvaluatedPoint& from) {
  prepare(penalty, lambda, from);
  return batcher_.automatic_rate(*stepper_);
}

std::string Trainer::method() const {
  constexpr std::array updates{"", "", " with momentum", " with Nesterov momentum", " with Adam"};
  const char* update = fista_ ? " (FISTA)" : updates.at(static_cast<std::size_t>(descent_.optimizer));
  if (batcher_.whole()) return fmt::format("full-batch gradient descent{}", update);
  const char* variant = options_.solver.method == Solver::sgd ? "stochastic" : "mini-batch";
  return fmt::format("{}{} gradient descent{}", steered_ ? "variance-reduced " : "", variant, update);
}

void Trainer::restart(const EvaluatedPoint& from) {
  stepper_->restart(motion_, from);
  epochs_since_restart_ = 0;
}

void Trainer::set_rate() {
  if (!descent_.learning_rate && wary_) batcher_.spread_long_rows(*stepper_);
  const double first = descent_.learning_rate.value_or(searched_.value_or(batcher_.automatic_rate(*stepper_)));
  pace_.set(descent_, first * slowing_ * cut_factor(cuts_), stepper_->curvature());
  if (!steered_) return;
  const bool averaged = !batcher_.whole() && (descent_.average || batcher_.steps() >= fewest_averaged_steps);
  pace_.mean = averaged ? Pace::Mean::late : Pace::Mean::none;
}

EvaluatedPoint Trainer::run_epoch(const EvaluatedPoint& current) {
  set_rate();
  if (batcher_.whole() && pace_.mean == Pace::Mean::none) {
    Vector gradient = current.gradient;
    const bool looks_ahead = stepper_->optimizer() == Optimizer::nesterov && epochs_since_restart_ > 0;
    if (looks_ahead && risk_.is_quadratic()) {
      // The gradient is linear in β, so the one ahead follows from the last two.
      gradient += stepper_->momentum() * (current.gradient - earlier_gradient_);
    } else if (looks_ahead) {
      gradient = risk_.evaluate(motion_.ahead).gradient;
    }
    const auto k = static_cast<double>(epochs_since_restart_);
    if (fista_) stepper_->set_momentum(k / (k + 3));
    batcher_.run(*stepper_, motion_, pace_, gradient);
    earlier_gradient_ = current.gradient;
  } else {
    batcher_.run(*stepper_, motion_, pace_, anchored_ ? &current : nullptr, random_);
  }
  return risk_.evaluate(stepper_->result(motion_));
}

bool Trainer::advance(EvaluatedPoint& current, double ceiling) {
  EvaluatedPoint next = run_epoch(current);
  while (next.loss > ceiling) {
    if (descent_.learning_rate) return false;
    cuts_ = one_more_cut(cuts_);
    wary_ = true;
    motion_ = {};
    restart(current);
    next = run_epoch(current);
  }
  anchored_ = steered_;
  const double before = objective(current);
  // Even a short step against a subgradient may rise.
  if (steered_ && !stepper_->by_subgradient() &&
      objective(next) > before * (1 + rounding_rise) + epsilon * training_.null_loss) {
    // Momentum that has built up explains a rise (O'Donoghue and Candès, 2015). Without it, the rate was too high.
    const bool carried = epochs_since_restart_ > 0 && (motion_.ahead.size() > 0 || motion_.first.size() > 0);
    if (!carried && (std::exchange(wary_, true) || batcher_.whole())) slowing_ /= 2;
    restart(current);
    return true;
  }
  current = std::move(next);
  ++epochs_since_restart_;
  if (pace_.mean == Pace::Mean::late) restart(current);
  if (steered_) motion_.forget();
  return true;
}

Outcome Trainer::descend(const ElasticNet& penalty, double lambda, EvaluatedPoint start, bool near) {
  EvaluatedPoint current = std::move(start);
  prepare(penalty, lambda, current);
  if (Vector within = stepper_->feasible(current.beta); within != current.beta) {
    current = risk_.evaluate(std::move(within));
  }
  motion_ = {};
  pace_ = {};
  slowing_ = 1;
  confirmed_.reset();
  refused_gap_ = infinity;
  anchored_ = steered_ && (near || !risk_.is_quadratic());
  restart(current);

  const double baseline = std::max(objective(current), training_.null_loss);
  Monitor monitor(options_, penalty.size(), training_.held_out, training_.null_loss, current, objective(current));
  // A subgradient does not vanish at the optimum, so it too needs a rate that falls.
  const bool adaptive = descent_.schedule == Schedule::adaptive || descent_.schedule == Schedule::search ||
                        (steered_ && stepper_->by_subgradient());
  // Such a descent can reach the tolerance, and has failed if it stalls. Any other is meant to end at a stall.
  const bool seeks_optimum = steered_ && !adaptive && !descent_.early_stopping && descent_.until_certified;
  StopReason stop = StopReason::none;
  bool diverged = false;
  while (!diverged) {
    checkpoint();
    if (adaptive && monitor.stalled() && slowing_ > least_slowing) {
      slowing_ /= steered_ ? 2 : adaptive_cut;
      if (steered_) restart(current);
      monitor.renew_patience();
    }
    if (!descent_.epochs) {
      const Certificate now = certificate(current, penalty, lambda);
      if (now.status == Status::converged && is_enough(now, current, lambda, seeks_optimum))
        stop = descent_.early_stopping ? StopReason::early_stopping : StopReason::tolerance;
      if (seeks_optimum) monitor.record_gap(now.gap);
    }
    if (stop == StopReason::none) stop = monitor.stop();
    if (stop != StopReason::none) break;
    if (is_stale(current)) prepare(penalty, lambda, current);
    const double slowing = slowing_;
    diverged = !advance(current, blown_up * baseline);
    if (!diverged) monitor.record(current, objective(current), pace_.current());
    // An epoch that was undone for too high a rate does not show that nothing is left to gain.
    if (slowing_ < slowing && slowing_ > least_slowing && !descent_.early_stopping) monitor.renew_patience();
  }

  if (stop == StopReason::tolerance) monitor.choose_last();
  Outcome outcome{.point = monitor.chosen(), .history = monitor.history()};
  if (descent_.learning_rate && (diverged || objective(current) > unfit * baseline)) {
    outcome.safe_rate = batcher_.safe_rate(*stepper_);
    return outcome;
  }
  outcome.certificate = confirmed_ && stop == StopReason::tolerance
                            ? *confirmed_
                            : training_.confirm(outcome.point, lambda, certificate(outcome.point, penalty, lambda));
  const Symptoms symptoms = examine(outcome.point, penalty, lambda);
  const bool as_asked = stop != StopReason::iteration_limit && !(stop == StopReason::no_progress && seeks_optimum);
  if (outcome.certificate.status != Status::converged && as_asked && !symptoms.worse_than_empty) {
    outcome.certificate.status = Status::stopped;
  }
  outcome.history.stop = stop;
  outcome.history.advice = monitor.advice(symptoms);
  return outcome;
}

bool Trainer::is_enough(const Certificate& found, const EvaluatedPoint& point, double lambda, bool seeks_optimum) {
  // Without a gap, only a far smaller residual lets the answer be vouched for.
  if (seeks_optimum && found.kind != Certificate::Kind::duality_gap &&
      found.gap > std::max(nearly_exact * options_.solver.tolerance, sum_rounding))
    return false;
  if (risk_.is_quadratic()) return true;
  if (found.gap >= refused_gap_ / 2) return false;  // Asking takes passes.
  refused_gap_ = found.gap;
  const Certificate last_word = training_.confirm(point, lambda, found);
  if (last_word.status == Status::converged) confirmed_ = last_word;
  return confirmed_.has_value();
}

/// With levels it is only an estimate: its status takes them for exact, and its gap allows for a unit of error in each.
Certificate Trainer::certificate(const EvaluatedPoint& point, const ElasticNet& penalty, double lambda) const {
  const double y_deviation = std::sqrt(2 * training_.null_loss);
  if (risk_.is_quadratic())
    return certify({point.beta, point.gradient, point.loss, deviations_, y_deviation}, penalty, lambda,
                   options_.solver.tolerance);
  const Vector beta = point.beta.head(penalty.size());
  const Vector gradient = point.gradient.head(penalty.size());
  Certificate found = certify({.beta = beta,
                               .gradient = gradient,
                               .loss = point.loss,
                               .deviations = deviations_,
                               .y_deviation = y_deviation,
                               .pearson = point.pearson},
                              penalty, lambda, options_.solver.tolerance);
  const double level_gradient = point.gradient.tail(risk_.levels()).lpNorm<1>();
  found.gap +=
      found.kind == Certificate::Kind::duality_gap ? level_gradient * risk_.unit() : level_gradient / y_deviation;
  return found;
}

Symptoms Trainer::examine(const EvaluatedPoint& point, const ElasticNet& penalty, double lambda) {
  // A full step at the rate 1/L is sure to lower the objective by this much.
  double within_reach = 0;
  for (Index j = 0; j < penalty.size(); ++j) {
    if (penalty.is_held(j)) continue;
    const TermPenalty term = penalty.at(j, lambda);
    const double curvature = batcher_.eigenvalue() / stepper_->scale()[j];
    const double beta = point.beta[j];
    const double change = term.minimiser(curvature * beta - point.gradient[j], curvature) - beta;
    within_reach +=
        term.value(beta) - term.value(beta + change) - change * (point.gradient[j] + curvature * change / 2);
  }
  return {.terms = training_.rows.terms(),
          .cuts = cuts_,
          .within_reach = within_reach,
          .worse_than_empty = objective(point) > (1 + worse_margin) * training_.null_loss &&
                              stepper_->feasible(Vector::Zero(penalty.size())).isZero(0),
          .rate = pace_.current(),
          .automatic_rate = batcher_.automatic_rate(*stepper_),
          .ridge = lambda * penalty.l2(),
          .scale = stepper_->scale().head(penalty.size()) / stepper_->curvature()};
}

}  // namespace riata::descent
