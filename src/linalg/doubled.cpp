#include "linalg/doubled.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "linalg/lapack.hpp"

namespace riata {

DoubledVector doubled(const ConstVectorRef& values) {
  DoubledVector result(values.size());
  std::ranges::copy(values, result.data());
  return result;
}

Vector rounded(const DoubledVector& values) {
  Vector result(values.size());
  for (Index i = 0; i < values.size(); ++i) result[i] = values[i].high;
  return result;
}

DoubledVector column_dots(const DoubledMatrix& a, const DoubledVector& v) {
  DoubledVector result(a.cols());
  for (Index j = 0; j < a.cols(); ++j) result[j] = simd::dot(a.col(j).data(), v.data(), v.size());
  return result;
}

void add_gram(const DoubledMatrix& a, DoubledMatrix& sum) {
  constexpr double multiply_add_cost = 5;  // Of half the products, in plain ones.
  constexpr Index band = 8;                // Columns that stay in cache while the others pass.
  const Index bands = (a.cols() + band - 1) / band;
  const Index tasks = task_count(multiply_add_cost * static_cast<double>(a.size() * a.cols()));
  parallel_for(tasks, [&](Index task) {
    for (Index first = task * band; first < bands * band; first += tasks * band) {
      checkpoint();
      for (Index i = first; i < a.cols(); ++i) {
        for (Index j = first; j < std::min(first + band, i + 1); ++j) {
          sum(j, i) = sum(i, j) += simd::dot(a.col(i).data(), a.col(j).data(), a.rows());
        }
      }
    }
  });
}

DoubledCholesky::Border DoubledCholesky::border(DoubledVector column, Doubled diagonal) const {
  DoubledVector row = forward(std::move(column));
  const Doubled pivot_squared = diagonal - dot(row, row);
  return {std::move(row), pivot_squared};
}

void DoubledCholesky::append(Border border) {
  border.row.conservativeResize(size() + 1);
  border.row[size()] = sqrt(border.pivot_squared);
  rows_.push_back(std::move(border.row));
}

DoubledVector DoubledCholesky::forward(DoubledVector x, Index first) const {
  for (Index k = first; k < size(); ++k)
    x[k] = (x[k] - simd::dot(&rows_[k][first], &x[first], k - first)) / rows_[k][k];
  return x;
}

DoubledVector DoubledCholesky::backward(DoubledVector x) const {
  for (Index k = size() - 1; k >= 0; --k) {
    x[k] = x[k] / rows_[k][k];
    for (Index i = 0; i < k; ++i) x[i] -= rows_[k][i] * x[k];
  }
  return x;
}

double DoubledCholesky::condition() const {
  if (size() == 0) return 1;
  Matrix lower = Matrix::Zero(size(), size());
  for (Index k = 0; k < size(); ++k) lower.row(k).head(k + 1) = rounded(rows_[k]);
  return lower_condition(lower, lower.rowwise().norm());
}

}  // namespace riata
