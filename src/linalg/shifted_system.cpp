#include "linalg/shifted_system.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

/// Factors A + λD, and returns the condition number of its scaled form.
double factor_shifted(const ConstMatrixRef& a, const Vector& d, double lambda, Cholesky& factor) {
  const Vector shifts = lambda * d;
  if (!factor.append_from(a, index_range(0, a.rows()), {shifts.data(), shifts.data() + shifts.size()}).empty())
    return infinity;
  return std::pow(lower_condition(factor.lower(), (a.diagonal() + shifts).cwiseSqrt()), 2);
}

}  // namespace

std::optional<Spectrum> Spectrum::of(const ConstMatrixRef& a, const Vector& d, double anchor) {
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

ShiftedSolutions solve_shifted(const Spectrum& spectrum, const Matrix& b, std::span<const Shift> shifts) {
  const Matrix rotated = inner_product(spectrum.basis(), b);
  Matrix filtered = Matrix::Zero(b.rows(), std::ssize(shifts));
  Vector condition(shifts.size());
  for (const auto& [lambda, places] : by_lambda(shifts)) {
    const double estimate = spectrum.resolves(lambda) ? spectrum.condition(lambda) : infinity;
    const bool resolved = std::isfinite(estimate);
    condition(places).fill(resolved ? estimate : infinity);
    if (!resolved) continue;
    const Vector filter = spectrum.filter(lambda);
    for (const Index c : places) filtered.col(c) = filter.cwiseProduct(rotated.col(shifts[c].column));
  }
  return {product(spectrum.basis(), filtered), condition};
}

ShiftedSolutions solve_shifted(const ConstMatrixRef& a, const Vector& d, const Matrix& b,
                               std::span<const Shift> shifts) {
  constexpr std::size_t factors_per_spectrum = 10;
  const std::map<double, Indices> groups = by_lambda(shifts);
  if (groups.size() > factors_per_spectrum) {
    if (const auto spectrum = Spectrum::of(a, d, middle_of(shifts))) return solve_shifted(*spectrum, b, shifts);
  }
  ShiftedSolutions result{Matrix::Zero(b.rows(), std::ssize(shifts)), Vector::Ones(std::ssize(shifts))};
  if (a.size() == 0) return result;
  Cholesky factor;
  for (const auto& [lambda, places] : groups) {
    factor.clear();
    const double condition = factor_shifted(a, d, lambda, factor);
    result.condition(places).fill(condition);
    if (std::isinf(condition)) continue;
    Matrix x(b.rows(), places.size());
    for (Index k = 0; k < x.cols(); ++k) x.col(k) = b.col(shifts[places[k]].column);
    solve_lower(factor.lower(), x);
    solve_lower_transposed(factor.lower(), x);
    result.x(Eigen::all, places) = x;
  }
  return result;
}

std::map<double, Indices> by_lambda(std::span<const Shift> shifts) {
  std::map<double, Indices> groups;
  for (Index c = 0; c < std::ssize(shifts); ++c) groups[shifts[c].lambda].push_back(c);
  return groups;
}

double middle_of(std::span<const Shift> shifts) {
  double least = infinity;
  double most = 0;
  for (const Shift& shift : shifts) {
    if (shift.lambda > 0) least = std::min(least, shift.lambda);
    most = std::max(most, shift.lambda);
  }
  return most > 0 ? std::sqrt(least) * std::sqrt(most) : 0;
}

}  // namespace riata
