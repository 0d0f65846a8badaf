#include "design/row_readers.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "design/dense_design.hpp"
#include "design/row_marginals.hpp"
#include "design/sparse_design.hpp"
#include "simd/vectors.hpp"

namespace riata {
namespace {

/// Any dense storage, through a tile that lies by columns.
class TileReader : public RowReader {
 public:
  TileReader(const Operand& x, const Vector& centre) : x_(x) { x_.cols.shift = centre.data(); }

  double add(const Chunk& chunk) override {
    const simd::Block tile = load(chunk, nullptr);
    const Index p = x_.cols.size;
    const Index m = chunk.count;
    std::array<double, Chunk::capacity> r;
    for (Index i = 0; i < m; ++i) r[i] = -chunk.targets[i];
    simd::add_outer_products(tile, beta_, 1, p, {.data = r.data(), .stride = m, .m = m, .n = 1, .depth = p});
    double squares = 0;
    for (Index i = 0; i < m; ++i) {
      squares += chunk.weights[i] * r[i] * r[i];
      r[i] *= chunk.weights[i];
    }
    simd::add_inner_products(tile, {r.data(), m}, {.data = gradient_.data(), .stride = p, .m = p, .n = 1, .depth = m});
    return squares;
  }

  void multiply(const Chunk& chunk, MatrixRef products) override {
    const Index p = x_.cols.size;
    simd::add_outer_products(load(chunk, nullptr), beta_, 1, p, sum_into(products, p));
  }

  void add_rows(const Chunk& chunk, const ConstMatrixRef& factors) override {
    simd::add_inner_products(tile_->block(), {factors.data(), factors.outerStride()}, gradient_sum(chunk, factors));
  }

  void begin_norms(const Vector& scale) override { roots_ = scale.cwiseSqrt(); }

  void norms(const Chunk& chunk, double* out) override {
    const simd::Block tile = load(chunk, roots_.data());
    std::fill_n(out, chunk.count, 0.0);
    for (Index j = 0; j < x_.cols.size; ++j) simd::add_squares(tile.data + j * tile.stride, out, chunk.count);
  }

  [[nodiscard]] Index height() const override {
    constexpr Index cells_in_cache = 32'768;
    constexpr Index cache_line = 8;
    return std::clamp(cells_in_cache / (x_.cols.size + 1) / cache_line * cache_line, cache_line, Chunk::capacity);
  }

 protected:
  static simd::Sum sum_into(MatrixRef& out, Index depth) {
    return {.data = out.data(), .stride = out.outerStride(), .m = out.rows(), .n = out.cols(), .depth = depth};
  }

  simd::Sum gradient_sum(const Chunk& chunk, const ConstMatrixRef& factors) {
    const Index p = x_.cols.size;
    return {.data = gradient_.data(), .stride = p, .m = p, .n = factors.cols(), .depth = chunk.count};
  }

  Operand x_;
  Vector roots_;

 private:
  simd::Block load(const Chunk& chunk, const double* scale) {
    if (!tile_) tile_.emplace(x_.cols.size, height());
    Operand x = x_;
    x.by_columns = true;
    x.cols.scale = scale;
    const auto rows = std::span(chunk.rows).first(chunk.count);
    const bool together = std::ranges::adjacent_find(rows, [](Index a, Index b) { return b != a + 1; }) == rows.end();
    if (!together) x.rows.pick = rows.data();
    x.load({together ? rows[0] : 0, chunk.count}, {0, x.cols.size}, tile_->data(), tile_->stride());
    return tile_->block();
  }

  std::optional<Tile> tile_;
};

/// Dense rows whose cells lie together and need no filling, in place.
class LineReader final : public TileReader {
 public:
  using TileReader::TileReader;

  double add(const Chunk& chunk) override {
    const simd::DenseRows rows{.values = x_.values,
                               .stride = x_.rows.stride,
                               .picks = chunk.rows.data(),
                               .count = chunk.count,
                               .length = x_.cols.size,
                               .centre = x_.cols.shift,
                               .weights = chunk.weights.data(),
                               .targets = chunk.targets.data()};
    return simd::add_row_gradients(rows, beta_, gradient_.data());
  }

  void multiply(const Chunk& chunk, MatrixRef products) override {
    const Index p = x_.cols.size;
    load_lines(chunk, nullptr);
    simd::add_inner_products({lines_.data(), p}, {beta_, p}, sum_into(products, p));
  }

  void add_rows(const Chunk& chunk, const ConstMatrixRef& factors) override {
    simd::add_outer_products({lines_.data(), x_.cols.size}, factors.data(), 1, factors.outerStride(),
                             gradient_sum(chunk, factors));
  }

  void norms(const Chunk& chunk, double* out) override {
    const Index p = x_.cols.size;
    load_lines(chunk, roots_.data());
    for (Index i = 0; i < chunk.count; ++i) out[i] = simd::dot(lines_.col(i).data(), lines_.col(i).data(), p);
  }

