#include "solve/newton/hessian.hpp"

#include <algorithm>

#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/task.hpp"

namespace riata {

Matrix invert_levels(const Objective& objective, Matrix hessian) {
  if (!objective.fits_levels() || hessian.isZero(0)) return Matrix::Zero(hessian.rows(), hessian.cols());
  if (hessian.size() == 1) return hessian.cwiseInverse();
  const Vector values = symmetric_eigen(hessian);
  const Vector inverses = (values.array() > Cholesky::least_pivot * values.maxCoeff()).select(values.cwiseInverse(), 0);
  return product(hessian * inverses.asDiagonal(), hessian.transpose());
}

Hessian::Hessian(const Objective& objective, const Vector& at, Indices coefficients, double share, double damping)
    : coefficients(std::move(coefficients)) {
  const Index size = std::ssize(this->coefficients);
  const Index outputs = objective.outputs();
  check_gram_size(size, "a Newton step");
  Matrix whole = objective.rows().hessian(objective.loss(), objective.target(), objective.predictors({&at, 1}),
                                          this->coefficients, share);
  whole.diagonal().head(outputs).array() += damping;
  whole.diagonal().tail(size) += damping * objective.deviations()(this->coefficients).cwiseAbs2();
  level_inverse = invert_levels(objective, whole.topLeftCorner(outputs, outputs));
  level_shares = product(level_inverse, whole.topRightCorner(outputs, size));
  matrix = whole.bottomRightCorner(size, size);
  // A term that is constant where the loss has curvature is left with rounding alone, which must not be negative.
  const Vector least = (sum_rounding * matrix.diagonal()).cwiseMax(std::numeric_limits<double>::min());
  for (Index c = 0; c < size; ++c) {
    for (Index k = 0; k < outputs; ++k) matrix.col(c) -= level_shares(k, c) * whole.col(k).tail(size);
  }
  matrix.diagonal() = matrix.diagonal().cwiseMax(least);
}

Vector Hessian::reduced(const Vector& gradient) const {
  Vector result = gradient(coefficients);
  result -= level_shares.transpose().lazyProduct(gradient.tail(level_inverse.rows()));
  return result;
}

Vector Hessian::change_of_levels(const Vector& gradient, const Vector& change) const {
  return -level_inverse.lazyProduct(gradient.tail(level_inverse.rows())) - level_shares.lazyProduct(change);
}

NewtonStep Hessian::newton_step(const Vector& gradient, const Indices& some) const {
  Indices slots = some;
  for (Index& place : slots) place = std::ranges::lower_bound(coefficients, place) - coefficients.begin();
  Cholesky factor;
  NewtonStep result{.change = Vector::Zero(gradient.size())};
  for (const Index slot : factor.append_from(matrix, slots, std::vector<double>(slots.size()))) {
    result.dependent.emplace_back(coefficients[slot], gradient[coefficients[slot]]);
  }
  Vector step = -reduced(gradient)(factor.members());
  factor.forward(step.data());
  Vector change = Vector::Zero(matrix.rows());
  const auto of_levels = gradient.tail(level_inverse.rows());
  result.decrement = std::sqrt(step.squaredNorm() + std::abs(of_levels.dot(change_of_levels(gradient, change))));
  factor.backward(step.data());
  change(factor.members()) = step;
  result.change(coefficients) = change;
  result.change.tail(level_inverse.rows()) = change_of_levels(gradient, change);
  return result;
}

}  // namespace riata
