#include "solve/newton/local_model.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/task.hpp"

namespace riata {
namespace {

/// A loss may not change when all its outputs rise together, as that of several classes does not.
Matrix pseudo_inverse(Matrix a) {
  const Vector values = symmetric_eigen(a);
  const Vector inverses = (values.array() > Cholesky::least_pivot * values.maxCoeff()).select(values.cwiseInverse(), 0);
  return product(a * inverses.asDiagonal(), a.transpose());
}

}  // namespace

Rows::Predictors Parameters::predictors() const {
  const auto by_term = beta.reshaped(levels.size(), beta.size() / levels.size());
  Rows::Predictors result{.levels = levels};
  for (Index j = 0; j < by_term.cols(); ++j) {
    if (!by_term.col(j).isZero(0)) result.terms.push_back(j);
  }
  result.slopes = by_term(Eigen::all, result.terms).transpose();
  return result;
}

LocalModel::LocalModel(Rows& rows, Index target, const Loss& loss, const Penalty& penalty, Indices blocks,
                       const Parameters& at, const SolverOptions& options)
    : penalty_(penalty), blocks_(std::move(blocks)), options_(options), minimiser_(options) {
  for (const Index block : blocks_) coefficients_.append_range(penalty.coefficients(block));
  std::ranges::sort(coefficients_);
  check_gram_size(std::ssize(coefficients_), "a Newton step");
  own_ = penalty.restricted(coefficients_);
  const Index outputs = loss.outputs();
  const Indices places = index_range(outputs, outputs + std::ssize(coefficients_));
  const Matrix whole = rows.hessian(loss, target, at.predictors(), coefficients_, 1);
  level_inverse_ = rows.intercept() && loss.has_level() ? pseudo_inverse(whole.topLeftCorner(outputs, outputs))
                                                        : Matrix::Zero(outputs, outputs);
  const Matrix coupling = whole.topRows(outputs)(Eigen::all, places);
  level_shares_ = product(level_inverse_, coupling);
  hessian_ = whole(places, places);
  // A term that is constant where the loss has curvature is left with rounding alone, which must not be negative.
  const Vector least = (sum_rounding * hessian_.diagonal()).cwiseMax(std::numeric_limits<double>::min());
  hessian_ -= inner_product(coupling, level_shares_);
  hessian_.diagonal() = hessian_.diagonal().cwiseMax(least);
}

Index LocalModel::slot(Index coefficient) const {
  return std::ranges::lower_bound(coefficients_, coefficient) - coefficients_.begin();
}

Vector LocalModel::reduced(const Parameters& gradient) const {
  return gradient.beta(coefficients_) - inner_product(level_shares_, gradient.levels);
}

Vector LocalModel::change_of_levels(const Parameters& gradient, const Vector& change) const {
  return -product(level_inverse_, gradient.levels) - product(level_shares_, change);
}

Parameters LocalModel::minimise(const Parameters& from, double loss, const Parameters& gradient, double lambda) {
  // The model is a squared loss whose Gram matrix is the Hessian.
  const Vector start = from.beta(coefficients_);
  const Vector slope = reduced(gradient);
  const Vector xy = inner_product(hessian_, start) - slope;
  GramQuadratic quadratic(hessian_, xy, std::max(start.dot(xy - slope), 0.0) + 2 * loss);
  quadratic.assign(start);
  Parameters result = from;
  if (own_->piecewise_quadratic() != nullptr) {
    minimiser_.minimise(quadratic, *own_->piecewise_quadratic(), lambda, false);
    result.beta(coefficients_) = quadratic.beta();
  } else {
    descend_by_blocks(quadratic, lambda, result.beta);
  }
  result.levels += change_of_levels(gradient, quadratic.beta() - start);
  return result;
}

/// Proximal gradient steps on one block after another, each as long as Gershgorin's bound on its curvature allows.
void LocalModel::descend_by_blocks(Quadratic& quadratic, double lambda, Vector& beta) const {
  constexpr double enough = 1e-4;  // Of the first sweep's largest change. The next Newton step does the rest.
  double goal = 0;
  for (Index sweep = 0; sweep < options_.max_iterations; ++sweep) {
    checkpoint();
    double largest = 0;
    for (const Index block : blocks_) {
      const Indices members = penalty_.coefficients(block);
      Indices slots = members;
      for (Index& place : slots) place = slot(place);
      const double step = 1 / hessian_(slots, slots).cwiseAbs().colwise().sum().maxCoeff();
      beta(members) -= step * quadratic.gradient()(slots);
      penalty_.proximal_step(block, lambda, step, beta);
      for (const Index place : slots) {
        const double value = beta[coefficients_[place]];
        largest = std::max(largest, std::abs(value - quadratic.beta()[place]) * quadratic.deviations()[place]);
        if (value != quadratic.beta()[place]) quadratic.set(place, value);
      }
    }
    if (sweep == 0) goal = std::max(enough * largest, epsilon * quadratic.y_deviation());
    if (largest <= goal) return;
  }
}

LocalModel::Step LocalModel::newton_step(const Parameters& gradient, const Indices& coefficients) const {
  Indices slots = coefficients;
  for (Index& place : slots) place = slot(place);
  Cholesky factor;
  Step result{.dependent = factor.append_from(hessian_, slots, std::vector<double>(slots.size()))};
  for (Index& place : result.dependent) place = coefficients_[place];
  Vector step = -reduced(gradient)(factor.members());
  factor.forward(step.data());
  result.decrement =
      std::sqrt(step.squaredNorm() + gradient.levels.dot(product(level_inverse_, gradient.levels).col(0)));
  factor.backward(step.data());
  Vector change = Vector::Zero(hessian_.rows());
  change(factor.members()) = step;
  result.change = {Vector::Zero(gradient.beta.size()), change_of_levels(gradient, change)};
  result.change.beta(coefficients_) = change;
  return result;
}

}  // namespace riata
