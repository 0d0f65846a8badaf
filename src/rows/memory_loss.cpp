// What rows in memory do for any loss.
#include "linalg/product.hpp"
#include "rows/memory_rows.hpp"

namespace riata {
namespace {

/// η, with a row for each of the sample's.
Matrix linear_predictors(const Design& design, const Sample& sample, const Vector& centre, const Rows::Predictors& at) {
  Matrix eta = design.multiply({sample.size, sample.rows, {}}, centre, at.terms, at.slopes);
  eta.rowwise() += at.levels.transpose();
  return eta;
}

/// Σ h·u·uᵀ over the rows with h > 0, where u is 1 and then the centred terms.
Matrix weighted_products(const Design& design, const Sample& sample, const Vector& centre, IndexSpan terms,
                         const Vector& h) {
  Sample part;
  std::vector<double> weights;
  for (Index i = 0; i < sample.size; ++i) {
    if (!(h[i] > 0)) continue;
    part.rows.push_back(sample.row(i));
    weights.push_back(h[i]);
  }
  part.size = std::ssize(weights);
  part.weights = as_vector(weights);
  const Index count = std::ssize(terms);
  Matrix result = Matrix::Zero(1 + count, 1 + count);
  if (part.size == 0) return result;
  result(0, 0) = part.weights.sum();
  if (count == 0) return result;
  result.col(0).tail(count) = design.correlate_columns(part, centre, terms, part.roots());
  result.row(0).tail(count) = result.col(0).tail(count);
  result.bottomRightCorner(count, count) = design.cross(part, centre, terms, terms);
  return result;
}

}  // namespace

Response MemoryRows::response(Index target, Index outputs) const {
  Response result{Matrix(sample_.size, outputs), Vector(sample_.size)};
  const double total = sample_.total_weight();
  for (Index i = 0; i < sample_.size; ++i) {
    for (Index k = 0; k < outputs; ++k) result.y(i, k) = data_.y(sample_.row(i), target + k);
    result.weights[i] = sample_.weight(i) / total;
  }
  return result;
}

std::vector<Rows::Evaluation> MemoryRows::evaluate(const Loss& loss, Index target, const Predictors& at) {
  const Index outputs = loss.outputs();
  const Response observed = response(target, outputs);
  // Each η gives way to its derivative, scaled as `correlate` expects of a residual.
  Matrix eta = linear_predictors(design(), sample_, statistics().centre, at);
  const Vector scale = statistics().weight * sample_.roots().cwiseInverse();
  std::vector<Evaluation> results;
  for (Index first = 0; first < eta.cols(); first += outputs) {
    auto own = eta.middleCols(first, outputs);
    const Loss::Evaluation found = loss.evaluate(observed, own);
    own = scale.asDiagonal() * found.gradient;
    results.push_back({found.value, Matrix(1 + terms().count, outputs), found.peak_curvature,
                       own.norm() / std::sqrt(statistics().weight)});
    results.back().gradient.row(0) = found.gradient.colwise().sum();
  }
  const Matrix gradients = correlate(eta);
  for (Index m = 0; m < std::ssize(results); ++m) {
    results[m].gradient.bottomRows(terms().count) = gradients.middleCols(m * outputs, outputs);
  }
  return results;
}

Matrix MemoryRows::hessian(const Loss& loss, Index target, const Predictors& at, IndexSpan terms) {
  const Index outputs = loss.outputs();
  const Response observed = response(target, outputs);
  const Vector& centre = statistics().centre;
  const Matrix eta = linear_predictors(design(), sample_, centre, at);
  const Index side = 1 + std::ssize(terms);
  Matrix result(side * outputs, side * outputs);
  for (Index k = 0; k < outputs; ++k) {
    for (Index l = 0; l <= k; ++l) {
      const Vector h = loss.curvature(observed, eta, k, l);
      Matrix part = weighted_products(design(), sample_, centre, terms, h);
      if (l != k) part -= weighted_products(design(), sample_, centre, terms, -h);
      result(Eigen::seqN(k, side, outputs), Eigen::seqN(l, side, outputs)) = part;
      result(Eigen::seqN(l, side, outputs), Eigen::seqN(k, side, outputs)) = part;
      count_pass(static_cast<double>(side) / static_cast<double>(1 + this->terms().count));
    }
  }
  return result;
}

void MemoryRows::score_by_loss(const Design& design, const Path& path, Index target, Errors& errors) const {
  const Loss& loss = loss_of(path.family);
  const Index outputs = loss.outputs();
  const Response observed = response(target, outputs);
  const Vector centre = as_vector(path.means);
  errors.deviance.resize(errors.mse.size());
  for (Index first = 0; first < errors.mse.size(); first += solutions_at_once) {
    const Index count = std::min(solutions_at_once, errors.mse.size() - first);
    const PathCoefficients beta(std::span(path.solutions).subspan(first, count), path.terms);
    const Vector levels = beta.intercepts + inner_product(beta.values, Vector(centre(beta.terms)));
    const Matrix eta = linear_predictors(design, sample_, centre, {beta.terms, beta.values, levels});
    if (eta.hasNaN()) reject_values(design, sample_);
    for (Index k = 0; k < count; ++k) {
      const auto own = eta.middleCols(k * outputs, outputs);
      errors.deviance[first + k] = 2 * loss.evaluate(observed, own).value;
      errors.mse[first + k] = observed.weights.dot((observed.y - loss.inverse_link(own)).rowwise().squaredNorm());
    }
  }
}

}  // namespace riata
