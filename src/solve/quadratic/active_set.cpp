#include "solve/quadratic/active_set.hpp"

#include <algorithm>
#include <functional>

#include "linalg/conjugate_gradient.hpp"

namespace riata {
namespace {

/// Rounding decides the last digits of a nearly singular system. Give up after this many steps without a new best.
constexpr Index patience = 12;

constexpr double negligible_drift = 4e-11;  ///< Refinement over the next steps makes up for it.

bool differs(double ridge, double shift, double curvature) {
  return std::abs(ridge - shift) > negligible_drift * (curvature + ridge);
}

}  // namespace

Effort ActiveSet::minimise(Quadratic& quadratic, const ElasticNet& penalty, double lambda, Index most_iterations,
                           bool while_it_wins) {
  double best_worst = infinity;
  double best_objective = infinity;
  Index stalled = 0;
  for (Index iteration = 0;; ++iteration) {
    const Iterate point = quadratic.iterate();
    const double rounding = point.rounding;
    const Violations found = find_violations(point, penalty, lambda);
    if (found.worst <= rounding || iteration >= most_iterations) return {iteration, true};
    if (while_it_wins && !quadratic.costs(factor_.members()).factor_wins && iteration > 0) return {iteration, false};
    if (iteration > 2) {
      const double objective = certify(point, penalty, lambda, 0).objective;
      const bool better = found.worst < 0.9 * best_worst || objective < best_objective - rounding * point.y_deviation;
      stalled = better ? 0 : stalled + 1;
      if (stalled > patience) return {iteration, true};
      best_worst = std::min(best_worst, found.worst);
      best_objective = std::min(best_objective, objective);
    }
    if (factor_.size() > cost::cheap_to_factor || iteration > 2) checkpoint();

    follow_support(quadratic, penalty, lambda);
    // At a new λ the old support moves first, since that settles most of the terms that seem about to enter.
    const bool support_is_optimal = found.worst_in_support <= std::max(rounding, 1e-3 * found.worst);
    if (iteration > 0 || support_is_optimal) admit(quadratic, penalty, lambda, support_is_optimal);
    const double accuracy = iteration > 0 && entering_.empty() ? rounding / found.worst / 4 : 1e-3;

    face_.open(quadratic, penalty, lambda, factor_.members());
    while (face_.size() > 0) {
      newton_step(quadratic, accuracy);
      const Indices& stopped = face_.advance(step_.head(face_.size()), step_image_.head(face_.size()));
      if (stopped.empty()) break;
      for (const Index position : stopped) in_factor_[factor_.members()[position]] = false;
      factor_.remove(stopped);
    }
    // Along a dependence among unpenalised terms, a step can bring in more rounding than the slope that it removes.
    if (!(gradient_rounding(point.y_deviation, face_.beta(), point.deviations) <= 16 * found.worst))
      return {iteration, true};
    face_.close();
  }
}

ActiveSet::Violations ActiveSet::find_violations(const Iterate& point, const ElasticNet& penalty, double lambda) {
  in_factor_.resize(penalty.size());
  entering_.clear();
  Violations result;
  for (Index j = 0; j < penalty.size(); ++j) {
    const TermPenalty term = penalty.at(j, lambda);
    const double beta = point.beta[j];
    if (beta == 0 && std::abs(point.gradient[j]) <= term.l1) continue;
    const double slope = std::abs(term.kkt_violation(beta, point.gradient[j]));
    if (slope == 0) continue;
    const double scaled = slope / point.deviations[j];
    result.worst = std::max(result.worst, scaled);
    if (term.smooth_at(beta) && (beta != 0 || in_factor_[j])) {
      result.worst_in_support = std::max(result.worst_in_support, scaled);
    } else if (scaled > point.rounding) {
      // A term without a kink has no reason to wait its turn.
      entering_.emplace_back(term.smooth_at(beta) ? infinity : scaled, j);
    }
  }
  return result;
}

/// Makes the factor's members the terms that are free to move, whatever has happened to β and λ since the last step.
void ActiveSet::follow_support(Quadratic& quadratic, const ElasticNet& penalty, double lambda) {
  const Vector& beta = quadratic.beta();
  Indices leaving;
  bool stale = false;
  for (Index k = 0; k < factor_.size(); ++k) {
    const Index j = factor_.members()[k];
    const TermPenalty term = penalty.at(j, lambda);
    const double shift = factor_.shifts()[k];
    if (!term.smooth_at(beta[j])) {
      leaving.push_back(k);
      in_factor_[j] = false;
    } else if (differs(term.l2, shift, quadratic.curvature()[j])) {
      stale |= factor_.size() <= cost::cheap_to_factor ||
               std::max(term.l2, shift) > cost::stalest_ridge * std::min(term.l2, shift);
    }
  }
  Indices joining;
  if (stale || cost::factors_afresh(std::ssize(leaving), factor_.size())) {
    std::ranges::copy_if(factor_.members(), std::back_inserter(joining), [&](Index j) { return in_factor_[j]; });
    factor_.clear();
  } else {
    factor_.remove(leaving);
  }
  for (Index j = 0; j < beta.size(); ++j) {
    if (beta[j] != 0 && !in_factor_[j] && penalty.at(j, lambda).smooth_at(beta[j])) joining.push_back(j);
  }
  append(quadratic, penalty, lambda, joining, true);
}

/// Brings in the terms that most want to move, and at most doubles the support.
void ActiveSet::admit(Quadratic& quadratic, const ElasticNet& penalty, double lambda, bool support_is_optimal) {
  if (entering_.empty()) return;
  constexpr Index least_intake = 12;
  const Index unkinked = std::ranges::count(entering_, infinity, &std::pair<double, Index>::first);
  const Index intake = std::min(unkinked + std::max(least_intake, factor_.size() / 2), std::ssize(entering_));
  std::ranges::nth_element(entering_, entering_.begin() + intake - 1, std::greater());
  Indices terms(intake);
  for (Index k = 0; k < intake; ++k) terms[k] = entering_[k].second;
  // Of columns that tie, such as duplicates, the first always wins.
  std::ranges::sort(terms);
  const Indices refused = append(quadratic, penalty, lambda, terms, false);
  if (std::ssize(refused) == intake && support_is_optimal) {
    // The newcomer depends on the support. The step then runs along that dependence until a term leaves in exchange.
    append(quadratic, penalty, lambda, {&std::ranges::max_element(entering_)->second, 1}, true);
  }
}

Indices ActiveSet::append(Quadratic& quadratic, const ElasticNet& penalty, double lambda, IndexSpan terms, bool force) {
  if (terms.empty()) return {};
  std::vector<double> ridge(terms.size());
  std::ranges::transform(terms, ridge.begin(), [&](Index j) { return penalty.at(j, lambda).l2; });
  const Index old = factor_.size();
  const auto entries = [&](IndexSpan rows, IndexSpan columns) { return quadratic.block(rows, columns); };
  Indices refused = factor_.append(entries, terms, ridge, force);
  for (Index k = old; k < factor_.size(); ++k) in_factor_[factor_.members()[k]] = true;
  return refused;
}

/// Solves A·step = −gradient. The factor is that of M = A − diag(drift).
void ActiveSet::newton_step(const Quadratic& quadratic, double accuracy) {
  const Index size = face_.size();
  step_.resize(quadratic.size());
  step_image_.resize(quadratic.size());
  const auto drift = face_.ridge() - as_vector(factor_.shifts());
  bool stale = false;
  for (Index k = 0; k < size; ++k) {
    stale |= differs(face_.ridge()[k], factor_.shifts()[k], quadratic.curvature()[face_.terms()[k]]);
  }
  if (!stale) {
    step_.head(size) = -face_.gradient();
    factor_.solve(step_.data());
    step_image_.head(size) = drift.cwiseProduct(step_.head(size)) - face_.gradient();
    return;
  }
  constexpr Index most_steps = 40;  // Each gains most of a digit.
  const Vector scale = quadratic.deviations()(IndexSpan(face_.terms())).cwiseInverse();
  const auto worst = [&](const Vector& r) { return r.cwiseProduct(scale).lpNorm<Eigen::Infinity>(); };
  Vector residual = -face_.gradient();
  const double goal = accuracy * worst(residual);
  step_.head(size) = conjugate_gradient(
      residual,
      [&](Vector r) {
        factor_.solve(r.data());
        return r;
      },
      [&](const Vector& p, const Vector& mp) -> Vector { return mp + drift.cwiseProduct(p); },
      [&](const Vector&, const Vector& r, Index step) { return step == most_steps || worst(r) <= goal; });
  step_image_.head(size) = -face_.gradient() - residual;
}

}  // namespace riata
