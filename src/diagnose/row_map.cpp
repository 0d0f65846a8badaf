#include "diagnose/row_map.hpp"

#include <algorithm>
#include <utility>

#include "base/run.hpp"
#include "data/sparse_design.hpp"
#include "simd/vectors.hpp"

namespace riata {

RowMap::RowMap(const Design& design, const Sample& sample, Vector centre, Indices terms, Matrix b, Vector offset)
    : design_(design),
      sample_(sample),
      centre_(std::move(centre)),
      terms_(std::move(terms)),
      b_(std::move(b)),
      offset_(std::move(offset)) {
  if (design.is_sparse()) lay_out_table();
}

void RowMap::lay_out_table() {
  const Index count = std::ssize(terms_);
  const Index padded = (width() / simd::row_width_unit + 1) * simd::row_width_unit;
  table_.setZero(padded, count + 1);
  table_.topLeftCorner(width(), count) = b_.transpose();
  slots_.assign(design_.cols(), -1);
  SparseLines scratch;
  for (Index k = 0; k < count; ++k) {
    slots_[terms_[k]] = static_cast<std::int32_t>(k);
    // A nearly full column may have a mean that dwarfs its spread, and centring it afterwards would cancel.
    if (2 * design_.sparse()->by_columns().line(terms_[k], scratch).size > sample_.size) {
      shifted_.push_back(k);
    } else {
      table_.col(count) -= centre_[terms_[k]] * table_.col(k);
    }
  }
}

Matrix RowMap::multiply_sparse(const Sample& block) const {
  const Compressed& rows = design_.sparse()->by_rows();
  Indices place(terms_.size(), -1);
  std::vector<std::int32_t> indices;
  std::vector<double> zeros_centred;
  for (const Index k : shifted_) {
    place[k] = std::ssize(indices);
    indices.push_back(static_cast<std::int32_t>(k));
    zeros_centred.push_back(-centre_[terms_[k]]);
  }
  indices.push_back(static_cast<std::int32_t>(terms_.size()));
  zeros_centred.push_back(1);

  Matrix products(table_.rows(), block.size);
  std::vector<double> values;
  SparseLines scratch;
  for (Index i = 0; i < block.size; ++i) {
    values = zeros_centred;
    indices.resize(values.size());
    const SparseLine line = rows.line(block.row(i), scratch);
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
    simd::combine_rows(indices.data(), values.data(), std::ssize(values), table_.data(), table_.rows(),
                       products.col(i).data());
  }
  return block.roots().asDiagonal() * products.topRows(width()).transpose();
}

Matrix RowMap::at(IndexSpan positions) const {
  Sample block{.size = std::ssize(positions)};
  block.rows.reserve(positions.size());
  for (const Index position : positions) block.rows.push_back(sample_.row(position));
  if (sample_.weights.size() > 0) block.weights = sample_.weights(positions);
  Matrix z = design_.is_sparse() ? multiply_sparse(block) : design_.multiply(block, centre_, terms_, b_);
  const Vector roots = block.roots();
  for (Index j = 0; j < width(); ++j) {
    if (offset_[j] != 0) z.col(j) += offset_[j] * roots;
  }
  return z;
}

Index RowMap::tasks() const {
  const double work = static_cast<double>(sample_.size) * static_cast<double>(b_.size());
  return std::min(task_count(work), 1 + sample_.size / block_rows);
}

void RowMap::for_each_block(const Visitor& visit) const {
  const Stage stage("checking rows", static_cast<double>(sample_.size));
  parallel_ranges(sample_.size, tasks(), [&](Index task, Index begin, Index end) {
    for (Index first = begin; first < end; first += block_rows) {
      const Index last = std::min(first + block_rows, end);
      visit(task, first, at(index_range(first, last)));
      stage.advance(static_cast<double>(last - first));
    }
  });
}

}  // namespace riata
