#include <algorithm>
#include <cmath>

#include "base/run.hpp"
#include "design/sparse_design.hpp"
#include "linalg/operand.hpp"
#include "simd/vectors.hpp"

namespace riata {
namespace {

constexpr Index tile_height = 128;
/// A column with more than this share of the weight on its non-zeros is shifted and summed as a dense one. That is
/// faster, and the rest are too sparse for their means to cancel.
constexpr double heavy_share = 0.25;

/// Sums the moments of some rows: the heavy columns, y and 1 in dense tiles, and the light ones entry by entry.
class SparseSummer {
 public:
  SparseSummer(const Compressed& rows, const Sample& sample, Range share, const Matrix& y)
      : rows_(rows), sample_(sample), share_(share), y_(y), p_(rows.extent()) {
    choose_heavy_columns();
  }

  Moments sum() {
    const Index width = std::ssize(dense_);
    const Tile tile(tile_height, width);
    sums_ = Matrix::Zero(p_ + y_.cols() + 1, p_ + y_.cols() + 1);
    Matrix dense_sums = Matrix::Zero(width, width);
    mixed_sums_ = Matrix::Zero(width, p_);
    const Index end = share_.begin + share_.size;
    for (Index first = share_.begin; first < end; first += tile_height) {
      checkpoint();
      const Index height = std::min(tile_height, end - first);
      for (Index i = 0; i < height; ++i) add_row(first + i, tile.data() + i * tile.stride());
      simd::add_outer_products(tile.block(), tile.data(), tile.stride(), 1,
                               {dense_sums.data(), width, width, width, height, true, {}});
    }
    for (Index h = 0; h < width; ++h) {
      for (Index j = 0; j < p_; ++j) sums_(std::max(dense_[h], j), std::min(dense_[h], j)) += mixed_sums_(h, j);
      for (Index g = h; g < width; ++g) sums_(dense_[g], dense_[h]) += dense_sums(g, h);
    }
    return Moments::from_shifted(share_.size, shift_, sums_);
  }

 private:
  void choose_heavy_columns() {
    Vector weight = Vector::Zero(p_);
    shift_ = Vector::Zero(p_ + y_.cols());
    double total = 0;
    for (Index i = share_.begin; i < share_.begin + share_.size; ++i) {
      const double w = sample_.weight(i);
      total += w;
      // Running means, which are exact for a constant column.
      const SparseLine row = rows_.line(sample_.row(i), scratch_);
      for (Index k = 0; k < row.size; ++k) {
        const Index j = row.indices[k];
        weight[j] += w;
        shift_[j] += (row.values[k] - shift_[j]) * (w / weight[j]);
      }
      for (Index t = 0; t < y_.cols(); ++t) shift_[p_ + t] += (y_(sample_.row(i), t) - shift_[p_ + t]) * (w / total);
    }
    slots_.assign(p_, -1);
    for (Index j = 0; j < p_; ++j) {
      if (weight[j] > heavy_share * total) {
        slots_[j] = std::ssize(dense_);
        dense_.push_back(j);
      } else {
        shift_[j] = 0;
      }
    }
    for (Index j = p_; j <= p_ + y_.cols(); ++j) dense_.push_back(j);
    blank_row_ = Vector::Ones(std::ssize(dense_));
    for (Index h = 0; h + 1 < blank_row_.size(); ++h) blank_row_[h] = -shift_[dense_[h]];
  }

  void add_row(Index i, double* tile_row) {
    const Index width = blank_row_.size();
    const double root = std::sqrt(sample_.weight(i));
    const SparseLine row = rows_.line(sample_.row(i), scratch_);
    Eigen::Map<Vector> dense(tile_row, width);
    dense = blank_row_;
    dense.segment(width - 1 - y_.cols(), y_.cols()) += y_.row(sample_.row(i));
    light_.clear();
    for (Index k = 0; k < row.size; ++k) {
      if (const Index slot = slots_[row.indices[k]]; slot >= 0) {
        dense[slot] += row.values[k];
      } else {
        light_.push(row.indices[k], root * row.values[k]);
      }
    }
    dense *= root;
    light_.end_line();
    const SparseLine light = light_[0];
    for (Index k = 0; k < light.size; ++k) {
      const Index j = light.indices[k];
      simd::add_scaled(light.values[k], tile_row, mixed_sums_.col(j).data(), width);
      SparseLine{light.indices + k, light.values + k, light.size - k}.add_to(light.values[k], sums_.col(j).data());
    }
  }

  const Compressed& rows_;
  const Sample& sample_;
  Range share_;
  const Matrix& y_;
  Index p_;
  Vector shift_;
  Indices dense_;  ///< The columns of [X y 1] that a tile holds.
  Indices slots_;  ///< Each column's place in a tile, or −1.
  Vector blank_row_;
  Matrix sums_;
  Matrix mixed_sums_;
  SparseLines scratch_;
  SparseLines light_;
};

}  // namespace

std::vector<Moments> SparseDesign::moments(std::span<const Sample> samples, const Matrix& y) const {
  const Compressed& x = by_rows();
  const auto per_row = static_cast<double>(stored()) / static_cast<double>(std::max<Index>(rows(), 1)) + 4;
  const auto width = static_cast<double>(cols() + y.cols());
  std::vector<Moments> result(samples.size());
  parallel_for(std::ssize(samples), [&](Index s) {
    const Sample& sample = samples[s];
    // Each share has sums of its own, so it must be worth their size.
    const double work = static_cast<double>(sample.size) * per_row * per_row;
    const Index worthwhile = 1 + static_cast<Index>(work / (16 * width * width));
    const Index tasks = std::min({task_count(work), worthwhile, 1 + thread_count() / std::ssize(samples), sample.size});
    std::vector<Moments> shares(tasks);
    parallel_ranges(sample.size, tasks, [&](Index task, Index begin, Index end) {
      shares[task] = SparseSummer(x, sample, {begin, end - begin}, y).sum();
    });
    result[s] = tasks > 0 ? std::move(shares[0]) : Moments(cols() + y.cols());
    for (Index task = 1; task < tasks; ++task) result[s] += shares[task];
  });
  return result;
}

}  // namespace riata
