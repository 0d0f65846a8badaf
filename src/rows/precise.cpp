// The further passes that a fit makes where moments alone hold too few digits.
#include <algorithm>
#include <cmath>

#include "base/run.hpp"
#include "linalg/lapack.hpp"
#include "rows/memory_rows.hpp"
#include "simd/doubled.hpp"

namespace riata {
namespace {

/// Rows in a block, so that it stays in cache but is not much shorter than wide.
Index block_height(Index columns, Index least) { return std::clamp<Index>(40'000 / columns, least, 2048); }

/// In working precision, for data so sparse that a pass over every cell would cost more than the fit.
Rows::Residual plain_residual_sums(const Design& design, const Sample& sample, const Vector& centre,
                                   const ConstVectorRef& y, double intercept, const Vector& beta) {
  const Vector level = Vector::Constant(1, intercept + centre.head(beta.size()).dot(beta));
  const Matrix r = sample.shifted(y, level) - design.multiply(sample, centre, index_range(0, beta.size()), beta);
  return {design.correlate(sample, centre, r), r.col(0).dot(sample.roots()), r.squaredNorm()};
}

/// Σ w·r·[x 1] in doubled precision, and Σ w·r².
struct DoubledSums {
  std::vector<simd::Doubled> products;
  double squares = 0;
};

void add_block(const Matrix& x, const Sample& block, const ConstVectorRef& y, const Vector& coefficients,
               DoubledSums& sums) {
  Vector high(block.size);
  Vector low = Vector::Zero(block.size);
  for (Index i = 0; i < block.size; ++i) high[i] = y[block.row(i)];
  for (Index j = 0; j < x.cols(); ++j) {
    if (coefficients[j] != 0) simd::add_scaled_doubled(-coefficients[j], &x(0, j), high.data(), low.data(), block.size);
  }
  for (Index i = 0; i < block.size; ++i) {
    const simd::Doubled r = simd::Doubled{high[i], 0} + simd::Doubled{low[i], 0};
    const simd::Doubled weighted = block.weights.size() > 0 ? r * block.weights[i] : r;
    high[i] = weighted.high;
    low[i] = weighted.low;
    sums.squares += weighted.high * r.high;
  }
  for (Index j = 0; j < x.cols(); ++j) {
    sums.products[j] = sums.products[j] + simd::dot_doubled(&x(0, j), high.data(), low.data(), block.size);
  }
}

/// Writes √w·(z − centre) to the leading columns of `out`, where z is some columns of [X y] and the terms come first.
void read_precisely(const Design& design, const Sample& sample, const Vector& centre, const Matrix& y,
                    IndexSpan columns, const Vector& zeros, DoubledMatrix& out) {
  const Index p = design.cols();
  const Index terms = std::ranges::count_if(columns, [&](Index j) { return j < p; });
  Matrix cells(sample.size, columns.size());
  if (terms > 0)
    design.read_columns({sample.size, sample.rows, {}}, zeros, columns.first(terms), cells.leftCols(terms));
  const Vector roots = sample.roots();
  for (Index k = 0; k < cells.cols(); ++k) {
    for (Index i = 0; i < sample.size; ++i) {
      const Doubled cell = Doubled(k < terms ? cells(i, k) : y(sample.row(i), columns[k] - p)) - centre[columns[k]];
      out(i, k) = sample.weights.size() > 0 ? cell * roots[i] : cell;
    }
  }
}

}  // namespace

DoubledMatrix MemoryRows::precise_columns(IndexSpan columns) {
  DoubledMatrix result(sample_.size, columns.size());
  read_precisely(design(), sample_, centres(), data_.y, columns, Vector::Zero(terms().count), result);
  count_pass(static_cast<double>(columns.size()) / static_cast<double>(terms().count));
  return result;
}

DoubledMatrix precise_product_sums(const Design& design, const Sample& sample, const Vector& centre, const Matrix& y,
                                   Index target, IndexSpan terms) {
  Indices columns(terms.begin(), terms.end());
  columns.push_back(design.cols() + target);
  const Index side = std::ssize(columns) + 1;
  const Vector zeros = Vector::Zero(design.cols());
  const Index height = block_height(side, 256);
  DoubledMatrix sums(side, side);
  for (Index first = 0; first < sample.size; first += height) {
    const Sample block = sample.slice(first, std::min(first + height, sample.size));
    DoubledMatrix cells(block.size, side);
    read_precisely(design, block, centre, y, columns, zeros, cells);
    cells.col(side - 1) = doubled(block.roots());
    add_gram(cells, sums);
  }
  return sums;
}

Matrix triangular_factor(const Design& design, const Sample& sample, const Vector& centre, const Matrix& y) {
  const Index p = design.cols();
  const Index width = p + y.cols();
  const Indices all = index_range(0, p);
  const Index height = block_height(width, 256);
  const double work = static_cast<double>(sample.size) * static_cast<double>(width * width);
  const Index tasks = std::min(task_count(work), 1 + sample.size / (4 * std::max(width, height)));
  std::vector<Matrix> factors(tasks, Matrix(0, width));
  parallel_ranges(sample.size, tasks, [&](Index task, Index begin, Index end) {
    for (Index first = begin; first < end;) {
      checkpoint();
      // The first block is square, so that the rest can be folded into a triangle.
      const Sample block =
          sample.slice(first, std::min(first + (first == begin ? std::max(width, height) : height), end));
      Matrix rows(block.size, width);
      design.read_columns(block, centre, all, rows.leftCols(p));
      rows.rightCols(y.cols()) = block.shifted(y, centre.tail(y.cols()));
      stack_triangular(factors[task], std::move(rows));
      first += block.size;
    }
  });
  for (Index task = 1; task < tasks; ++task) stack_triangular(factors[0], std::move(factors[task]));
  return std::move(factors[0]);
}

Rows::Residual precise_residual_sums(const Design& design, const Sample& sample, const Vector& centre,
                                     const ConstVectorRef& y, double intercept, const Vector& beta, Vector* rounding) {
  const Index p = design.cols();
  if (rounding != nullptr) rounding->setZero(p + 1);
  constexpr Index always_affordable = 1'000'000;
  if (design.rows() * p > 8 * design.stored() + always_affordable) {
    return plain_residual_sums(design, sample, centre, y, intercept, beta);
  }
  const Indices all = index_range(0, p);
  const Vector zeros = Vector::Zero(p);
  Vector coefficients(p + 1);
  coefficients << beta, intercept;
  const Index height = block_height(p + 1, 64);
  const Index tasks = task_count(4 * static_cast<double>(sample.size * p));
  std::vector<DoubledSums> shares(tasks, {std::vector<simd::Doubled>(p + 1)});
  parallel_ranges(sample.size, tasks, [&](Index task, Index begin, Index end) {
    Matrix x = Matrix::Ones(std::min(height, end - begin), p + 1);
    for (Index first = begin; first < end; first += height) {
      checkpoint();
      const Sample block = sample.slice(first, std::min(first + height, end));
      design.read_columns({block.size, block.rows, {}}, zeros, all, x.topLeftCorner(block.size, p));
      add_block(x, block, y, coefficients, shares[task]);
    }
  });
  DoubledSums& total = shares[0];
  for (Index task = 1; task < tasks; ++task) {
    total.squares += shares[task].squares;
    for (Index j = 0; j <= p; ++j) total.products[j] = total.products[j] + shares[task].products[j];
  }
  Rows::Residual result{Vector(p), total.products[p].high, total.squares};
  for (Index j = 0; j < p; ++j) {
    total.products[j] = total.products[j] + total.products[p] * -centre[j];
    result.correlations[j] = total.products[j].high;
  }
  if (rounding != nullptr) std::ranges::transform(total.products, rounding->begin(), &simd::Doubled::low);
  return result;
}

}  // namespace riata
