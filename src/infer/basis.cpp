#include "infer/basis.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "rows/moment_rows.hpp"

namespace riata {
namespace {

/// The factor alone, from the terms' own Gram matrix, as for the support of a lasso on very wide data.
LeastSquares factor_few(MemoryRows& view, const Indices& terms) {
  const Terms own{.count = std::ssize(terms)};
  Moments moments(own.count + 1);
  moments.rows = view.shape().rows;
  moments.weight = 1;
  moments.scatter.topLeftCorner(own.count, own.count) = view.cross(terms, terms);
  MomentRows source(std::move(moments), own, view.intercept());
  LeastSquares fit = least_squares(source, index_range(0, own.count));
  for (Indices* positions : {&fit.basis, &fit.dependent}) {
    for (Index& position : *positions) position = terms[position];
  }
  return fit;
}

LeastSquares factor(MemoryRows& view, IndexSpan offered) {
  const Vector& curvature = view.statistics().curvature;
  Indices terms(offered.begin(), offered.end());
  std::erase_if(terms, [&](Index term) { return curvature[term] == 0; });
  const bool few = 2 * std::ssize(terms) < (curvature.array() > 0).count();
  return few ? factor_few(view, terms) : least_squares(view, terms, Accurate::factor);
}

/// The means of the centred terms. The mean of a column like a timestamp is rounded at its own size, which is far from
/// nothing beside its spread.
Vector centring_error(MemoryRows& view, const Indices& terms) {
  constexpr double harmless_offset = 1e3;  // In standard deviations.
  const Rows::Statistics& statistics = view.statistics();
  const Vector offsets = statistics.centre(terms).cwiseQuotient(statistics.curvature(terms).cwiseSqrt());
  if ((offsets.array().abs() < harmless_offset).all()) return Vector::Zero(offsets.size());
  return view.correlate(view.sample().roots()).col(0)(terms);
}

}  // namespace

Matrix whitening(const ConstMatrixRef& lower, double weight, bool intercept) {
  const Index k = lower.rows();
  const Index size = k + (intercept ? 1 : 0);
  Matrix t = Matrix::Identity(size, size) / std::sqrt(weight);
  if (k > 0) solve_lower_transposed(lower, t.topLeftCorner(k, k));
  return t;
}

RowMap map_rows(MemoryRows& view, const Indices& terms, const Matrix& b) {
  return {view.design(), view.sample(), view.statistics().centre, terms, b};
}

Basis::Basis(MemoryRows& view, IndexSpan terms)
    : view_(view),
      fit_(factor(view, terms)),
      whitening_(whitening(fit_.lower, view.statistics().weight, view.intercept())),
      to_coefficients_(whitening_) {
  if (!view.intercept()) return;
  const Index k = size() - 1;
  const Vector centre = view.statistics().centre(fit_.basis);
  const Vector slip = centring_error(view, fit_.basis);
  for (Index j = 0; j < k; ++j) {
    whitening_(k, j) = -slip.dot(whitening_.col(j).head(k));
    to_coefficients_(k, j) = whitening_(k, j) - centre.dot(whitening_.col(j).head(k));
  }
}

double Basis::rounding() const {
  // Sums over many rows leave more than the factorisation does. The cap keeps hopeless conditioning from passing off
  // ordinary rows as exact.
  constexpr double least = 1e-11;
  constexpr double most = 1e-4;
  const double growth = fit_.by_qr ? fit_.condition : fit_.condition * fit_.condition;
  return std::clamp(16 * epsilon * growth, least, most);
}

Matrix Basis::coordinates(const Matrix& u) const {
  const Index k = std::ssize(terms());
  Matrix sums(size(), u.cols());
  const Sample& sample = view_.sample();
  sums.topRows(k) = view_.design().correlate(sample, view_.statistics().centre, u)(terms(), Eigen::all);
  if (view_.intercept()) {
    sums.bottomRows(1) = sample.weights.size() > 0 ? inner_product(sample.roots(), u) : Matrix(u.colwise().sum());
  }
  return inner_product(whitening_, sums);
}

}  // namespace riata
