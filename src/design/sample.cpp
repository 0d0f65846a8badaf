#include "design/sample.hpp"

#include <algorithm>
#include <functional>

#include "base/run.hpp"
#include "linalg/operand.hpp"

namespace riata {

Sample Sample::of(Index design_rows, const Vector& weights, const Indices* rows) {
  const bool weighted = weights.size() > 0;
  if (rows == nullptr && (!weighted || weights.minCoeff() > 0)) return {design_rows, {}, weights};
  Indices sorted = rows != nullptr ? *rows : index_range(0, design_rows);
  if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);
  if (!weighted && std::ranges::adjacent_find(sorted) == sorted.end())
    return std::ssize(sorted) == design_rows ? Sample{design_rows} : Sample{std::ssize(sorted), std::move(sorted), {}};

  Sample sample;
  std::vector<double> kept;
  for (const Index row : sorted) {
    const double weight = weighted ? weights[row] : 1;
    if (weight == 0) continue;
    if (!sample.rows.empty() && sample.rows.back() == row) {
      kept.back() += weight;
    } else {
      sample.rows.push_back(row);
      kept.push_back(weight);
    }
  }
  sample.size = std::ssize(kept);
  sample.weights = as_vector(kept);
  return sample;
}

Vector Sample::roots() const { return weights.size() == 0 ? Vector(Vector::Ones(size)) : Vector(weights.cwiseSqrt()); }

Sample Sample::slice(Index begin, Index end) const {
  return {end - begin, rows.empty() ? index_range(begin, end) : Indices(rows.begin() + begin, rows.begin() + end),
          weights.size() == 0 ? Vector() : Vector(weights.segment(begin, end - begin))};
}

Index Sample::heaviest(Index begin, Index end) const {
  if (weights.size() == 0) return begin;
  return std::max_element(weights.data() + begin, weights.data() + end) - weights.data();
}

void Sample::write_shifted(const ConstMatrixRef& y, const ConstVectorRef& shift, MatrixRef out) const {
  const Vector root = weights.cwiseSqrt();
  Operand source = Operand::of(y);
  source.rows = {.size = size, .stride = 1, .pick = rows.empty() ? nullptr : rows.data()};
  if (root.size() > 0) source.rows.scale = root.data();
  source.cols.shift = shift.data();
  load_whole(source, out);
}

Matrix Sample::shifted(const ConstMatrixRef& y, const ConstVectorRef& shift) const {
  Matrix result(size, y.cols());
  write_shifted(y, shift, result);
  return result;
}

Matrix Sample::shifted_with_ones(const ConstMatrixRef& y, const ConstVectorRef& shift) const {
  Matrix result(size, y.cols() + 1);
  write_shifted(y, shift, result.leftCols(y.cols()));
  result.col(y.cols()) = roots();
  return result;
}

Matrix Sample::spread(Index design_rows, const Matrix& r) const {
  const Vector root = roots();
  Matrix result = Matrix::Zero(design_rows, r.cols());
  for (Index k = 0; k < r.cols(); ++k) {
    for (Index i = 0; i < size; ++i) result(row(i), k) = root[i] * r(i, k);
  }
  return result;
}

Marginals Sample::marginals_of_targets(Index columns, const Matrix& y) const {
  const Index targets = y.cols();
  Marginals result{size, total_weight(), Vector(columns + targets), Vector(columns + targets),
                   Matrix(columns, targets)};
  const Vector anchor = y.row(row(heaviest(0, size)));
  const Vector root = roots();
  const Index tasks = std::min(targets, task_count(static_cast<double>(size * targets)));
  parallel_ranges(targets, tasks, [&](Index, Index begin, Index end) {
    Vector centred(size);
    for (Index t = begin; t < end; ++t) {
      write_shifted(y.col(t), anchor.segment(t, 1), centred);
      const double step = centred.dot(root) / result.weight;
      result.mean[columns + t] = anchor[t] + step;
      result.squares[columns + t] = (centred - step * root).squaredNorm();
    }
  });
  return result;
}

}  // namespace riata
