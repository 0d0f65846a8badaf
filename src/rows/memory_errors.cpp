// How rows in memory score a path.
#include <algorithm>

#include "linalg/product.hpp"
#include "loss/loss.hpp"
#include "rows/memory_rows.hpp"

namespace riata {

Rows::Errors Rows::held_out_errors(Path path, Index target, Metric metric) {
  const auto unseen = [&](const Terms::Levels& levels) {
    return std::count(path.means.begin() + levels.begin, path.means.begin() + levels.end, 0.0) > 0;
  };
  if (std::ranges::none_of(terms_.text_columns, unseen)) return errors(path, target, metric);
  for (Solution& solution : path.solutions) {
    std::vector<double> beta = solution.dense(path.terms);
    for (const auto& [begin, end] : terms_.text_columns) {
      const double average =
          as_vector(path.means).segment(begin, end - begin).dot(as_vector(beta).segment(begin, end - begin));
      for (Index level = begin; level < end; ++level) {
        if (path.means[level] == 0) beta[level] = average;
      }
    }
    solution.support.clear();
    for (Index j = 0; j < path.terms; ++j) {
      if (beta[j] != 0) solution.support.push_back(j);
    }
    std::erase(beta, 0.0);
    solution.coefficients = std::move(beta);
  }
  return errors(path, target, metric);
}

Rows::Errors MemoryRows::errors(const Path& path, Index target, Metric /*metric*/) {
  const Vector centre = as_vector(path.means);
  const auto design = filled_design(data_, centre);
  const Matrix y = data_.y.col(target);
  const Marginals own = sample_.marginals_of_targets(0, y);
  const Vector centred_y = sample_.shifted(y, own.mean);
  const Vector roots = sample_.roots();

  Errors result{Vector(path.solutions.size()), own.squares[0] / own.weight, own.mean[0], own.weight};
  if (path.family != Family::gaussian) {
    score_by_loss(*design, path, target, result);
    return result;
  }
  for (Index first = 0; first < result.mse.size(); first += solutions_at_once) {
    const Index count = std::min(solutions_at_once, result.mse.size() - first);
    const PathCoefficients beta(std::span(path.solutions).subspan(first, count), path.terms);
    const Matrix fitted = design->multiply(sample_, centre, beta.terms, beta.values);
    const Vector used_centre = centre(beta.terms);
    for (Index k = 0; k < count; ++k) {
      const double bias = own.mean[0] - (beta.intercepts[k] + used_centre.dot(beta.values.col(k)));
      result.mse[first + k] = (centred_y - fitted.col(k) + bias * roots).squaredNorm() / own.weight;
    }
  }
  if (result.mse.hasNaN()) reject_values(*design, sample_);
  result.deviance = result.mse;
  return result;
}

void MemoryRows::score_by_loss(const Design& design, const Path& path, Index target, Errors& errors) const {
  const auto owned = make_loss(path.family, path.loss);
  const Loss& loss = *owned;
  const Index outputs = loss.outputs();
  const Response observed = response(loss, target);
  const Vector centre = as_vector(path.means);
  errors.deviance.resize(errors.mse.size());
  for (Index first = 0; first < errors.mse.size(); first += solutions_at_once) {
    const Index count = std::min(solutions_at_once, errors.mse.size() - first);
    const PathCoefficients beta(std::span(path.solutions).subspan(first, count), path.terms);
    const Vector levels = beta.intercepts + inner_product(beta.values, Vector(centre(beta.terms)));
    const Matrix eta = linear_predictors(design, centre, {beta.terms, beta.values, levels});
    if (eta.hasNaN()) reject_values(design, sample_);
    for (Index k = 0; k < count; ++k) {
      const auto own = eta.middleCols(k * outputs, outputs);
      errors.deviance[first + k] = 2 * loss.evaluate(observed, own).value;
      errors.mse[first + k] =
          outputs > 1 ? undefined : observed.weights.dot((observed.y - loss.inverse_link(own)).rowwise().squaredNorm());
    }
  }
}

}  // namespace riata
