#include "infer/row_map.hpp"

#include <algorithm>
#include <utility>

#include "base/run.hpp"
#include "design/sparse_design.hpp"
#include "simd/products.hpp"
#include "simd/vectors.hpp"

namespace riata {
namespace {

constexpr Index panel_height = 24;  // A multiple of every kernel's block.
constexpr Index tile_rows = 64;     // Their cells stay in cache while the panels pass.

}  // namespace

RowMap::RowMap(const Design& design, const Sample& sample, Vector centre, Indices terms, const Matrix& b)
    : design_(design),
      sample_(sample),
      centre_(std::move(centre)),
      terms_(std::move(terms)),
      origin_(Vector::Zero(b.cols())) {
  if (b.rows() > std::ssize(terms_)) origin_ = b.bottomRows<1>().transpose();
  if (design.is_sparse()) {
    prepare_sparse(b);
  } else {
    prepare_dense(b);
  }
}

void RowMap::prepare_dense(const Matrix& b) {
  const Index count = std::ssize(terms_);
  whole_rows_ = 2 * count > design_.cols();
  table_.setZero(width(), whole_rows_ ? design_.cols() : count);
  for (Index k = 0; k < count; ++k) table_.col(whole_rows_ ? terms_[k] : k) = b.row(k);
  // B is often triangular, which saves up to half of the work, and no cell moves the intercept's coordinate.
  Index height = width();
  while (height > 0 && table_.row(height - 1).isZero(0)) --height;
  table_.conservativeResize(height, Eigen::NoChange);
  for (Index top = 0; top < height; top += panel_height) {
    const auto panel = table_.middleRows(top, std::min(panel_height, height - top));
    Index depth = panel.cols();
    while (depth > 0 && panel.col(depth - 1).isZero(0)) --depth;
    depths_.push_back(depth);
  }
}

void RowMap::add_dense(const Indices& rows, Matrix& z) const {
  Matrix cells = whole_rows_ ? Matrix(table_.cols(), tile_rows) : Matrix(tile_rows, table_.cols());
  const Index along_row = whole_rows_ ? 1 : tile_rows;
  const Index across_rows = whole_rows_ ? table_.cols() : 1;
  for (Index first = 0; first < z.cols() && cells.size() > 0; first += tile_rows) {
    const Index count = std::min(tile_rows, z.cols() - first);
    const IndexSpan some = std::span(rows).subspan(first, count);
    if (whole_rows_) {
      design_.read_rows(some, centre_, cells.leftCols(count));
    } else {
      design_.read_columns({count, {some.begin(), some.end()}, {}}, centre_, terms_, cells.topRows(count));
    }
    for (Index top = 0; top < table_.rows(); top += panel_height) {
      const simd::Sum sum{&z(top, first), width(), std::min(panel_height, table_.rows() - top), count,
                          depths_[top / panel_height]};
      simd::add_outer_products({&table_(top, 0), table_.rows()}, cells.data(), along_row, across_rows, sum);
    }
  }
}

void RowMap::prepare_sparse(const Matrix& b) {
  const auto count = static_cast<std::int32_t>(terms_.size());
  table_.setZero((width() / simd::row_width_unit + 1) * simd::row_width_unit, count);
  table_.topRows(width()) = b.topRows(count).transpose();
  slots_.assign(design_.cols(), -1);
  SparseLines scratch;
  for (std::int32_t k = 0; k < count; ++k) {
    slots_[terms_[k]] = k;
    // A nearly full column may have a mean that dwarfs its spread, and centring it afterwards would cancel.
    if (2 * design_.sparse()->by_columns().line(terms_[k], scratch).size > sample_.size) {
      shifted_.push_back(k);
    } else {
      origin_ -= centre_[terms_[k]] * table_.col(k).head(width());
    }
  }
}

void RowMap::add_sparse(const Indices& rows, Matrix& z) const {
  Indices place(terms_.size(), -1);
  std::vector<double> centred_zeros;
  for (const std::int32_t k : shifted_) {
    place[k] = std::ssize(centred_zeros);
    centred_zeros.push_back(-centre_[terms_[k]]);
  }
  std::vector<std::int32_t> indices = shifted_;
  std::vector<double> values;
  Vector image(table_.rows());
  SparseLines scratch;
  for (Index i = 0; i < z.cols(); ++i) {
    values = centred_zeros;
    indices.resize(values.size());
    const SparseLine line = design_.sparse()->by_rows().line(rows[i], scratch);
    for (Index entry = 0; entry < line.size; ++entry) {
      const std::int32_t k = slots_[line.indices[entry]];
      if (k < 0) continue;
      if (place[k] >= 0) {
        values[place[k]] += line.values[entry];
      } else {
        indices.push_back(k);
        values.push_back(line.values[entry]);
      }
    }
    simd::combine_rows(indices.data(), values.data(), std::ssize(values), table_.data(), table_.rows(), image.data());
    z.col(i) += image.head(width());
  }
}

Matrix RowMap::at(IndexSpan positions) const {
  Indices rows(positions.size());
  Matrix z(width(), std::ssize(positions));
  for (Index i = 0; i < z.cols(); ++i) {
    rows[i] = sample_.row(positions[i]);
    z.col(i) = origin_;
  }
  if (design_.is_sparse()) {
    add_sparse(rows, z);
  } else {
    add_dense(rows, z);
  }
  for (Index i = 0; i < z.cols() && sample_.weights.size() > 0; ++i)
    z.col(i) *= std::sqrt(sample_.weights[positions[i]]);
  return z;
}

Index RowMap::tasks() const {
  const double work = static_cast<double>(sample_.size) * static_cast<double>(table_.size());
  return std::min(task_count(work), 1 + sample_.size / block_rows);
}

void RowMap::for_each_block(const Visitor& visit) const {
  for_each_row_block(sample_.size, tasks(),
                     [&](Index task, Index first, Index last) { visit(task, first, at(index_range(first, last))); });
}

void for_each_row_block(Index rows, Index tasks, const std::function<void(Index, Index, Index)>& body) {
  const Stage stage("checking rows", static_cast<double>(rows));
  parallel_ranges(rows, tasks, [&](Index task, Index begin, Index end) {
    for (Index first = begin; first < end; first += RowMap::block_rows) {
      const Index last = std::min(first + RowMap::block_rows, end);
      body(task, first, last);
      stage.advance(static_cast<double>(last - first));
    }
  });
}

}  // namespace riata
