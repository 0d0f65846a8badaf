#include "solve/newton/lane.hpp"

#include <algorithm>

#include "solve/certificate.hpp"

namespace riata {
namespace {

/// Newton's method needs few steps where the loss is curved. Huber's, where it is mostly flat, takes some hundreds.
constexpr Index step_limit = 1000;
constexpr Index most_idle_steps = 6;

/// Without an L1 term the gap goes with the square of the coefficients' error. So that they meet the tolerance too, the
/// gradient is held to it, over a usual condition number.
constexpr double usual_condition = 100;

}  // namespace

Lane::Lane(const Objective& objective, const Goal& goal, const SolverOptions& options, Point start)
    : objective_(objective),
      goal_(goal),
      most_steps_(std::min(step_limit, options.max_iterations)),
      now_(std::move(start)),
      violation_(objective.violation(now_, goal.lambda)),
      reach_(objective.loss().has_flats() ? objective.yardsticks().error : infinity) {}

bool Lane::is_covered_by(const LocalModel& model) const {
  const Penalty& penalty = objective_.penalty();
  const Iterate at = objective_.iterate(now_);
  // While those in the model are far from their optimum, the gradients of the others say little.
  const double bearable = steps_ == 0 ? infinity : violation_ / 2;
  auto next = model.blocks().begin();
  for (Index block = 0; block < penalty.blocks(); ++block) {
    if (next != model.blocks().end() && *next == block) {
      ++next;
    } else if (!penalty.is_screened(block, lambda(), at) && (!penalty.is_screened(block, beyond_any_lambda, at) ||
                                                             penalty.kkt_violation(block, lambda(), at) > bearable)) {
      return false;
    }
  }
  return true;
}

void Lane::review(ModelSource& source) {
  const bool searching = target_.size() > 0 && !wanted_ && !stuck_;
  if (searching) return;
  const bool exhausted = stuck_ || steps_ >= most_steps_ || idle_steps_ > most_idle_steps;
  if (!supplied_.model) renew(source, Need::any);
  if (!supplied_.model->is_kept()) {
    Iterate at = objective_.iterate(now_);
    at.newton_decrement = 0;
    const Certificate rough = certify(at, objective_.penalty(), lambda(), 0);
    shortfall_ =
        std::max(rough.objective > 0 ? rough.gap / rough.objective : 0, violation_ / objective_.yardsticks().error);
  }
  if (exhausted || is_promising()) judge(source, exhausted);
  if (finished()) return;
  if (wanted_) {
    renew(source, *wanted_);
  } else if (supplied_.meets == Need::any &&
             (!supplied_.model->is_kept() || (steps_ > 0 && (is_slow(source) || !is_covered_by(*supplied_.model))))) {
    renew(source, Need::any);
  }
}

void Lane::renew(ModelSource& source, Need need) {
  supplied_ = source.supply(*this, need);
  wanted_.reset();
  anderson_.clear();
  target_.resize(0);
  last_violation_ = infinity;
  if (goal_.may_separate && supplied_.meets == Need::exact) {
    watch_.see(objective_, now_, supplied_.model->newton_step(now_.gradient, objective_.unpenalised(now_, lambda())));
  }
}

bool Lane::is_promising() const {
  const bool level = violation_ * usual_condition <= goal_.tolerance * objective_.yardsticks().error;
  return level || violation_ <= now_.rounding || (!supplied_.model->is_kept() && shortfall_ <= goal_.tolerance);
}

/// At the last step's rate, the rest would cost more than a new model and the few steps after it.
bool Lane::is_slow(const ModelSource& source) const {
  constexpr double hopeless = 0.7;
  constexpr double steps_after = 3;
  const double rate = violation_ / last_violation_;
  const double goal = std::max(goal_.tolerance * objective_.yardsticks().error / usual_condition, now_.rounding);
  return rate > hopeless || std::log(goal / violation_) / std::log(rate) >
                                steps_after + source.price(std::ssize(supplied_.model->coefficients()));
}

void Lane::judge(ModelSource& source, bool at_any_rate) {
  const Indices unpenalised = objective_.unpenalised(now_, lambda());
  const bool needs_exact = !unpenalised.empty() && (goal_.may_separate || damping() > 0);
  if (needs_exact && supplied_.meets != Need::exact) renew(source, Need::exact);
  const NewtonStep step = supplied_.model->newton_step(now_.gradient, unpenalised);
  CertifiedPoint verdict = certify_point(objective_, now_, lambda(), goal_.tolerance, unpenalised, step);
  Status& status = verdict.certificate.status;
  const bool settled = is_settled(objective_, now_, step) && !watch_.lost_rank();
  const bool stationary = violation_ <= now_.rounding;
  // A loss that is at its floor while the steps stay long shows separation too, without any being watched.
  const bool at_floor = now_.loss <= std::max(sum_rounding, goal_.tolerance * objective_.yardsticks().deviance);
  // An optimum that is merely far away looks the same for a while, so the steps go on as long as they can be seen.
  const bool at_end = stationary || at_any_rate || watch_.lost_rank();
  if (goal_.separated || (goal_.may_separate && !settled && at_end && (watch_.is_separated() || at_floor))) {
    status = Status::separated;
    if (lambda() > 0) verdict.certificate.gap = verdict.certificate.objective;
  } else if (status != Status::converged) {
    if (!at_any_rate && !stationary) return;
    if (steps_ < most_steps_) {
      status = Status::precision_limit;
      verdict = certify_on_support(objective_, now_, lambda(), goal_.tolerance).value_or(verdict);
    }
  }
  reached_ = {now_, verdict, steps_, status == Status::separated ? watch_.growing() : Indices()};
  supplied_.model.reset();
  anderson_.clear();
}

/// As Newton's method nears the optimum an inexact solve sets its pace. The last one goes just far enough.
double Lane::forcing() const {
  constexpr double usual = 0.03;
  const double enough = 0.3 * goal_.tolerance / shortfall_;
  return enough > usual / 10 ? std::min(enough, 0.3) : usual;
}

const Vector& Lane::propose() {
  LocalModel& model = *supplied_.model;
  if (target_.size() == 0) {
    if (model.is_kept()) {
      target_ = anderson_.add(model, now_, lambda());
      candidate_ = guess_ ? model.minimise(guess_->at, guess_->gradient, now_.loss, lambda(), 0).target
                          : anderson_.combined(model, lambda());
    } else {
      target_ = model.minimise(now_.at, now_.gradient, now_.loss, lambda(), forcing()).target;
      candidate_.resize(0);
    }
    guess_.reset();
    promised_ = now_.gradient.dot(target_ - now_.at) + penalty_value(target_) - penalty_value(now_.at);
    constexpr double boldest = 10;  // No model is trusted further than this many times the size of η.
    const double radius = boldest * (objective_.size(now_.at) + objective_.yardsticks().eta);
    const bool accelerated = candidate_.size() > 0 && objective_.size(candidate_ - now_.at) <= radius;
    length_ = accelerated ? 0 : std::min(1.0, radius / objective_.size(target_ - now_.at));
  }
  if (length_ > 0) candidate_ = length_ == 1 ? target_ : Vector(now_.at + length_ * (target_ - now_.at));
  if (length_ < 1) {
    for (const Index block : model.blocks()) objective_.penalty().proximal_step(block, 0, 0, candidate_);
  }
  return candidate_;
}

double Lane::penalty_value(const Vector& at) const {
  double sum = 0;
  for (const Index block : supplied_.model->blocks()) sum += objective_.penalty().value(block, lambda(), at);
  return sum;
}

void Lane::take(Point trial) {
  constexpr double sufficient = 1e-4;
  const double penalty = penalty_value(now_.at);
  const double change = trial.loss + penalty_value(trial.at) - now_.loss - penalty;
  // The last steps gain less than the objective's rounding, and still shrink the gradient.
  const double noise = now_.loss_rounding() + sum_rounding * penalty;
  if (!(change <= noise + sufficient * length_ * promised_) || !std::isfinite(trial.rounding)) return backtrack(change);
  if (std::isfinite(reach_)) {
    const double moved = (trial.at - now_.at).cwiseProduct(objective_.deviations()).lpNorm<Eigen::Infinity>();
    const bool shortened = length_ > 0 && length_ < 1;
    reach_ = shortened ? std::max(moved, reach_ / 10) : std::max(reach_, 4 * moved);
    if (shortened) wanted_ = Need::own;
  }
  now_ = std::move(trial);
  last_violation_ = std::exchange(violation_, objective_.violation(now_, lambda()));
  constexpr double progress = 0.9;
  idle_steps_ = change < -noise || violation_ < progress * best_violation_ ? 0 : idle_steps_ + 1;
  best_violation_ = std::min(best_violation_, violation_);
  ++steps_;
  supplied_.meets = Need::any;
  target_.resize(0);
}

/// Gives up Anderson's step for the plain one, then a borrowed or sampled model for an exact one, and then length.
void Lane::backtrack(double excess) {
  if (length_ == 0) {
    anderson_.clear();
    length_ = 1;
  } else if (supplied_.meets != Need::exact) {
    wanted_ = Need::exact;
  } else {
    // The minimum of the parabola through what is known, within safe limits.
    const double best = -length_ * promised_ / (2 * (excess - length_ * promised_));
    length_ *= std::isfinite(best) ? std::clamp(best, 0.1, 0.5) : 0.1;
    constexpr double shortest = 1e-14;
    stuck_ = length_ < shortest;
  }
}

}  // namespace riata
