#include "design/tiled_pass.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "design/dense_design.hpp"
#include "design/sparse_design.hpp"
#include "linalg/operand.hpp"
#include "linalg/product.hpp"
#include "simd/vectors.hpp"

namespace riata {
namespace {

constexpr Index tile_cells = 24'000;  // With its products, a tile stays in the second-level cache.
constexpr Index least_height = 48;    // A lower one spends more on its sums than on its rows.
constexpr Index most_height = 256;

using PartTransform = std::function<void(Index first, MatrixRef rows)>;
using TileView = Eigen::Map<Matrix, 0, Eigen::OuterStride<>>;

/// One task's part of a pass over dense X̃. B has a row for every column.
Matrix dense_part(const Operand& x, const Matrix& b, Range share, const PartTransform& f) {
  const Index p = b.rows();
  const Index height = std::min(most_height, tile_cells / p / least_height * least_height);
  const Tile tile = x.by_columns ? Tile(p, height) : Tile(height, p);
  const Tile products(b.cols(), height);
  const auto rows_from = [&](Index first) {
    return Range{first, std::clamp<Index>(share.begin + share.size - first, 0, height)};
  };
  Matrix sums = Matrix::Zero(p, b.cols());
  for (Range rows = rows_from(share.begin); rows.size > 0; rows = rows_from(rows.begin + height)) {
    checkpoint();
    // Long columns that lie far apart would crowd each other out of the cache.
    simd::Block block =
        !x.by_columns || x.rows.size <= most_height * least_height ? x.in_place(rows, {0, p}) : simd::Block();
    if (block.data == nullptr) {
      x.load(rows, {0, p}, tile.data(), tile.stride());
      block = tile.block();
    }
    std::fill_n(products.data(), products.stride() * b.cols(), 0.0);
    const Range next = rows_from(rows.begin + height);
    const simd::Sum forward{products.data(), products.stride(), rows.size, b.cols(), p};
    const simd::Sum backward{
        sums.data(), p, p, b.cols(), rows.size, false, next.size > 0 ? x.locate(next, {0, p}) : simd::Upcoming()};
    TileView eta(products.data(), rows.size, b.cols(), products.stride());
    if (x.by_columns) {
      simd::add_outer_products(block, b.data(), 1, p, forward);
      f(rows.begin, eta);
      simd::add_inner_products(block, products.block(), backward);
    } else {
      simd::add_inner_products(block, {b.data(), p}, forward);
      f(rows.begin, eta);
      simd::add_outer_products(block, products.data(), 1, products.stride(), backward);
    }
  }
  return sums;
}

/// The same of sparse X. A term's coefficients lie together, and so do its sums, so an entry costs one visit to each.
Matrix sparse_part(const Compressed& rows, const Sample& sample, const Matrix& b, Range share, const PartTransform& f) {
  const Index count = b.cols();
  const Index width = (count + simd::row_width_unit - 1) / simd::row_width_unit * simd::row_width_unit;
  Matrix table = Matrix::Zero(width, b.rows());
  table.topRows(count) = b.transpose();
  Matrix sums = Matrix::Zero(width, b.rows());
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
      for (Index i = 0; i < height; ++i) eta(i, c) = by_row(c, i);
    }
    f(first, eta.topRows(height));
    for (Index c = 0; c < count; ++c) {
      for (Index i = 0; i < height; ++i) by_row(c, i) = eta(i, c);
    }
    for (Index i = 0; i < height; ++i) {
      const SparseLine row = rows.line(sample.row(first + i), scratch);
      simd::spread_to_rows(row.indices, row.values, row.size, &by_row(0, i), width, sums.data());
    }
  }
  return sums.topRows(count).transpose();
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
  // Where they can, the centres come off the sums, so that X is read as it lies.
  const Vector from_cells = large_offsets ? centre : Vector::Zero(p);
  const Vector from_sums = centre - from_cells;
  const Vector centre_parts = inner_product(every, from_sums);
  std::vector<Matrix> sums(tasks);
  parallel_ranges(sample.size, tasks, [&](Index task, Index begin, Index end) {
    Vector totals = Vector::Zero(b.cols());
    const auto own = [&](Index first, MatrixRef rows) {
      rows.rowwise() -= centre_parts.transpose();
      f(task, first, rows);
      totals += rows.colwise().sum();
    };
    const Range share{begin, end - begin};
    sums[task] = design.is_sparse() ? sparse_part(design.sparse()->by_rows(), sample, every, share, own)
                                    : dense_part(design.dense()->operand(sample, from_cells), every, share, own);
    for (Index c = 0; c < b.cols(); ++c) sums[task].col(c) -= totals[c] * from_sums;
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
