#include "solve/quadratic/columns.hpp"

#include <array>

#include "base/run.hpp"
#include "linalg/operand.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

Operand picked(const Matrix& values, IndexSpan columns) {
  Operand operand = Operand::of(values);
  operand.cols.size = std::ssize(columns);
  operand.cols.pick = columns.data();
  return operand;
}

}  // namespace

DenseColumns::DenseColumns(Rows& rows, IndexSpan terms, const Matrix* gathered)
    : values_(gathered != nullptr ? *gathered : own_) {
  if (gathered != nullptr) return;
  own_.resize(rows.shape().rows, std::ssize(terms));
  rows.read_columns(terms, own_);
}

double DenseColumns::add(IndexSpan columns, const double* factors, double* r) const {
  constexpr Index at_once = 16;
  std::array<const double*, at_once> starts{};
  for (Index first = 0; first < std::ssize(columns); first += at_once) {
    const Index count = std::min(at_once, std::ssize(columns) - first);
    for (Index k = 0; k < count; ++k) starts[k] = &values_(0, columns[first + k]);
    simd::add_combination(starts.data(), factors + first, count, r, values_.rows());
  }
  return 0;
}

double DenseColumns::squares(Index j, const double* d) const {
  return values_.col(j).cwiseAbs2().dot(Eigen::Map<const Vector>(d, values_.rows()));
}

void DenseColumns::add_weighted(Index j, double factor, const double* d, double* r) const {
  const double* column = &values_(0, j);
  for (Index i = 0; i < values_.rows(); ++i) r[i] += factor * column[i] * d[i];
}

Matrix DenseColumns::cross(IndexSpan left, IndexSpan right) const {
  constexpr Index few = 3;  // For so few, tiles are not worth loading.
  if (std::ssize(right) > few) return inner_product(picked(values_, left), picked(values_, right));
  Matrix result(left.size(), right.size());
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index k = 0; k < result.cols(); ++k) result(i, k) = dot(left[i], &values_(0, right[k]));
  }
  return result;
}

cost::Step DenseColumns::costs(IndexSpan columns) const {
  return cost::dense_step(values_.rows(), std::ssize(columns));
}

SparseColumns::SparseColumns(Rows& rows, IndexSpan terms)
    : rows_(rows.shape().rows), weight_(rows.statistics().weight), x_(rows.sparse_columns(terms)) {}

double SparseColumns::add(IndexSpan columns, const double* factors, double* r) const {
  double offset = 0;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    if (k + 1 < std::ssize(columns)) fetch(columns[k + 1]);
    x_.lines[columns[k]].add_to(factors[k], r);
    offset += factors[k] * x_.offsets[columns[k]];
  }
  return offset;
}

double SparseColumns::squares(Index j, const double* d) const {
  const SparseLine& line = x_.lines[j];
  std::array<double, 2> sums{};
  line.for_each_entry(
      [&](Index k, int lane) { sums[lane % 2] += line.values[k] * line.values[k] * d[line.indices[k]]; });
  return sums[0] + sums[1];
}

void SparseColumns::add_weighted(Index j, double factor, const double* d, double* r) const {
  const SparseLine& line = x_.lines[j];
  line.for_each_entry([&](Index k, int) { r[line.indices[k]] += factor * line.values[k] * d[line.indices[k]]; });
}

Matrix SparseColumns::cross(IndexSpan left, IndexSpan right) const {
  constexpr Index width = simd::row_width_unit;
  Matrix result(left.size(), right.size());
  const Tile table(1, rows_ * width);
  const auto write = [&](Index first, Index count, double factor) {
    for (Index k = 0; k < count; ++k) {
      const SparseLine& line = x_.lines[right[first + k]];
      for (Index e = 0; e < line.size; ++e) table.data()[line.indices[e] * width + k] = factor * line.values[e];
    }
  };
  std::array<double, width> products{};
  for (Index first = 0; first < result.cols(); first += width) {
    checkpoint();
    const Index count = std::min(width, result.cols() - first);
    write(first, count, 1);
    for (Index i = 0; i < result.rows(); ++i) {
      const SparseLine& line = x_.lines[left[i]];
      simd::combine_rows(line.indices, line.values, line.size, table.data(), width, products.data());
      for (Index k = 0; k < count; ++k)
        result(i, first + k) = products[k] - sum(left[i]) * x_.offsets[right[first + k]];
    }
    write(first, count, 0);
  }
  return result;
}

cost::Step SparseColumns::costs(IndexSpan columns) const {
  double pass = 0;
  for (const Index j : columns) pass += cost(j);
  return cost::sparse_step(pass, std::ssize(columns));
}

}  // namespace riata
