// How rows in memory score a path.
#include "rows/memory_errors.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/product.hpp"
#include "loss/metrics.hpp"
#include "rows/memory_rows.hpp"

namespace riata {
namespace {

constexpr Index predictors_at_once = 24;  // Bounds the memory for their values.

/// Calls body(first, some) for runs of the solutions.
void for_each_run(const Path& path, const auto& body) {
  const Index count = std::ssize(path.solutions);
  const Index step = count == 0 ? 1 : std::max<Index>(predictors_at_once / path.solutions[0].outputs(), 1);
  for (Index first = 0; first < count; first += step)
    body(first, std::span(path.solutions).subspan(first, std::min(step, count - first)));
}

/// Least squares works about the target's mean, so that one that dwarfs the errors costs them no digits.
void score_squares(const MemoryRows& rows, const Design& design, const Path& path, const Matrix& y,
                   Rows::Errors& errors) {
  const Vector centre = as_vector(path.means);
  const Vector centred_y = rows.sample().shifted(y, Vector::Constant(1, errors.mean));
  const Vector roots = rows.sample().roots();
  for_each_run(path, [&](Index first, std::span<const Solution> some) {
    const Rows::Predictors at = predictors_of(some, centre);
    const Matrix fitted = design.multiply(rows.sample(), centre, at.terms, at.slopes);
    for (Index k = 0; k < fitted.cols(); ++k) {
      const double bias = errors.mean - at.levels[k];
      errors.mse[first + k] = (centred_y - fitted.col(k) + bias * roots).squaredNorm() / errors.weight;
    }
  });
  if (errors.mse.hasNaN()) reject_values(design, rows.sample());
  errors.deviance = errors.mse;
}

void score_by_loss(const MemoryRows& rows, const Design& design, const Path& path, Index target, Metric metric,
                   Rows::Errors& errors) {
  const auto loss = make_loss(path.family, path.loss);
  const Index outputs = loss->outputs();
  const Response observed = rows.response(*loss, target);
  if (outputs > 1) {
    // The Brier score of the classes' own shares stands for the variance.
    errors.variance = 1 - (outcomes(*loss, observed).transpose() * observed.weights).squaredNorm();
    errors.mean = 0;
  }
  const Vector centre = as_vector(path.means);
  for_each_run(path, [&](Index first, std::span<const Solution> some) {
    Matrix eta = rows.linear_predictors(design, centre, predictors_of(some, centre));
    if (eta.hasNaN()) reject_values(design, rows.sample());
    for (Index k = 0; k < std::ssize(some); ++k) {
      auto own = eta.middleCols(k * outputs, outputs);
      if (metric != Metric::deviance && metric != Metric::mse)
        errors.metric[first + k] = measure(metric, *loss, observed, own);
      const auto [deviance, mse] = deviance_and_mse(*loss, observed, own);
      // A mean that overflows is as bad as can be, where NaN would leave the fold out.
      errors.deviance[first + k] = std::isnan(deviance) ? infinity : deviance;
      errors.mse[first + k] = mse;
    }
  });
}

/// The rows whose class the path has seen. Any other's deviance is infinite at every λ, which tells nothing.
Sample rows_of_known_classes(const MemoryRows& rows, const Path& path, Index target) {
  Sample known;
  std::vector<double> weights;
  for (Index i = 0; i < rows.sample().size; ++i) {
    const Index row = rows.sample().row(i);
    if (std::ranges::contains(path.absent_classes, static_cast<Index>(rows.data().y(row, target)))) continue;
    known.rows.push_back(row);
    weights.push_back(rows.sample().weight(i));
  }
  known.size = std::ssize(weights);
  known.weights = as_vector(weights);
  return known;
}

}  // namespace

Path with_unseen_levels(Path path, const Terms& terms) {
  const auto means = as_vector(path.means);
  const auto unseen = [&](const Terms::Levels& levels) {
    return (means.segment(levels.begin, levels.end - levels.begin).array() == 0).any();
  };
  if (std::ranges::none_of(terms.text_columns, unseen)) return path;
  for (Solution& solution : path.solutions) {
    std::vector<double> dense = solution.dense(path.terms);
    Eigen::Map<Matrix> beta(dense.data(), solution.outputs(), path.terms);
    for (const auto& [begin, end] : terms.text_columns) {
      const Vector average = beta.middleCols(begin, end - begin) * means.segment(begin, end - begin);
      for (Index level = begin; level < end; ++level) {
        if (means[level] == 0) beta.col(level) = average;
      }
    }
    solution.support.clear();
    solution.coefficients.clear();
    for (Index j = 0; j < path.terms; ++j) {
      if ((beta.col(j).array() == 0).all()) continue;
      solution.support.push_back(j);
      solution.coefficients.insert(solution.coefficients.end(), beta.col(j).begin(), beta.col(j).end());
    }
  }
  return path;
}

Rows::Predictors predictors_of(std::span<const Solution> solutions, const Vector& centre) {
  PathCoefficients beta(solutions, centre.size());
  Vector levels = beta.intercepts + inner_product(beta.values, Vector(centre(beta.terms)));
  return {std::move(beta.terms), std::move(beta.values), std::move(levels)};
}

Rows::Errors Rows::held_out_errors(Path path, Index target, Metric metric) {
  return errors(with_unseen_levels(std::move(path), terms_), target, metric);
}

Rows::Errors MemoryRows::errors(const Path& path, Index target, Metric metric) {
  const Vector unscored = Vector::Constant(std::ssize(path.solutions), undefined);
  Errors result{.mse = unscored, .deviance = unscored, .metric = metric == Metric::deviance ? Vector() : unscored};
  if (!path.absent_classes.empty()) {
    Sample known = rows_of_known_classes(*this, path, target);
    if (known.size == 0) return result;
    if (known.size < sample_.size) return MemoryRows(data_, std::move(known), intercept()).errors(path, target, metric);
  }
  const Matrix y = data_.y.col(target);
  const Marginals own = sample_.marginals_of_targets(0, y);
  result.variance = own.squares[0] / own.weight;
  result.mean = own.mean[0];
  result.weight = own.weight;
  const auto design = filled_design(data_, as_vector(path.means));
  if (path.family == Family::gaussian && metric != Metric::mae) {
    score_squares(*this, *design, path, y, result);
  } else {
    score_by_loss(*this, *design, path, target, metric, result);
  }
  if (metric == Metric::mse) result.metric = result.mse;
  return result;
}

}  // namespace riata
