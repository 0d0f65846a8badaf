#include "solve/stochastic/monitor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "solve/stochastic/divergence.hpp"

namespace riata::descent {
namespace {

/// Near a perfect fit the loss falls by the same share for ever. Changes are measured against no less than this share
/// of the empty model's.
constexpr double least_loss_share = 1e-8;

/// A gap is of the first order in the gradient, so it falls on long after the objective seems to stand still. It also
/// ripples, so it is given this many times the patience in which to halve.
constexpr Index gap_patience = 10;

constexpr double notable = 0.01;  // A share of the loss that is worth a word.
/// Scaled curvature along the last movement below which the data hardly decide it: a variance inflation of 200.
constexpr double flat_curvature = 5e-3;

}  // namespace

Monitor::Monitor(const Options& options, Index coefficients, Risk* held_out, double null_loss,
                 const EvaluatedPoint& start, double objective)
    : descent_(options.descent),
      tolerance_(options.solver.tolerance),
      most_epochs_(options.solver.max_iterations),
      coefficients_(coefficients),
      held_out_(held_out),
      least_loss_(least_loss_share * null_loss),
      best_(start),
      best_score_(descent_.early_stopping ? held_out->evaluate(start.beta).loss : objective),
      last_(start) {
  if (descent_.keep_coefficients) history_.coefficients = to_std(start.beta.head(coefficients_));
}

void Monitor::watch(Watch& watch, double loss) const {
  const bool fell = watch.level - loss > tolerance_ * std::max(loss, least_loss_);
  watch = fell ? Watch{.level = loss} : Watch{.level = watch.level, .waited = watch.waited + 1};
}

void Monitor::record(const EvaluatedPoint& point, double objective, double rate) {
  history_.training_loss.push_back(point.loss);
  history_.objective.push_back(objective);
  history_.learning_rate.push_back(rate);
  if (descent_.keep_coefficients) history_.coefficients.append_range(std::span(point.beta.data(), coefficients_));
  watch(training_, objective);
  if (held_out_ != nullptr) {
    history_.validation_loss.push_back(held_out_->evaluate(point.beta).loss);
    watch(validation_, history_.validation_loss.back());
  }
  if (const double score = descent_.early_stopping ? history_.validation_loss.back() : objective;
      score <= best_score_) {
    best_score_ = score;
    best_ = point;
    history_.best_epoch = epochs();
  }
  // A change in the loss at the level of rounding says nothing of the curvature.
  if (std::abs(point.loss - last_.loss) > 1e3 * epsilon * std::max(point.loss, least_loss_)) {
    movement_ = {point.beta - last_.beta, point.gradient - last_.gradient};
  }
  last_ = point;
}

bool Monitor::stalled() const {
  return (descent_.early_stopping ? validation_ : training_).waited >= descent_.patience;
}

void Monitor::renew_patience() {
  training_.waited = 0;
  validation_.waited = 0;
}

void Monitor::record_gap(double gap) {
  gap_ = !gap_ || gap < gap_->level / 2 ? Watch{.level = gap} : Watch{.level = gap_->level, .waited = gap_->waited + 1};
}

StopReason Monitor::stop() const {
  if (descent_.early_stopping && stalled() && descent_.epochs != epochs()) return StopReason::early_stopping;
  if (descent_.epochs) return epochs() >= *descent_.epochs ? StopReason::epochs : StopReason::none;
  if (stalled() && (!gap_ || gap_->waited / gap_patience >= descent_.patience)) return StopReason::no_progress;
  return epochs() >= most_epochs_ ? StopReason::iteration_limit : StopReason::none;
}

void Monitor::choose_last() {
  best_ = last_;
  history_.best_epoch = epochs();
}

DescentHistory Monitor::history() const {
  DescentHistory history = history_;
  if (!keeps_best()) history.best_epoch = epochs();
  return history;
}

std::string Monitor::advice(const Symptoms& symptoms) const {
  std::string found = diagnosis(symptoms);
  if (!symptoms.worse_than_empty) return found;
  return "The result is worse than the model with no terms. " +
         (found.empty() ? "Run more epochs, or leave the rate and the start automatic." : found);
}

std::string Monitor::diagnosis(const Symptoms& symptoms) const {
  if (symptoms.cuts > 0) return advice_on_cuts(symptoms.cuts);
  if (epochs() == 0) return {};
  const std::vector<double>& objective = history_.objective;
  const double least = std::ranges::min(objective);
  const double margin = notable * std::max(least, least_loss_ / least_loss_share * notable);
  const bool falling = objective.back() <= least;

  if (descent_.early_stopping && history_.validation_loss.back() > best_score_ * (1 + notable) && falling) {
    return fmt::format(
        "The validation loss rose after epoch {} while the training loss fell, so that epoch was kept; a stronger "
        "penalty may do better.",
        history_.best_epoch);
  }
  const bool far = symptoms.within_reach > margin && !descent_.early_stopping;
  if (far && symptoms.rate < symptoms.automatic_rate / 4) {
    return fmt::format("The descent crawls at the rate {:.2g} and is far from the optimum; try {:.2g}.", symptoms.rate,
                       symptoms.automatic_rate);
  }
  if (objective.back() > least + margin || (far && !falling)) {
    return fmt::format(
        "The loss rises or jumps about at the rate {:.2g}; lower it, average the steps or use the automatic schedule.",
        symptoms.rate);
  }
  if (far) return "The loss was still falling at the last epoch; run more of them.";
  return collinearity(symptoms);
}

/// Descent settles the steep directions first, so its last movement lies along the flattest that matters.
std::string Monitor::collinearity(const Symptoms& symptoms) const {
  const Index terms = symptoms.terms.count;
  if (movement_.beta.size() == 0 || terms < 2) return {};
  const auto step = movement_.beta.head(coefficients_);
  const Vector squares = (symptoms.scale.array() > 0).select(step.array().square() / symptoms.scale.array(), 0);
  Vector lengths = squares.reshaped(coefficients_ / terms, terms).colwise().sum();
  const double curvature = movement_.beta.dot(movement_.gradient) + symptoms.ridge.dot(step.cwiseAbs2());
  if (curvature >= flat_curvature * lengths.sum()) return {};
  Index first = 0;
  Index second = 0;
  lengths.maxCoeff(&first);
  lengths[first] = -1;
  lengths.maxCoeff(&second);
  return fmt::format(
      "Collinear columns make the coefficients unstable, above all those of terms {} and {}; add a "
      "ridge penalty or drop one.",
      symptoms.terms.label(std::min(first, second)), symptoms.terms.label(std::max(first, second)));
}

}  // namespace riata::descent
