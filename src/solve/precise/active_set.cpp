#include "solve/precise/active_set.hpp"

#include <algorithm>
#include <ranges>

#include "base/run.hpp"
#include "solve/certificate.hpp"

namespace riata {

PreciseActiveSet::PreciseActiveSet(const PreciseLoss& loss, const ElasticNet& penalty)
    : loss_(loss), penalty_(penalty.subset(loss.terms())), factor_(loss, Vector::Zero(penalty_.size())) {}

Vector PreciseActiveSet::coefficients_of(const Solution& solution) const {
  Vector beta = Vector::Zero(penalty_.size());
  for (std::size_t s = 0; s < solution.support.size(); ++s) {
    beta[std::ranges::lower_bound(loss_.terms(), solution.support[s]) - loss_.terms().begin()] =
        solution.coefficients[s];
  }
  return beta;
}

void PreciseActiveSet::minimise(const Solution& start) {
  lambda_ = start.lambda;
  Vector beta = coefficients_of(start);
  if (!beta.allFinite()) beta.setZero();
  for (Index j = 0; j < beta.size(); ++j) penalty_.proximal_step(j, lambda_, 0, beta);
  beta_ = doubled(beta);
  signs_ = beta.cwiseSign();
  if (factor_.ridge() != lambda_ * penalty_.l2()) factor_ = PreciseFactor(loss_, lambda_ * penalty_.l2());
  const auto is_free = [&](Index j) { return penalty_.at(j, lambda_).smooth_at(beta[j]); };
  factor_.keep(is_free);
  for (Index j = 0; j < beta.size(); ++j) {
    if (is_free(j) && !std::ranges::contains(factor_.members(), j)) factor_.append(j);
  }

  // Each step lowers the objective, so far more steps than terms can only be a cycle caused by rounding.
  const Index most_steps = 100 + 20 * penalty_.size();
  bool refined = false;  // A long step leaves rounding of its own size, so a second one follows the last.
  for (steps_ = 0; steps_ < most_steps; ++steps_) {
    checkpoint();
    gradient_ = loss_.gradient(beta_);
    if (!advance(Indices(factor_.members()), -factor_.cholesky().solve(gradient_of_members()), 1)) continue;
    gradient_ = loss_.gradient(beta_);
    const bool optimal = !release_one();
    if (optimal && refined) return;
    refined = optimal;
  }
  gradient_ = loss_.gradient(beta_);
}

DoubledVector PreciseActiveSet::gradient_of_members() const {
  DoubledVector result(factor_.members().size());
  for (Index k = 0; k < result.size(); ++k) {
    const Index j = factor_.members()[k];
    const TermPenalty term = penalty_.at(j, lambda_);
    result[k] = gradient_[j] + beta_[j] * term.l2 + signs_[j] * term.l1;
  }
  return result;
}

bool PreciseActiveSet::advance(const Indices& terms, const DoubledVector& direction, double length) {
  Doubled step = length;
  Index stopped = -1;
  double stop = 0;
  for (Index k = 0; k < direction.size(); ++k) {
    const Index j = terms[k];
    const TermPenalty term = penalty_.at(j, lambda_);
    const bool rising = direction[k] > 0;
    double edge = rising ? term.upper : term.lower;
    if (term.l1 > 0 && rising == (signs_[j] < 0)) edge = rising ? std::min(edge, 0.0) : std::max(edge, 0.0);
    if (!(std::abs(edge - beta_[j].high) <= 2 * std::abs(direction[k].high * step.high)) || direction[k] == 0) continue;
    if (const Doubled reach = (edge - beta_[j]) / direction[k]; reach <= step) {
      step = std::max(reach, Doubled(0));
      stopped = j;
      stop = edge;
    }
  }
  for (Index k = 0; k < direction.size(); ++k) beta_[terms[k]] += step * direction[k];
  if (stopped < 0) return true;
  beta_[stopped] = stop;
  factor_.keep([&](Index j) { return j != stopped; });
  return false;
}

bool PreciseActiveSet::release_one() {
  const Vector beta = rounded(beta_);
  const double rounding = loss_.rounding(beta);
  Vector violations(beta.size());
  for (Index j = 0; j < beta.size(); ++j)
    violations[j] = penalty_.at(j, lambda_).kkt_violation(beta[j], gradient_[j].high);
  for (const Index j : factor_.members()) violations[j] = 0;
  std::vector<std::pair<double, Index>> wanting;
  for (Index j = 0; j < beta.size(); ++j) {
    const double error = 4 * epsilon * std::abs(gradient_[j].high) + rounding * loss_.deviations()[j];
    if (std::abs(violations[j]) > error) wanting.emplace_back(-std::abs(violations[j]) / loss_.deviations()[j], j);
  }
  std::ranges::sort(wanting);

  for (const auto& [scaled, j] : wanting) {
    const auto dependence = factor_.append(j);
    if (dependence)
      violations[j] = penalty_.at(j, lambda_).kkt_violation(beta[j], implied_gradient(j, factor_, *dependence));
    if (violations[j] == 0) continue;
    const double way = violations[j] < 0 ? 1 : -1;
    signs_[j] = beta[j] != 0 ? std::copysign(1.0, beta[j]) : way;
    if (!dependence) return true;
    // It takes the members' place without changing the fit, until one of them leaves in exchange.
    Indices terms = factor_.members();
    terms.push_back(j);
    DoubledVector direction(terms.size());
    for (Index k = 0; k < dependence->combination.size(); ++k) direction[k] = dependence->combination[k] * -way;
    direction[direction.size() - 1] = way;
    advance(terms, direction, std::abs(violations[j]) / dependence->noise / dependence->noise);
    return true;
  }
  return false;
}

double PreciseActiveSet::optimal_gradient(Index term) const {
  if (penalty_.is_unpenalised(term, lambda_)) return 0;
  return penalty_.at(term, lambda_).optimal_gradient(beta_[term].high, gradient_[term].high);
}

double PreciseActiveSet::implied_gradient(Index term, const PreciseFactor& factor,
                                          const PreciseFactor::Dependence& dependence) const {
  double sum = 0;
  double steepest = 0;
  for (const auto& [k, member] : std::views::enumerate(factor.members())) {
    sum += dependence.combination[k].high * optimal_gradient(member);
    steepest = std::max(steepest, std::abs(optimal_gradient(member)) / loss_.deviations()[member]);
  }
  // The combination is no more exact than the dependence.
  const double optimal = penalty_.at(term, lambda_).optimal_gradient(beta_[term].high, sum);
  return std::abs(sum - optimal) <= dependence.noise * steepest ? optimal : sum;
}

double PreciseActiveSet::excess(const DoubledVector& beta, const DoubledVector& gradient) const {
  Doubled sum;
  for (Index j = 0; j < beta.size(); ++j) {
    const TermPenalty term = penalty_.at(j, lambda_);
    const auto size = [](Doubled value) { return value < 0 ? -value : value; };
    sum += (beta[j] - beta_[j]) * (gradient[j] + gradient_[j] + (beta[j] + beta_[j]) * term.l2) * 0.5 +
           (size(beta[j]) - size(beta_[j])) * term.l1;
  }
  const double error = (loss_.rounding(rounded(beta)) + loss_.rounding(rounded(beta_))) *
                       rounded(beta - beta_).cwiseAbs().dot(loss_.deviations());
  return std::max(sum.high, 0.0) + error;
}

/// The dual point is the residual after one more Newton step, which makes some terms meet their conditions exactly: the
/// members, and any other that the step's own length would leave in doubt.
double PreciseActiveSet::duality_gap() const {
  const Vector beta = rounded(beta_);
  const double rounding = loss_.rounding(beta);
  Vector gradient = rounded(gradient_);
  Vector deviations = loss_.deviations();
  Iterate at{beta,     gradient, std::max(loss_.value(beta_, gradient_).high, 0.0), deviations, loss_.y_deviation(),
             rounding, 0};
  PreciseFactor factor = factor_;
  DoubledVector change = gradient_of_members();
  for (const Index j : factor.members()) {
    gradient[j] = optimal_gradient(j);
    deviations[j] = 0;
  }
  for (Index size = -1; size != change.size();) {
    size = change.size();
    constexpr double margin = 2;  // The condition number is an estimate.
    at.newton_decrement = rounded(factor.cholesky().forward(change)).norm() +
                          margin * factor.cholesky().condition() * std::sqrt(static_cast<double>(size)) * rounding;
    at.rounding = rounding + *at.newton_decrement;
    for (Index j = 0; j < beta.size(); ++j) {
      if (deviations[j] == 0 || penalty_.dual_term(j, lambda_, at, 1) == 0) continue;
      const auto dependence = factor.append(j);
      gradient[j] = dependence ? implied_gradient(j, factor, *dependence) : optimal_gradient(j);
      deviations[j] = 0;
      if (dependence) continue;
      change.conservativeResize(change.size() + 1);
      change[change.size() - 1] = gradient_[j] - gradient[j];
    }
  }
  // The gap is cut to the objective, whose own rounding then counts.
  const Certificate found = certify(at, penalty_, lambda_, 0);
  const double loss_rounding = epsilon * gram_loss_rounding(at.y_deviation, beta, loss_.deviations());
  return found.gap < found.objective ? found.gap : found.gap + loss_rounding;
}

Solution PreciseActiveSet::certified(const Vector& beta, double tolerance) const {
  const DoubledVector given = doubled(beta);
  const DoubledVector gradient = loss_.gradient(given);
  const Doubled intercept = loss_.intercept(given);
  const double loss = std::max(loss_.value(given, gradient).high, 0.0);
  Solution solution{.lambda = lambda_,
                    .intercept = intercept.high,
                    .training_mse = 2 * loss,
                    .deviance = 2 * loss,
                    .certificate = {.gap = excess(given, gradient) + duality_gap(), .objective = loss},
                    .iterations = steps_};
  Certificate& certificate = solution.certificate;
  for (Index j = 0; j < beta.size(); ++j) {
    if (beta[j] == 0) continue;
    solution.support.push_back(loss_.terms()[j]);
    solution.coefficients.push_back(beta[j]);
    certificate.objective += penalty_.value(j, lambda_, beta);
  }
  const double off_centre = intercept.low * intercept.low / 2;
  certificate.objective += off_centre;
  certificate.gap += off_centre * (1 + sum_rounding);
  solution.deviance = solution.training_mse += 2 * off_centre;
  // A constant target leaves no scale to judge by, and no other intercept could be nearer.
  const double excused = loss_.y_deviation() == 0 ? off_centre * (1 + sum_rounding) : 0;
  certificate.status = final_status({.gap = certificate.gap - excused, .objective = certificate.objective}, tolerance,
                                    loss_.y_deviation());
  if (lambda_ == 0) {
    certificate.kind = Certificate::Kind::optimality_residual;
    certificate.gap =
        optimality_residual({beta, rounded(gradient), loss, loss_.deviations(), loss_.y_deviation()}, penalty_, 0);
  }
  return solution;
}

}  // namespace riata
