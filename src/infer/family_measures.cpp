// What a family's own distribution says of a fit: deviances, likelihoods, and the tests of counts.
#include <algorithm>
#include <cmath>

#include "fit/solve.hpp"
#include "infer/distributions.hpp"
#include "infer/family_fit.hpp"
#include "select/likelihood.hpp"

namespace riata {
namespace {

/// The deviance of the best fit with no terms.
double null_deviance(const FamilyFit& fit) {
  Options held{.fit_intercept = fit.view.intercept(),
               .penalty = {.lower = {0}, .upper = {0}},
               .family = fit.family(),
               .loss = fit.loss->options()};
  held.loss.joint_scale = false;
  const Task task{.lambdas = {0}};
  return fit.weight() * solve(fit.view, {&task, 1}, held)[0].solutions[0].deviance;
}

/// What each row's mean predicts. For classes it is 1, which the row's own class has come to.
Vector outcomes(const FamilyFit& fit) {
  if (is_row_wise(fit.family())) return fit.response.y;
  const bool censored = fit.family() == Family::cox && fit.response.event.size() > 0;
  return censored ? fit.response.event : Vector::Ones(fit.eta.rows());
}

double count_events(const FamilyFit& fit) {
  const Response& rows = fit.response;
  if (has_scale(fit.family())) return undefined;
  const double share = rows.weights.dot(outcomes(fit));
  if (fit.family() != Family::multinomial)
    return fit.weight() * (fit.family() == Family::binomial ? std::min(share, 1 - share) : share);
  Vector shares = Vector::Zero(fit.eta.cols());
  for (Index i = 0; i < rows.y.rows(); ++i) shares[static_cast<Index>(rows.y(i, 0))] += rows.weights[i];
  return fit.weight() * (shares.array() > 0).select(shares, 1).minCoeff();
}

/// Rows of 0 and 1 alone cannot show how much they vary.
bool shows_dispersion(const FamilyFit& fit) {
  if (fit.family() == Family::binomial) return (fit.response.y.array() > 0 && fit.response.y.array() < 1).any();
  return is_row_wise(fit.family()) && fit.family() != Family::huber;
}

void measure_whole(const FamilyFit& fit, const Regression& working, Diagnosis& found) {
  constexpr double least_df = 1e-6;  // A sum of leverages is not exact.
  const bool scaled = has_scale(found.family);
  found.residual_df = working.rows() - found.parameters;
  const double df = std::isnan(found.residual_df) ? working.rows() : found.residual_df;
  const double pearson = df < least_df ? undefined : working.squares / df;
  const double dispersion = scaled ? pearson : 1;
  if (shows_dispersion(fit)) found.dispersion = pearson;
  found.sigma = std::sqrt(dispersion);
  found.events = count_events(fit);
  found.deviance = fit.deviance;
  found.null_deviance = null_deviance(fit);
  if (found.null_deviance > 0) found.r2 = 1 - found.deviance / found.null_deviance;
  if (found.family == Family::huber || working.exact || std::isnan(dispersion)) return;

  const Likelihood likelihood(*fit.loss, fit.response, fit.weight());
  found.log_likelihood = -likelihood.minus_twice_log(found.deviance / fit.weight()) / 2;
  found.aic = 2 * found.parameters - 2 * found.log_likelihood;
  found.bic = std::log(likelihood.observations()) * found.parameters - 2 * found.log_likelihood;
  if (!found.has_std_errors) return;
  const double slopes = found.parameters - static_cast<double>(found.intercepts.size());
  found.likelihood_ratio =
      f_test((found.null_deviance - found.deviance) / (dispersion * slopes), slopes, scaled ? df : infinity);
}

Vector fitted_means(const FamilyFit& fit, const Vector& observed, const Vector& deviances) {
  if (fit.family() == Family::multinomial) return (-deviances / 2).array().exp();
  if (fit.family() == Family::cox) return observed - fit.scores.cwiseQuotient(fit.weight() * fit.response.weights);
  return fit.loss->inverse_link(fit.eta);
}

/// Shares and rates are often written to two or three digits.
bool is_counted(Family family, double y, double w) {
  constexpr double written = 5e-3;
  const auto whole = [](double value, double slack) { return std::abs(value - std::round(value)) <= slack; };
  if (family == Family::poisson) return whole(w * y, written * w * y);
  return whole(w, 0) && (family != Family::binomial || whole(w * y, written * w));
}

/// Taking (y − μ)·V′/V off each row's term of Pearson's χ² leaves it the variance 2, or 2(1 − 1/w) for w trials,
/// however small its count (Farrington, 1996). The sum is referred to the χ² law of that variance.
Diagnosis::Test test_dispersion(const FamilyFit& fit, const Regression& working, const Diagnosis& found) {
  const bool binomial = found.family == Family::binomial;
  const Eigen::ArrayXd weights = fit.weight() * fit.response.weights;
  Eigen::ArrayXd correction = fit.scores.array() / working.view.sample().weights.array();
  if (binomial) correction *= 1 - 2 * as_vector(found.rows.fitted).array();
  const double df = found.residual_df * (binomial ? 1 - weights.inverse().mean() : 1);
  return chi_squared_test(working.squares - correction.sum() - found.residual_df + df, df);
}

/// The variance of the number of zeros is less by what the fit has used of it.
void test_zeros(const FamilyFit& fit, const Regression& working, Diagnosis& found, Evidence& evidence) {
  constexpr double least_variance = 1;  // Below it, the number is far from normal.
  const Eigen::ArrayXd counts = working.view.sample().weights;
  const Eigen::ArrayXd chances = (-counts).exp();
  evidence.zeros = static_cast<double>((fit.response.y.array() == 0).count());
  evidence.expected_zeros = chances.sum();
  const double variance =
      (chances * (1 - chances)).sum() - working.basis->coordinates(chances * counts.sqrt()).squaredNorm();
  const double z = (evidence.zeros - evidence.expected_zeros) / std::sqrt(std::max(variance, least_variance));
  const double tail = t_p_value(z, infinity) / 2;
  found.excess_zeros = {.statistic = z, .p_value = z > 0 ? tail : 1 - tail};
}

}  // namespace

void measure_family(const FamilyFit& fit, const Regression& working, const Sweep& sweep, Diagnosis& diagnosis) {
  measure_whole(fit, working, diagnosis);
  measure_rows(working, sweep.leverage, diagnosis);
  Diagnosis::Rows& rows = diagnosis.rows;
  const Vector deviances = fit.loss->deviances(fit.response, fit.eta);
  const Vector observed = outcomes(fit);
  rows.fitted = to_std(fitted_means(fit, observed, deviances));
  rows.link.resize(rows.fitted.size());
  rows.deviance_residual.resize(rows.fitted.size());
  for_rows(observed.size(), [&](Index i) {
    const double w = fit.view.sample().weight(i);
    const double left = std::isnan(rows.leverage[i]) ? 1 : 1 - rows.leverage[i];
    rows.link[i] = fit.eta(i, fit.eta.cols() > 1 ? static_cast<Index>(fit.response.y(i, 0)) : 0);
    rows.residual[i] = observed[i] - rows.fitted[i];
    rows.deviance_residual[i] = std::copysign(std::sqrt(w * deviances[i]), rows.residual[i]);
    if (std::isnan(rows.standardized[i])) return;
    if (!is_row_wise(diagnosis.family))
      rows.cooks_distance[i] = sweep.displacement[i] / (left * left * diagnosis.parameters);
    if (diagnosis.family == Family::huber)
      rows.standardized[i] = rows.residual[i] * std::sqrt(w / left) / diagnosis.sigma;
  });
}

void test_counts(const FamilyFit& fit, const Regression& working, Diagnosis& diagnosis, Evidence& evidence) {
  const Sample& sample = fit.view.sample();
  if (diagnosis.family == Family::huber) evidence.counted = sample.weights.isConstant(sample.weight(0));
  if (has_scale(diagnosis.family)) return;
  for (Index i = 0; i < sample.size; ++i)
    evidence.counted &= is_counted(diagnosis.family, fit.response.y(i, 0), sample.weight(i));
  if (!evidence.counted || std::isnan(diagnosis.dispersion)) return;
  diagnosis.overdispersion = test_dispersion(fit, working, diagnosis);
  if (diagnosis.family == Family::poisson && working.basis) test_zeros(fit, working, diagnosis, evidence);
}

}  // namespace riata
