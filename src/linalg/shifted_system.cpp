#include "linalg/shifted_system.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

/// Factors A + λD, and returns the condition number of its scaled form.
double factor_shifted(const Matrix& a, const Vector& d, double lambda, Cholesky& factor) {
  const Vector shifts = lambda * d;
  if (!factor.append(a, index_range(0, a.rows()), {shifts.data(), shifts.data() + shifts.size()}).empty())
    return infinity;
  const Vector scale = (a.diagonal() + shifts).cwiseSqrt().cwiseInverse();
  Matrix scaled(a.rows(), a.rows());
  scaled.triangularView<Eigen::Lower>() = scale.asDiagonal() * factor.lower();
  return std::pow(lower_condition(scaled), 2);
}

}  // namespace

std::optional<Spectrum> Spectrum::of(Matrix a, const Vector& d, double anchor) {
  constexpr double even_enough = 1e3;
  Spectrum result;
  const Vector sizes = a.diagonal().cwiseQuotient(d);
  if (a.size() == 0) return result;
  if (sizes.allFinite() && sizes.maxCoeff() <= even_enough * sizes.minCoeff()) {
    const Vector scale = d.cwiseSqrt().cwiseInverse();
    result.basis_ = scale.asDiagonal() * a * scale.asDiagonal();
    result.fixed_ = symmetric_eigen(result.basis_).cwiseMax(0);
    result.basis_.array().colwise() *= scale.array();
    result.growing_.setOnes(a.rows());
    return result;
  }
  // Small eigenvalues would drown beside large ones. With A + anchor·D = LLᵀ, those of L⁻¹DL⁻ᵀ have no such units.
  Cholesky factor;
  result.basis_condition_ = factor_shifted(a, d, anchor, factor);
  if (std::isinf(result.basis_condition_)) return std::nullopt;
  Matrix half = d.cwiseSqrt().asDiagonal();
  solve_lower(factor.lower(), half);
  result.basis_ = gram(Operand::of(half).transposed());
  result.growing_ = symmetric_eigen(result.basis_).cwiseMax(0);
  result.fixed_ = (1 - anchor * result.growing_.array()).max(0);
  solve_lower_transposed(factor.lower(), result.basis_);
  return result;
}

Spectrum Spectrum::of_root(Matrix root, const Vector& d) {
  const Vector scale = d.cwiseSqrt().cwiseInverse();
  Spectrum result;
  result.basis_ = std::move(root);
  result.basis_.array().rowwise() *= scale.transpose().array();
  result.fixed_ = graded_svd(result.basis_).cwiseAbs2();
  result.basis_.array().colwise() *= scale.array();
  result.growing_.setOnes(d.size());
  result.from_root_ = true;
  return result;
}

double Spectrum::condition(double lambda) const {
  if (fixed_.size() == 0) return 1;
  const Vector values = fixed_ + lambda * growing_;
  return values.minCoeff() > 0 ? basis_condition_ * values.maxCoeff() / values.minCoeff() : infinity;
}

ShiftedSolutions solve_shifted(const Spectrum& spectrum, const Matrix& b, std::span<const double> lambdas) {
  const Index count = std::ssize(lambdas);
  const Matrix rotated = inner_product(spectrum.basis(), b);
  Matrix filtered = Matrix::Zero(b.rows(), count * b.cols());
  Vector condition(count);
  for (Index k = 0; k < count; ++k) {
    condition[k] = spectrum.resolves(lambdas[k]) ? spectrum.condition(lambdas[k]) : infinity;
    if (std::isinf(condition[k])) continue;
    filtered.middleCols(k * b.cols(), b.cols()) = spectrum.filter(lambdas[k]).asDiagonal() * rotated;
  }
  return {product(spectrum.basis(), filtered), condition};
}

ShiftedSolutions solve_shifted(const Matrix& a, const Vector& d, const Matrix& b, std::span<const double> lambdas) {
  constexpr Index factors_per_spectrum = 10;
  const Index count = std::ssize(lambdas);
  if (count > factors_per_spectrum) {
    if (const auto spectrum = Spectrum::of(a, d, middle_of(lambdas))) return solve_shifted(*spectrum, b, lambdas);
  }
  ShiftedSolutions result{Matrix::Zero(b.rows(), count * b.cols()), Vector::Ones(count)};
  Cholesky factor;
  for (Index k = 0; k < count && a.size() > 0; ++k) {
    factor.clear();
    result.condition[k] = factor_shifted(a, d, lambdas[k], factor);
    if (std::isinf(result.condition[k])) continue;
    auto x = result.x.middleCols(k * b.cols(), b.cols());
    x = b;
    solve_lower(factor.lower(), x);
    solve_lower_transposed(factor.lower(), x);
  }
  return result;
}

double middle_of(std::span<const double> lambdas) {
  double least = infinity;
  double most = 0;
  for (const double lambda : lambdas) {
    if (lambda > 0) least = std::min(least, lambda);
    most = std::max(most, lambda);
  }
  return most > 0 ? std::sqrt(least) * std::sqrt(most) : 0;
}

}  // namespace riata
