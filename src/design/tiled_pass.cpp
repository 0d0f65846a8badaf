#include "design/tiled_pass.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "design/sparse_design.hpp"
#include "linalg/operand.hpp"
#include "linalg/product.hpp"
#include "simd/vectors.hpp"

namespace riata {
namespace {

constexpr Index tile_cells = 24'000;  // With its products, a tile stays in the second-level cache.
constexpr Index least_height = 48;    // A lower one spends more on its sums than on its rows.
constexpr Index most_height = 256;

using TileView = Eigen::Map<Matrix, 0, Eigen::OuterStride<>>;

/// One task's part of a pass over dense X. B has a row for every column.
Matrix dense_part(const Design& design, const Sample& sample, const Vector& centre, const Matrix& b, Range share,
                  const std::function<void(Index, MatrixRef)>& f) {
  const Index p = b.rows();
  const Index height = std::min(most_height, tile_cells / p / least_height * least_height);
  const bool by_rows = design.layout() == Layout::by_rows;
  const Tile tile = by_rows ? Tile(height, p) : Tile(p, height);
  const Tile products(b.cols(), height);
  const Indices all = index_range(0, p);
  Matrix sums = Matrix::Zero(p, b.cols());
  Sample part;
  for (Index first = share.begin; first < share.begin + share.size; first += height) {
    checkpoint();
    part.size = std::min(height, share.begin + share.size - first);
    part.rows.resize(part.size);
    for (Index i = 0; i < part.size; ++i) part.rows[i] = sample.row(first + i);
    TileView eta(products.data(), part.size, b.cols(), products.stride());
    std::fill_n(products.data(), products.stride() * b.cols(), 0.0);
    const simd::Sum forward{products.data(), products.stride(), part.size, b.cols(), p};
    const simd::Sum backward{sums.data(), p, p, b.cols(), part.size};
    if (by_rows) {
      design.read_rows(part.rows, centre, TileView(tile.data(), p, part.size, tile.stride()));
      simd::add_inner_products(tile.block(), {b.data(), p}, forward);
      f(first, eta);
      simd::add_outer_products(tile.block(), products.data(), 1, products.stride(), backward);
    } else {
      design.read_columns(part, centre, all, TileView(tile.data(), part.size, p, tile.stride()));
      simd::add_outer_products(tile.block(), b.data(), 1, p, forward);
      f(first, eta);
      simd::add_inner_products(tile.block(), products.block(), backward);
    }
  }
  return sums;
}

/// The same of sparse X. A term's coefficients lie together, and so do its sums, so an entry costs one visit to each.
Matrix sparse_part(const Compressed& rows, const Sample& sample, const Vector& centre, const Matrix& b, Range share,
                   const std::function<void(Index, MatrixRef)>& f) {
  const Index count = b.cols();
  const Index width = (count + simd::row_width_unit - 1) / simd::row_width_unit * simd::row_width_unit;
  Matrix table = Matrix::Zero(width, b.rows());
  table.topRows(count) = b.transpose();
  const Vector centre_parts = inner_product(b, centre);
  Matrix sums = Matrix::Zero(width, b.rows());
  Vector totals = Vector::Zero(count);
  Matrix by_row = Matrix::Zero(width, most_height);
  Matrix eta(most_height, count);
  SparseLines scratch;
  for (Index first = share.begin; first < share.begin + share.size; first += most_height) {
    checkpoint();
    const Index height = std::min(most_height, share.begin + share.size - first);
    for (Index i = 0; i < height; ++i) {
      const SparseLine row = rows.line(sample.row(first + i), scratch);
      simd::combine_rows(row.indices, row.values, row.size, table.data(), width, &by_row(0, i));
    }
    for (Index c = 0; c < count; ++c) {
      for (Index i = 0; i < height; ++i) eta(i, c) = by_row(c, i) - centre_parts[c];
    }
    f(first, eta.topRows(height));
    for (Index c = 0; c < count; ++c) {
      totals[c] += eta.col(c).head(height).sum();
      for (Index i = 0; i < height; ++i) by_row(c, i) = eta(i, c);
    }
    for (Index i = 0; i < height; ++i) {
      const SparseLine row = rows.line(sample.row(first + i), scratch);
      simd::spread_to_rows(row.indices, row.values, row.size, &by_row(0, i), width, sums.data());
    }
  }
  Matrix result = sums.topRows(count).transpose();
  for (Index c = 0; c < count; ++c) result.col(c) -= totals[c] * centre;
  return result;
}

}  // namespace

Index pass_tasks(const Design& design, const Sample& sample, Index products) {
  constexpr double transform_cost = 20;  // Of an exponential, in multiply-adds.
  const double per_row = static_cast<double>(design.stored()) / static_cast<double>(design.rows()) + transform_cost;
  return std::min(sample.size, task_count(per_row * static_cast<double>(sample.size * products)));
}

Matrix correlate_transformed(const Design& design, const Sample& sample, const Vector& centre, bool large_offsets,
                             IndexSpan columns, const Matrix& b, const RowTransform& f) {
  const Index p = design.cols();
  const Index tasks = pass_tasks(design, sample, b.cols());
  constexpr Index rows_per_sparse_term = 20;  // With fewer, making X's other order costs more than it saves.
  const bool tiled = design.is_sparse()
                         ? !large_offsets && p * b.cols() <= 2 * tile_cells && p * rows_per_sparse_term <= sample.size
                         : p * least_height <= tile_cells;
  if (!tiled || p == 0) {
    Matrix product = design.multiply(sample, centre, columns, b);
    parallel_ranges(sample.size, tasks, [&](Index task, Index begin, Index end) {
      f(task, begin, product.middleRows(begin, end - begin));
    });
    return correlate_centred(design, sample, centre, large_offsets, product);
  }
  Matrix every = Matrix::Zero(p, b.cols());
  every(columns, Eigen::all) = b;
  std::vector<Matrix> sums(tasks);
  parallel_ranges(sample.size, tasks, [&](Index task, Index begin, Index end) {
    const auto own = [&](Index first, const MatrixRef& rows) { f(task, first, rows); };
    const Range share{begin, end - begin};
    sums[task] = design.is_sparse() ? sparse_part(design.sparse()->by_rows(), sample, centre, every, share, own)
                                    : dense_part(design, sample, centre, every, share, own);
  });
  for (Index task = 1; task < tasks; ++task) sums[0] += sums[task];
  return std::move(sums[0]);
}

Matrix correlate_centred(const Design& design, const Sample& sample, const Vector& centre, bool large_offsets,
                         const Matrix& r) {
  if (design.is_sparse() || large_offsets) return design.correlate(sample, centre, r);
  Matrix result = design.correlate(sample, Vector::Zero(centre.size()), r);
  const Vector sums = inner_product(r, sample.roots());
  for (Index k = 0; k < result.cols(); ++k) result.col(k) -= sums[k] * centre;
  return result;
}

}  // namespace riata
