#include "solve/quadratic/columns.hpp"

#include <array>

#include "base/run.hpp"
#include "design/sparse_design.hpp"
#include "linalg/operand.hpp"
#include "linalg/product.hpp"
#include "rows/memory_rows.hpp"

namespace riata {
namespace {

constexpr double blocked_speedup = 5;  // Of a product of matrices over one with a vector, for each multiply-add.

double cholesky_cost(double size) { return size * size * size / 6 / blocked_speedup; }

Operand picked(const Matrix& values, IndexSpan columns) {
  Operand operand = Operand::of(values);
  operand.cols.size = std::ssize(columns);
  operand.cols.pick = columns.data();
  return operand;
}

}  // namespace

DenseColumns::DenseColumns(MemoryRows& rows, IndexSpan terms, const Matrix* gathered)
    : values_(gathered != nullptr ? *gathered : own_) {
  if (gathered != nullptr) return;
  own_.resize(rows.sample().size, std::ssize(terms));
  rows.design().read_columns(rows.sample(), rows.statistics().centre, terms, own_);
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

Matrix DenseColumns::cross(IndexSpan left, IndexSpan right) const {
  constexpr Index few = 3;  // For so few, tiles are not worth loading.
  if (std::ssize(right) > few) return inner_product(picked(values_, left), picked(values_, right));
  Matrix result(left.size(), right.size());
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index k = 0; k < result.cols(); ++k) result(i, k) = dot(left[i], &values_(0, right[k]));
  }
  return result;
}

Quadratic::Costs DenseColumns::costs(IndexSpan columns) const {
  const auto n = static_cast<double>(values_.rows());
  const auto k = static_cast<double>(columns.size());
  // Far more terms than rows come with a strong ridge term, and then iteration is quick.
  return {2 * n * k, n * k * k / 2 / blocked_speedup + cholesky_cost(k), k <= 2 * n + 200};
}

SparseColumns::SparseColumns(MemoryRows& rows, IndexSpan terms)
    : rows_(rows.sample().size), weight_(rows.statistics().weight), lines_(terms.size()), offsets_(terms.size()) {
  const CentredColumns x(*rows.design().sparse(), rows.sample(), rows.statistics().centre);
  CentredColumns::Scratch scratch;
  Indices copied;
  for (Index k = 0; k < std::ssize(terms); ++k) {
    const auto [line, offset] = x.column(terms[k], scratch);
    lines_[k] = line;
    offsets_[k] = offset;
    if (!scratch.holds(line)) continue;
    own_.append(line);
    copied.push_back(k);
  }
  for (Index c = 0; c < own_.size(); ++c) lines_[copied[c]] = own_[c];
}

double SparseColumns::add(IndexSpan columns, const double* factors, double* r) const {
  double offset = 0;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    if (k + 1 < std::ssize(columns)) fetch(columns[k + 1]);
    lines_[columns[k]].add_to(factors[k], r);
    offset += factors[k] * offsets_[columns[k]];
  }
  return offset;
}

Matrix SparseColumns::cross(IndexSpan left, IndexSpan right) const {
  constexpr Index width = simd::row_width_unit;
  Matrix result(left.size(), right.size());
  const Tile table(1, rows_ * width);
  const auto write = [&](Index first, Index count, double factor) {
    for (Index k = 0; k < count; ++k) {
      const SparseLine& line = lines_[right[first + k]];
      for (Index e = 0; e < line.size; ++e) table.data()[line.indices[e] * width + k] = factor * line.values[e];
    }
  };
  std::array<double, width> products{};
  for (Index first = 0; first < result.cols(); first += width) {
    checkpoint();
    const Index count = std::min(width, result.cols() - first);
    write(first, count, 1);
    for (Index i = 0; i < result.rows(); ++i) {
      const SparseLine& line = lines_[left[i]];
      simd::combine_rows(line.indices, line.values, line.size, table.data(), width, products.data());
      for (Index k = 0; k < count; ++k) result(i, first + k) = products[k] - sum(left[i]) * offsets_[right[first + k]];
    }
    write(first, count, 0);
  }
  return result;
}

Quadratic::Costs SparseColumns::costs(IndexSpan columns) const {
  double pass = 0;
  for (const Index j : columns) pass += cost(j);
  const auto k = static_cast<double>(columns.size());
  const double factor = k * pass / 2 / (simd::row_width_unit / 2.0) + cholesky_cost(k);
  return {2 * pass, factor, factor <= Quadratic::Costs::affordable};
}

}  // namespace riata
