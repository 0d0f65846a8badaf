#include "solve/quadratic/quadratic.hpp"

#include "linalg/product.hpp"
#include "simd/vectors.hpp"

namespace riata {

Quadratic::Quadratic(Vector curvature, double y_squares)
    : beta_(Vector::Zero(curvature.size())),
      curvature_(std::move(curvature)),
      deviations_(curvature_.cwiseSqrt()),
      y_deviation_(std::sqrt(y_squares)) {}

GramQuadratic::GramQuadratic(const ConstMatrixRef& gram, Vector xy, double y_squares)
    : Quadratic(gram.diagonal(), y_squares), gram_(gram), xy_(std::move(xy)), y_squares_(y_squares), gradient_(-xy_) {}

void GramQuadratic::set(Index j, double value) {
  simd::add_scaled(value - beta_[j], gram_.col(j).data(), gradient_.data(), size());
  beta_[j] = value;
}

void GramQuadratic::assign(const Vector& beta) {
  beta_ = beta;
  used_columns_.clear();
  used_factors_.clear();
  for (Index j = 0; j < size(); ++j) {
    if (beta[j] == 0) continue;
    used_columns_.push_back(gram_.col(j).data());
    used_factors_.push_back(beta[j]);
  }
  gradient_ = -xy_;
  add_combination(used_columns_, used_factors_.data(), gradient_);
}

Vector GramQuadratic::times(IndexSpan rows, IndexSpan columns, const Vector& v) {
  Vector result = Vector::Zero(std::ssize(rows));
  for (Index c = 0; c < v.size(); ++c) {
    const double* column = gram_.col(columns[c]).data();
    for (Index i = 0; i < result.size(); ++i) result[i] += column[rows[i]] * v[c];
  }
  return result;
}

}  // namespace riata
