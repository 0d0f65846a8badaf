#include "select/score.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "loss/metrics.hpp"

namespace riata {
namespace {

/// Σ w (y − ȳ)² over the rows of all the folds, about their common mean.
double total_squares(std::span<const Rows::Errors> folds) {
  // Measured from the first fold's mean, so that a mean that dwarfs its spread cancels exactly.
  const double origin = folds.front().mean;
  double weight = 0;
  double shift = 0;
  double within = 0;
  for (const Rows::Errors& fold : folds) {
    weight += fold.weight;
    shift += fold.weight * (fold.mean - origin);
    within += fold.weight * fold.variance;
  }
  double between = 0;
  for (const Rows::Errors& fold : folds) between += fold.weight * std::pow(fold.mean - origin - shift / weight, 2);
  // The folds' means of a constant target may differ in their last bits.
  const double rounding = 4 * epsilon * origin;
  return within == 0 && between <= weight * rounding * rounding ? 0 : within + between;
}

double r2(double error, double spread) { return spread > 0 ? 1 - error / spread : undefined; }

bool is_defined(double value) { return !std::isnan(value); }

/// NaN if none is.
double mean_of_defined(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += is_defined(value) ? value : 0;
  return sum / static_cast<double>(std::ranges::count_if(values, is_defined));
}

}  // namespace

Score score_folds(std::span<const Rows::Errors> folds, Index position, int repeats, Metric metric) {
  Score score;
  for (auto* values : {&score.fold_mse, &score.fold_deviance, &score.fold_r2, &score.fold_metric})
    values->reserve(folds.size());
  double residual_squares = 0;
  for (const Rows::Errors& fold : folds) {
    score.fold_mse.push_back(fold.mse[position]);
    score.fold_deviance.push_back(fold.deviance[position]);
    score.fold_r2.push_back(r2(fold.mse[position], fold.variance));
    const Vector& chosen = metric == Metric::deviance ? fold.deviance : metric == Metric::mse ? fold.mse : fold.metric;
    score.fold_metric.push_back(chosen[position]);
    if (fold.weight > 0) residual_squares += fold.weight * fold.mse[position];
  }
  score.mse = mean_of_defined(score.fold_mse);
  score.deviance = mean_of_defined(score.fold_deviance);
  score.metric = mean_of_defined(score.fold_metric);
  score.standard_error = standard_error(score.fold_metric, repeats);
  score.r2 = r2(residual_squares, total_squares(folds));
  return score;
}

double standard_error(std::span<const double> by_fold, int repeats) {
  const auto count = static_cast<double>(std::ranges::count_if(by_fold, is_defined));
  if (count < 2) return undefined;
  const double mean = mean_of_defined(by_fold);
  double squares = 0;
  for (const double value : by_fold) squares += is_defined(value) ? (value - mean) * (value - mean) : 0;
  return std::sqrt(squares / (count - 1) / count * repeats);
}

double as_loss(double value, Metric metric) {
  if (std::isnan(value)) return infinity;
  return higher_is_better(metric) ? -value : value;
}

bool is_better(double value, double other, Metric metric) {
  // Shares of rows or of pairs are often equal but for the order of their sums.
  constexpr double rounding_of_shares = 1e-12;
  const bool is_share = metric == Metric::error_rate || higher_is_better(metric);
  return as_loss(value, metric) < as_loss(other, metric) - (is_share ? rounding_of_shares : 0);
}

std::size_t best_position(const Curve& curve, Metric metric) {
  const auto before = [&](const Score& a, const Score& b) {
    return is_better(a.metric, b.metric, metric) || (!is_better(b.metric, a.metric, metric) && a.lambda > b.lambda);
  };
  return std::ranges::min_element(curve.scores, before) - curve.scores.begin();
}

Notices unscored_folds(std::span<const double> by_fold, Metric metric, Family family) {
  const Index folds = std::ssize(by_fold);
  const Index count = folds - std::ranges::count_if(by_fold, is_defined);
  if (count == 0) return {};
  std::string_view reason = "the training rows have one class, or none of those that are held out";
  if (!has_classes(family)) reason = "the target is 0 in every training row";
  if (metric == Metric::auc) reason = "the held-out or the training rows have one class";
  if (metric == Metric::concordance) reason = "no held-out row is known to outlive another of its stratum";
  const std::string_view label = metric_label(metric, family);
  if (count == folds) {
    fail("no fold has a value of the {}, because in each {}; use other folds{}", label, reason,
         higher_is_better(metric) ? ", or " + spell_option("metric", "deviance") : "");
  }
  return {{"unscored_folds",
           fmt::format("the {} leaves out {} of {} folds, in which {}", label, count, folds, reason),
           {{"count", count}, {"folds", folds}}}};
}

Index largest_within(double acceptable, std::span<const double> losses, std::span<const double> lambdas, Index best) {
  for (Index k = 0; k < std::ssize(losses); ++k) {
    if (losses[k] <= acceptable && lambdas[k] > lambdas[best]) best = k;
  }
  return best;
}

int repeats_of(const ValidationOptions& validation) { return validation.splits.empty() ? validation.repeats : 1; }

}  // namespace riata
