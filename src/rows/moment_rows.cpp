#include "rows/moment_rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "design/row_sums.hpp"
#include "linalg/product.hpp"

namespace riata {

MomentRows::MomentRows(Moments moments, const Terms& terms, bool intercept, Reopen reopen)
    : Rows(terms,
           {.rows = moments.rows,
            .targets = moments.columns() - terms.count - std::ssize(terms.incomplete),
            .stored = static_cast<double>(moments.rows) * static_cast<double>(terms.count)},
           intercept),
      moments_(std::move(moments)),
      reopen_(std::move(reopen)) {
  count_pass();
}

Moments MomentRows::read_moments() { return without_indicators(moments_); }

Marginals MomentRows::read_marginals() {
  return terms().incomplete.empty() ? moments_.marginals(shape().targets) : read_moments().marginals(shape().targets);
}

Matrix MomentRows::cross(IndexSpan left, IndexSpan right) { return gram()(left, right); }

Matrix MomentRows::gradients(Index target, IndexSpan columns, const Matrix& b) {
  return gradients_from_gram(target, columns, b);
}

Rows::Errors MomentRows::errors(const Path& path, Index target, Metric metric) {
  if (metric == Metric::mae) {
    if (unsummed() == nullptr) fail("the MAE needs the rows, and these are only their sums");
    return unsummed()->errors(path, target, metric);
  }
  const Moments filled = refill(moments_, as_vector(path.means));
  const PathCoefficients beta(path.solutions, path.terms);
  // The residual is v·[x y] − b, for v = (−β, 1).
  Indices columns = beta.terms;
  columns.push_back(terms().count + target);
  Matrix v(columns.size(), beta.values.cols());
  v << -beta.values, Matrix::Ones(1, v.cols());
  const Matrix covariance = filled.scatter(columns, columns) / filled.weight;
  const Vector mean = filled.mean(columns);
  const Vector deviation = covariance.diagonal().cwiseSqrt();
  const Matrix spread = inner_product(covariance, v);

  // Near a perfect fit the variance is a small difference of large terms, and only the rows can give its digits.
  constexpr double least_share_left = 1e-8;
  Errors result{Vector(v.cols()), covariance(v.rows() - 1, v.rows() - 1), mean[v.rows() - 1], filled.weight};
  bool cancelled = false;
  for (Index k = 0; k < v.cols(); ++k) {
    const double bias = v.col(k).dot(mean) - beta.intercepts[k];
    const double size = v.col(k).cwiseAbs().dot(deviation);
    result.mse[k] = std::max(v.col(k).dot(spread.col(k)), 0.0) + bias * bias;
    cancelled |= result.mse[k] < least_share_left * size * size;
  }
  result.deviance = result.mse;
  return cancelled && unsummed() != nullptr ? unsummed()->errors(path, target, metric) : result;
}

std::optional<Matrix> MomentRows::triangular_factor() {
  return unsummed() != nullptr ? unsummed()->triangular_factor() : std::nullopt;
}

std::optional<Rows::Residual> MomentRows::precise_residual(Index target, double intercept, const Vector& beta) {
  return unsummed() != nullptr ? unsummed()->precise_residual(target, intercept, beta) : std::nullopt;
}

std::unique_ptr<RowSums> MomentRows::row_sums(Index target) {
  return unsummed() != nullptr ? unsummed()->row_sums(target) : nullptr;
}

Rows::HoldOut MomentRows::hold_out(Index target, double share, std::uint64_t seed) {
  return unsummed() != nullptr ? unsummed()->hold_out(target, share, seed) : HoldOut();
}

Rows* MomentRows::unsummed() {
  if (!rows_ && reopen_) rows_ = reopen_();
  return rows_.get();
}

}  // namespace riata
