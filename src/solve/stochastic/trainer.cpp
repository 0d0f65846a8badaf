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
/// Past both of these a pass is worth saving.
constexpr double cheap_pass = 1e6;
constexpr Index many_rows = 50'000;

constexpr double worse_margin = 1e-6;  // Of the empty model's objective: beyond any rounding.

constexpr double adaptive_cut = 5;
constexpr double least_slowing = 1e-4;  // Of the first rate; its noise is then below any useful tolerance.

}  // namespace

Trainer::Trainer(const Training& training, const Options& options, std::optional<double> searched)
    : training_(training),
      options_(options),
      descent_(options.descent),
      searched_(searched),
      steered_(descent_.schedule == Schedule::automatic && !descent_.learning_rate),
      wary_(!steered_ || training.sums.size() <= many_rows || training.rows.shape().stored <= cheap_pass),
      null_loss_(training.rows.statistics().y_squares[training.target] / 2),
      deviations_(training.rows.statistics().curvature.cwiseSqrt()),
      batcher_(training.sums, options),
      random_(options.run.seed, Random::order) {}

void Trainer::prepare(const ElasticNet& penalty, double lambda) {
  const bool automatic = descent_.optimizer == Optimizer::automatic;
  fista_ = steered_ && batcher_.whole() && (automatic || descent_.optimizer == Optimizer::nesterov);
  const Optimizer optimizer = fista_ ? Optimizer::nesterov : automatic ? Optimizer::plain : descent_.optimizer;
  stepper_.emplace(training_.rows.statistics(), training_.target, penalty, lambda, descent_, optimizer,
                   !descent_.learning_rate);
  const double ridge = lambda * (1 - penalty.l1_ratio());
  if (!tuned_at_ || ridge * retuning_ratio < *tuned_at_) {
    batcher_.tune(*stepper_);
    tuned_at_ = ridge;
    if (descent_.learning_rate) batcher_.limit_sharing(*descent_.learning_rate / (1 - stepper_->momentum()));
  }
}

double Trainer::usual_rate(const ElasticNet& penalty, double lambda) {
  prepare(penalty, lambda);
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
  pace_.set(descent_, first * slowing_ * cut_factor(cuts_));
  if (!steered_) return;
  const bool averaged = !batcher_.whole() && (descent_.average || batcher_.steps() >= fewest_averaged_steps);
  pace_.mean = averaged ? Pace::Mean::late : Pace::Mean::none;
}

EvaluatedPoint Trainer::run_epoch(const EvaluatedPoint& current) {
  set_rate();
  if (batcher_.whole() && pace_.mean == Pace::Mean::none) {
    // The gradient is linear in β, so the one ahead follows from the last two.
    Vector gradient = current.gradient;
    const bool looks_ahead = stepper_->optimizer() == Optimizer::nesterov && epochs_since_restart_ > 0;
    if (looks_ahead) gradient += stepper_->momentum() * (current.gradient - earlier_gradient_);
    const auto k = static_cast<double>(epochs_since_restart_);
    if (fista_) stepper_->set_momentum(k / (k + 3));
    batcher_.run(*stepper_, motion_, pace_, gradient);
    earlier_gradient_ = current.gradient;
  } else {
    batcher_.run(*stepper_, motion_, pace_, anchored_ ? &current : nullptr, random_);
  }
  return training_.sums.evaluate(stepper_->result(motion_));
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
      objective(next) > before * (1 + rounding_rise) + epsilon * null_loss_) {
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
  prepare(penalty, lambda);
  EvaluatedPoint current = std::move(start);
  if (Vector within = stepper_->feasible(current.beta); within != current.beta) {
    current = training_.sums.evaluate(std::move(within));
  }
  motion_ = {};
  pace_ = {};
  slowing_ = 1;
  anchored_ = steered_ && near;
  restart(current);

  const double baseline = std::max(objective(current), null_loss_);
  Monitor monitor(options_, training_.held_out, null_loss_, current, objective(current));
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
      // Without a gap, only a far smaller residual lets the answer be vouched for.
      const bool enough = !seeks_optimum || now.kind == Certificate::Kind::duality_gap ||
                          now.gap <= std::max(nearly_exact * options_.solver.tolerance, sum_rounding);
      if (now.status == Status::converged && enough)
        stop = descent_.early_stopping ? StopReason::early_stopping : StopReason::tolerance;
      if (seeks_optimum) monitor.record_gap(now.gap);
    }
    if (stop == StopReason::none) stop = monitor.stop();
    if (stop != StopReason::none) break;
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
  outcome.certificate = final_certificate(outcome.point, penalty, lambda);
  const Symptoms symptoms = examine(outcome.point, penalty, lambda);
  const bool as_asked = stop != StopReason::iteration_limit && !(stop == StopReason::no_progress && seeks_optimum);
  if (outcome.certificate.status != Status::converged && as_asked && !symptoms.worse_than_empty) {
    outcome.certificate.status = Status::stopped;
  }
  outcome.history.stop = stop;
  outcome.history.advice = monitor.advice(symptoms);
  return outcome;
}

/// A sparse row is centred after its sums, which cancels where a mean dwarfs its spread. The rows' own product does
/// not.
Certificate Trainer::final_certificate(const EvaluatedPoint& point, const ElasticNet& penalty, double lambda) const {
  const Certificate found = certificate(point, penalty, lambda);
  Rows& rows = training_.rows;
  if (found.status != Status::converged || rows.shape().is_dense() || !rows.has_large_offsets()) return found;
  return certified_solution(rows, training_.target, penalty, lambda, point.beta, options_.solver.tolerance).certificate;
}

Certificate Trainer::certificate(const EvaluatedPoint& point, const ElasticNet& penalty, double lambda) const {
  const Iterate candidate{point.beta, point.gradient, point.loss, deviations_, std::sqrt(2 * null_loss_)};
  return certify(candidate, penalty, lambda, options_.solver.tolerance);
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
          .worse_than_empty = objective(point) > (1 + worse_margin) * null_loss_ &&
                              stepper_->feasible(Vector::Zero(penalty.size())).isZero(0),
          .rate = pace_.current(),
          .automatic_rate = batcher_.automatic_rate(*stepper_),
          .ridge = lambda * penalty.l2(),
          .scale = stepper_->scale()};
}

}  // namespace riata::descent
