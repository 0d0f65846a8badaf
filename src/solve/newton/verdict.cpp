#include "solve/newton/verdict.hpp"

#include <algorithm>

#include "solve/certificate.hpp"

namespace riata {

bool is_settled(const Objective& objective, const Point& point, const NewtonStep& step) {
  constexpr double short_step = 1e-3;  // Of a parameter's own size,
  constexpr double tiny_step = 1e-6;   // or of them all.
  const Vector& deviations = objective.deviations();
  const double tiny = tiny_step * (objective.size(point.at) + objective.yardsticks().eta);
  const auto follows = [&](const std::pair<Index, double>& dependent) {
    const auto [j, slope] = dependent;
    // What is left of a dependent coefficient's gradient once the others have stepped is at most the decrement's worth.
    const double explained = std::sqrt(point.peak_curvature) * step.decrement;
    return std::abs(slope) <= (point.rounding + explained) * deviations[j];
  };
  return std::ranges::all_of(step.dependent, follows) &&
         ((step.change.array().abs() - short_step * point.at.array().abs()) * deviations.array() <= tiny).all();
}

namespace {

/// `gradient` is the point's, but for the `stepped` coefficients, which have what the step leaves them.
CertifiedPoint certify_after_step(const Objective& objective, const Point& point, double lambda, double tolerance,
                                  const Vector& gradient, const Indices& stepped, const NewtonStep& step) {
  Vector deviations = objective.deviations();
  deviations(stepped).setZero();
  constexpr double margin = 2;  // The Hessian is that of a point nearby.
  const double root_curvature = std::sqrt(point.peak_curvature);
  const double decrement = margin * (step.decrement + point.rounding / root_curvature);
  const bool settled = is_settled(objective, point, step);
  const Iterate dual{.beta = point.at,
                     .gradient = gradient,
                     .loss = point.loss,
                     .deviations = deviations,
                     .y_deviation = std::sqrt(objective.yardsticks().deviance),
                     .rounding = point.rounding + root_curvature * decrement,
                     .loss_rounding = point.loss_rounding(),
                     .newton_decrement = settled ? decrement : infinity,
                     .pearson = point.pearson};
  Certificate found = certify(dual, objective.penalty(), lambda, std::max(tolerance, finest_tolerance));
  if (!settled) found.status = Status::iteration_limit;
  return {found, dual.rounding};
}

}  // namespace

CertifiedPoint certify_point(const Objective& objective, const Point& point, double lambda, double tolerance,
                             const Indices& unpenalised, const NewtonStep& step) {
  Vector gradient = point.gradient;
  gradient(unpenalised).setZero();
  CertifiedPoint result = certify_after_step(objective, point, lambda, tolerance, gradient, unpenalised, step);
  Certificate& found = result.certificate;
  if (found.status == Status::converged && lambda > 0) return result;
  const double violation = objective.violation(point, lambda);
  if (found.status != Status::converged) {
    found.status = violation <= point.rounding ? Status::precision_limit : Status::iteration_limit;
  }
  if (lambda == 0) {
    found.kind = Certificate::Kind::optimality_residual;
    found.gap = violation / objective.yardsticks().error;
  }
  return result;
}

std::optional<CertifiedPoint> certify_on_support(const Objective& objective, const Point& point, double lambda,
                                                 double tolerance) {
  const ElasticNet* penalty = objective.penalty().piecewise_quadratic();
  if (penalty == nullptr || lambda == 0) return std::nullopt;
  Indices support;
  Vector optimal = point.gradient;
  Vector violations = point.gradient;
  for (Index c = 0; c < penalty->size(); ++c) {
    const TermPenalty term = penalty->at(c, lambda);
    // A copy of a term that is in use rests on its threshold, and steps with the rest.
    constexpr double margin = 10;
    const bool on_threshold =
        std::abs(std::abs(point.gradient[c]) - term.l1) < margin * point.rounding * objective.deviations()[c];
    if (!term.smooth_at(point.at[c]) && !on_threshold) continue;
    support.push_back(c);
    optimal[c] = term.optimal_gradient(point.at[c], point.gradient[c]);
    violations[c] -= optimal[c];
  }
  if (std::ssize(support) > most_stepped_coefficients) return std::nullopt;
  const NewtonStep step = Hessian(objective, point.at, support).newton_step(violations, support);
  const CertifiedPoint result = certify_after_step(objective, point, lambda, tolerance, optimal, support, step);
  return result.certificate.status == Status::converged ? std::optional(result) : std::nullopt;
}

void SeparationWatch::see(const Objective& objective, const Point& point, const NewtonStep& step) {
  const Index dependent = std::ssize(step.dependent);
  lost_rank_ = dependent > dependent_ && (lost_rank_ || streak_ >= least_streak);
  if (lost_rank_) return;
  dependent_ = dependent;
  constexpr double steady = 0.5;   // Steps towards an optimum shrink faster than this.
  constexpr double fading = 0.85;  // Each unit step along e^−t takes the decrement to 0.61 of itself.
  const double length = objective.size(step.change);
  const bool goes_on = length > steady * length_ && step.decrement < fading * decrement_;
  streak_ = goes_on && !is_settled(objective, point, step) ? streak_ + 1 : 0;
  length_ = length;
  decrement_ = step.decrement;

  constexpr double notable = 0.01;  // Of the largest change.
  const Index count = step.change.size() - objective.outputs();
  const Vector sizes = step.change.cwiseAbs().cwiseProduct(objective.deviations());
  const double largest = count > 0 ? sizes.head(count).maxCoeff() : 0;
  growing_.clear();
  for (Index c = 0; c < count; ++c) {
    if (sizes[c] > notable * largest) growing_.push_back(c);
  }
}

}  // namespace riata
