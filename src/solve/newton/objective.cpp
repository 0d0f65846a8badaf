#include "solve/newton/objective.hpp"

#include <algorithm>

#include "solve/certificate.hpp"

namespace riata {

/// The mean derivative along η is at most √(2·curvature·loss), since the loss is not negative.
double Point::loss_rounding() const { return sum_rounding * loss + rounding * std::sqrt(2 * loss / peak_curvature); }

Yardsticks Yardsticks::of(const Point& null) {
  const double error = std::max(std::sqrt(null.error_squares), null.rounding);
  if (!(error > 0)) return {};
  return {
      .deviance = 2 * null.loss, .error = error, .eta = std::max(2 * null.loss / error, error / null.peak_curvature)};
}

Objective::Objective(Rows& rows, Index target, const Loss& loss, const Penalty& penalty, const Yardsticks& yardsticks)
    : rows_(rows),
      target_(target),
      loss_(loss),
      penalty_(penalty),
      yardsticks_(yardsticks),
      deviations_(Vector::Ones((rows.terms().count + 1) * loss.outputs())) {
  const Vector& curvature = rows.statistics().curvature;
  for (Index j = 0; j < curvature.size(); ++j)
    deviations_.segment(j * outputs(), outputs()).fill(std::sqrt(curvature[j]));
}

Rows::Predictors Objective::predictors(std::span<const Vector> parameters) const {
  const Index width = outputs();
  const Index terms = rows_.terms().count;
  std::vector<char> used(terms * width);
  for (const Vector& one : parameters) {
    for (Index c = 0; c < std::ssize(used); ++c) used[c] = static_cast<char>(used[c] | static_cast<char>(one[c] != 0));
  }
  Rows::Predictors result{.levels = Vector(std::ssize(parameters) * width)};
  for (Index c = 0; c < std::ssize(used); ++c) {
    if (used[c] != 0 && (result.terms.empty() || result.terms.back() != c / width)) result.terms.push_back(c / width);
  }
  result.slopes.resize(std::ssize(result.terms), result.levels.size());
  for (Index column = 0; column < result.levels.size(); ++column) {
    const double* values = parameters[column / width].data() + column % width;
    result.levels[column] = values[terms * width];
    for (Index s = 0; s < result.slopes.rows(); ++s) result.slopes(s, column) = values[result.terms[s] * width];
  }
  return result;
}

std::vector<Point> Objective::evaluate(std::vector<Vector> parameters) const {
  const Index terms = rows_.terms().count;
  std::vector<Rows::Evaluation> evaluations = rows_.evaluate(loss_, target_, predictors(parameters));
  std::vector<Point> points;
  for (std::size_t m = 0; m < parameters.size(); ++m) {
    const Rows::Evaluation found = std::move(evaluations[m]);
    Vector gradient(deviations_.size());
    Eigen::Map<Matrix> by_term(gradient.data(), outputs(), terms + 1);
    by_term.leftCols(terms) = found.gradient.bottomRows(terms).transpose();
    by_term.col(terms) = found.gradient.row(0) * (fits_levels() ? 1 : 0);
    // Each η is off by a rounding of its parts, and the curvature passes that on to its derivative.
    const double parts = size(parameters[m]) + std::abs(found.mean_offset);
    const double rounding = sum_rounding * (std::sqrt(found.error_squares) + found.peak_curvature * parts);
    points.push_back({std::move(parameters[m]), std::move(gradient), found.loss, rounding, found.peak_curvature,
                      found.error_squares, found.pearson});
  }
  return points;
}

Iterate Objective::iterate(const Point& point) const {
  return {.beta = point.at,
          .gradient = point.gradient,
          .loss = point.loss,
          .deviations = deviations_,
          .y_deviation = std::sqrt(yardsticks_.deviance),
          .rounding = point.rounding,
          .loss_rounding = point.loss_rounding(),
          .pearson = point.pearson};
}

double Objective::violation(const Point& point, double lambda) const {
  Iterate at = iterate(point);
  at.y_deviation = 1;
  return std::max(optimality_residual(at, penalty_, lambda), point.gradient.tail(outputs()).lpNorm<Eigen::Infinity>());
}

Indices Objective::unpenalised(const Point& point, double lambda) const {
  // A bound holds a coefficient only if the next steps of the others cannot turn its gradient.
  constexpr double margin = 1000;
  Iterate at = iterate(point);
  at.rounding = margin * std::max(point.rounding, violation(point, lambda));
  Indices blocks;
  for (Index block = 0; block < penalty_.blocks(); ++block) {
    if (penalty_.is_unpenalised(block, lambda) && penalty_.dual_term(block, lambda, at, 1) != 0)
      blocks.push_back(block);
  }
  return coefficients(blocks);
}

Indices Objective::coefficients(IndexSpan blocks) const {
  Indices all;
  for (const Index block : blocks) all.append_range(penalty_.coefficients(block));
  std::ranges::sort(all);
  return all;
}

}  // namespace riata
