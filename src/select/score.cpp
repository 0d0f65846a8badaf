#include "select/score.hpp"

#include <cmath>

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

}  // namespace

Score score_folds(std::span<const Rows::Errors> folds, Index position, int repeats) {
  Score score;
  double residual_squares = 0;
  for (const Rows::Errors& fold : folds) {
    score.fold_mse.push_back(fold.mse[position]);
    score.fold_deviance.push_back(fold.deviance[position]);
    score.fold_r2.push_back(r2(fold.mse[position], fold.variance));
    residual_squares += fold.weight * fold.mse[position];
  }
  score.mse = as_vector(score.fold_mse).mean();
  score.deviance = as_vector(score.fold_deviance).mean();
  score.standard_error = standard_error(score.fold_deviance, repeats);
  score.r2 = r2(residual_squares, total_squares(folds));
  return score;
}

double standard_error(std::span<const double> by_fold, int repeats) {
  const Eigen::Map<const Eigen::ArrayXd> values(by_fold.data(), std::ssize(by_fold));
  const auto count = static_cast<double>(values.size());
  if (count < 2) return undefined;
  return std::sqrt((values - values.mean()).square().sum() / (count - 1) / count * repeats);
}

Index largest_within(double acceptable, std::span<const double> losses, std::span<const double> lambdas, Index best) {
  for (Index k = 0; k < std::ssize(losses); ++k) {
    if (losses[k] <= acceptable && lambdas[k] > lambdas[best]) best = k;
  }
  return best;
}

int repeats_of(const ValidationOptions& validation) { return validation.splits.empty() ? validation.repeats : 1; }

}  // namespace riata
