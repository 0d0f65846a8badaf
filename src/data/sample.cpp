#include "data/sample.hpp"

#include <algorithm>
#include <functional>

#include "linalg/product.hpp"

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

Matrix Sample::shifted(const ConstMatrixRef& y, const ConstVectorRef& shift) const {
  Matrix result(size, y.cols());
  for (Index t = 0; t < y.cols(); ++t) {
    for (Index i = 0; i < size; ++i) result(i, t) = y(row(i), t) - shift[t];
    if (weights.size() > 0) result.col(t).array() *= weights.array().sqrt();
  }
  return result;
}

Matrix Sample::shifted_with_ones(const ConstMatrixRef& y, const ConstVectorRef& shift) const {
  Matrix result = shifted(y, shift);
  result.conservativeResize(size, y.cols() + 1);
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
                   Matrix(columns + targets, targets)};
  const Vector anchor = y.row(row(heaviest(0, size)));
  const Vector root = roots();
  Matrix centred = shifted(y, anchor);
  for (Index t = 0; t < targets; ++t) {
    const double step = centred.col(t).dot(root) / result.weight;
    centred.col(t) -= step * root;
    result.mean[columns + t] = anchor[t] + step;
  }
  result.products.bottomRows(targets) = gram(Operand::of(centred));
  result.squares.tail(targets) = result.products.bottomRows(targets).diagonal();
  return result;
}

}  // namespace riata