 private:
  void load_lines(const Chunk& chunk, const double* scale) {
    const Index p = x_.cols.size;
    Operand x = x_;
    x.by_columns = false;
    x.rows.pick = chunk.rows.data();
    x.cols.scale = scale;
    lines_.resize(p, height());
    x.load({0, chunk.count}, {0, p}, lines_.data(), p);
  }

  Matrix lines_;
};

/// A row costs its non-zeros. The centre c comes in once for each sum: x̃·β = x·β − c·β, and Σ r·x̃ = Σ r·x − c·Σ r.
class SparseReader final : public RowReader {
 public:
  SparseReader(const Compressed& rows, const Vector& centre) : rows_(rows), centre_(centre) {}

  void begin(const ConstMatrixRef& slopes, Index outputs) override {
    RowReader::begin(slopes, outputs);
    centre_products_.resize(slopes.cols());
    for (Index k = 0; k < slopes.cols(); ++k)
      centre_products_[k] = simd::dot(centre_.data(), slopes.col(k).data(), slopes.rows());
    totals_.setZero(outputs);
  }

  double add(const Chunk& chunk) override {
    const double centre_product = centre_products_[0];
    double total = totals_[0];
    double squares = 0;
    SparseLine next = rows_.line(chunk.rows[0], scratch_[0]);
    for (Index i = 0; i < chunk.count; ++i) {
      const SparseLine row = std::exchange(next, rows_.line(chunk.rows[i + 1], scratch_[(i + 1) % 2]));
      fetch(next);
      const double residual = row.dot(beta_) - centre_product - chunk.targets[i];
      const double factor = chunk.weights[i] * residual;
      row.add_to(factor, gradient_.data());
      total += factor;
      squares += factor * residual;
    }
    totals_[0] = total;
    return squares;
  }

  void multiply(const Chunk& chunk, MatrixRef products) override {
    SparseLine next = rows_.line(chunk.rows[0], scratch_[0]);
    for (Index i = 0; i < chunk.count; ++i) {
      const SparseLine row = std::exchange(next, rows_.line(chunk.rows[i + 1], scratch_[(i + 1) % 2]));
      fetch(next);
      for (Index k = 0; k < products.cols(); ++k)
        products(i, k) += row.dot(beta_ + k * centre_.size()) - centre_products_[k];
    }
  }

  void add_rows(const Chunk& chunk, const ConstMatrixRef& factors) override {
    for (Index i = 0; i < chunk.count; ++i) {
      const SparseLine row = rows_.line(chunk.rows[i], scratch_[0]);
      for (Index k = 0; k < factors.cols(); ++k) row.add_to(factors(i, k), &gradient_[k * centre_.size()]);
    }
    totals_ += factors.colwise().sum().transpose();
  }

  Vector& finish() override {
    for (Index k = 0; k < totals_.size(); ++k)
      simd::add_scaled(-totals_[k], centre_.data(), &gradient_[k * centre_.size()], centre_.size());
    return gradient_;
  }

  void begin_norms(const Vector& scale) override {
    scale_ = scale.data();
    centre_norm_ = scale.dot(centre_.cwiseAbs2());
  }

  void norms(const Chunk& chunk, double* out) override {
    for (Index i = 0; i < chunk.count; ++i) {
      const SparseLine row = rows_.line(chunk.rows[i], scratch_[0]);
      double norm = centre_norm_;
      for (Index k = 0; k < row.size; ++k) {
        const Index j = row.indices[k];
        norm += scale_[j] * row.values[k] * (row.values[k] - 2 * centre_[j]);
      }
      out[i] = std::abs(norm);
    }
  }

 private:
  static void fetch(const SparseLine& row) {
    constexpr Index cache_line = 8;
    for (Index k = 0; k < row.size; k += cache_line) {
      __builtin_prefetch(row.values + k);
      __builtin_prefetch(row.indices + k);
    }
  }

  const Compressed& rows_;
  const Vector& centre_;
  const double* scale_ = nullptr;
  std::array<SparseLines, 2> scratch_;  ///< For a row and the next.
  Vector centre_products_;
  Vector totals_;
  double centre_norm_ = 0;
};

}  // namespace

void RowReader::begin(const ConstMatrixRef& slopes, Index outputs) {
  beta_ = slopes.data();
  gradient_.setZero(slopes.rows() * outputs);
}

std::unique_ptr<RowReader> SparseDesign::row_reader(const Vector& centre) const {
  return std::make_unique<SparseReader>(by_rows(), centre);
}

std::unique_ptr<RowReader> DenseDesign::row_reader(const Vector& centre) const {
  const Operand x = whole();
  if (has_plain_rows(x)) return std::make_unique<LineReader>(x, centre);
  return std::make_unique<TileReader>(x, centre);
}

}  // namespace riata
