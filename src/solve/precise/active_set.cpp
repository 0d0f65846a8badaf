#include "solve/precise/active_set.hpp"

#include <algorithm>
#include <functional>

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
  redundant_.assign(penalty_.size(), false);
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

  const double residual_deviation = std::sqrt(2 * std::max(loss_.value(beta_, gradient_).high, 0.0));
  redundant_.assign(beta.size(), false);
  for (const auto& [scaled, j] : wanting) {
    const double way = violations[j] < 0 ? 1 : -1;
    signs_[j] = beta[j] != 0 ? std::copysign(1.0, beta[j]) : way;
    const auto dependence = factor_.append(j);
    if (!dependence) return true;
    redundant_[j] = std::abs(violations[j]) <= dependence->noise * residual_deviation;
    if (redundant_[j]) continue;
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

Doubled PreciseActiveSet::objective(const DoubledVector& beta, Doubled loss) const {
  for (Index j = 0; j < beta.size(); ++j) {
    const TermPenalty term = penalty_.at(j, lambda_);
    loss += (beta[j] < 0 ? -beta[j] : beta[j]) * term.l1 + beta[j] * beta[j] * (term.l2 / 2);
  }
  return loss;
}

/// The dual point is the residual after one more Newton step, where the members meet their conditions exactly.
double PreciseActiveSet::duality_gap() const {
  const Vector beta = rounded(beta_);
  const double rounding = loss_.rounding(beta);
  const auto members = static_cast<double>(factor_.members().size());
  const double decrement = rounded(factor_.cholesky().forward(gradient_of_members())).norm() +
                           2 * factor_.cholesky().condition() * std::sqrt(members) * rounding;
  Vector gradient = rounded(gradient_);
  Vector deviations = loss_.deviations();
  for (Index j = 0; j < beta.size(); ++j) {
    const TermPenalty term = penalty_.at(j, lambda_);
    // With 32 digits, a gradient that is all rounding belongs to a term that depends on the members, or gains nothing.
    const bool idle =
        penalty_.is_unpenalised(j, lambda_) && std::abs(gradient[j]) <= (rounding + decrement) * deviations[j];
    if (!redundant_[j] && !idle && !std::ranges::contains(factor_.members(), j)) continue;
    gradient[j] = idle ? 0 : term.optimal_gradient(beta[j], gradient[j]);
    deviations[j] = 0;
  }
  const Iterate at{.beta = beta,
                   .gradient = gradient,
                   .loss = std::max(loss_.value(beta_, gradient_).high, 0.0),
                   .deviations = deviations,
                   .y_deviation = loss_.y_deviation(),
                   .rounding = rounding + decrement,
                   .loss_rounding = epsilon * gram_loss_rounding(loss_.y_deviation(), beta, loss_.deviations()),
                   .newton_decrement = decrement};
  return certify(at, penalty_, lambda_, 0).gap;
}

Solution PreciseActiveSet::certified(const Vector& beta, double tolerance) const {
  const DoubledVector given = doubled(beta);
  const DoubledVector gradient = loss_.gradient(given);
  const Doubled intercept = loss_.intercept(given);
  const Doubled loss = std::max(loss_.value(given, gradient), Doubled(0));
  const Doubled reached = objective(given, loss);
  const double excess = (reached - objective(beta_, loss_.value(beta_, gradient_))).high;
  const double error = 2 * epsilon * gram_loss_rounding(loss_.y_deviation(), beta, loss_.deviations());

  Solution solution{.lambda = lambda_,
                    .intercept = intercept.high,
                    .training_mse = 2 * loss.high,
                    .deviance = 2 * loss.high,
                    .iterations = steps_};
  for (Index j = 0; j < beta.size(); ++j) {
    if (beta[j] == 0) continue;
    solution.support.push_back(loss_.terms()[j]);
    solution.coefficients.push_back(beta[j]);
  }
  Certificate& certificate = solution.certificate;
  certificate.objective = reached.high;
  certificate.gap = std::fmin(std::max(excess, 0.0) + duality_gap(), reached.high) + error;
  certificate.status = final_status(certificate, tolerance, loss_.y_deviation());
  // No other intercept could be nearer, so its rounding counts in the gap but not against the tolerance.
  const double off_centre = intercept.low * intercept.low / 2;
  certificate.objective += off_centre;
  certificate.gap += off_centre * (1 + sum_rounding);
  solution.deviance = solution.training_mse += 2 * off_centre;
  if (lambda_ == 0) {
    certificate.kind = Certificate::Kind::optimality_residual;
    certificate.gap =
        optimality_residual({beta, rounded(gradient), loss.high, loss_.deviations(), loss_.y_deviation()}, penalty_, 0);
  }
  return solution;
}

}  // namespace riata
