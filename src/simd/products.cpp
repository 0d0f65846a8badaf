#include "simd/products.hpp"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/products.cpp"
#include "simd/targets.hpp"
// Order matters: this includes the file again for each instruction set.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace riata::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Full = hn::ScalableTag<double>;
constexpr Index lanes = hn::MaxLanes(Full());
constexpr Index cache_line = 64;

// The accumulators and one row of operands must fit the registers: 32 with AVX-512, else 16.
constexpr int outer_vectors = 3;
constexpr int outer_columns = lanes >= 8 ? 8 : 4;
constexpr int inner_rows = 4;
constexpr int inner_columns = lanes >= 8 ? 6 : 3;

/// Addresses for a kernel's loop to fetch, one in each turn.
struct Trickle {
  std::uintptr_t address = 0;
  Index stride = 0;

  HWY_INLINE void fetch() {
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    address += stride;
  }
};

/// Spreads the fetching of upcoming memory evenly over the blocks of a product. A burst would only stall.
class Prefetcher {
 public:
  Prefetcher(const Upcoming& upcoming, Index blocks, Index turns_per_block, const double* in_cache)
      : upcoming_(upcoming),
        idle_{reinterpret_cast<std::uintptr_t>(in_cache), 0},
        turns_(std::max<Index>(turns_per_block, 1)),
        bytes_per_block_(upcoming.count * upcoming.bytes / std::max<Index>(blocks, 1) + cache_line) {}

  /// The next block's share. What one trickle cannot cover is fetched at once.
  HWY_INLINE Trickle next() {
    Trickle trickle = idle_;
    for (Index left = bytes_per_block_; left > 0 && stretch_ < upcoming_.count;) {
      const char* start = upcoming_.starts[stretch_] + offset_;
      Index bytes = std::min(left, upcoming_.bytes - offset_);
      if (trickle.stride == 0) {
        bytes = std::min(bytes, turns_ * cache_line);
        trickle = {reinterpret_cast<std::uintptr_t>(start), bytes / turns_ + (bytes % turns_ != 0 ? 1 : 0)};
      } else {
        for (Index at = 0; at < bytes; at += cache_line) __builtin_prefetch(start + at, 0, 2);
      }
      left -= bytes;
      offset_ += bytes;
      if (offset_ == upcoming_.bytes) {
        offset_ = 0;
        ++stretch_;
      }
    }
    return trickle;
  }

 private:
  Upcoming upcoming_;
  Trickle idle_;
  Index turns_;
  Index bytes_per_block_;
  Index stretch_ = 0;
  Index offset_ = 0;
};

struct OuterOperands {
  Block a;
  const double* b;
  Index b_row_stride;
  Index b_col_stride;
};

template <int Vectors, int Columns, class D>
HWY_NOINLINE void outer_block(D d, const OuterOperands& in, const Sum& c, Index i, Index j, Trickle ahead) {
  constexpr Index width = hn::MaxLanes(D());
  hn::Vec<D> sum[Columns][Vectors];
  for (auto& column : sum) {
    for (auto& vector : column) vector = hn::Zero(d);
  }
  const double* a = in.a.data + i;
  const double* b = in.b + j * in.b_col_stride;
  const Index a_step = in.a.stride;
  const Index b_step = in.b_row_stride;
  const Index b_across = in.b_col_stride;
#pragma GCC unroll 2
  for (Index k = c.depth; k > 0; --k, a += a_step, b += b_step) {
    ahead.fetch();
    hn::Vec<D> left[Vectors];
    for (int v = 0; v < Vectors; ++v) left[v] = hn::LoadU(d, a + v * width);
    for (int col = 0; col < Columns; ++col) {
      const auto right = hn::Set(d, b[col * b_across]);
      for (int v = 0; v < Vectors; ++v) sum[col][v] = hn::MulAdd(left[v], right, sum[col][v]);
    }
  }
  double* out = c.data + i + j * c.stride;
  const Index out_stride = c.stride;
#pragma GCC unroll 8
  for (int col = 0; col < Columns; ++col) {
    for (int v = 0; v < Vectors; ++v) {
      double* at = out + col * out_stride + v * width;
      hn::StoreU(hn::Add(hn::LoadU(d, at), sum[col][v]), d, at);
    }
  }
}

/// Rows [i, end) of some columns, in the widest vectors that fit.
template <int Columns, Index Width = lanes>
void outer_rows(const OuterOperands& in, const Sum& c, Index i, Index end, Index j, Trickle ahead) {
  const hn::CappedTag<double, Width> d;
  if constexpr (Width == lanes) {
    if (end - i >= 3 * Width) return outer_block<3, Columns>(d, in, c, i, j, ahead);
    if (end - i >= 2 * Width) {
      outer_block<2, Columns>(d, in, c, i, j, ahead);
      i += 2 * Width;
    }
  }
  if (end - i >= Width) {
    outer_block<1, Columns>(d, in, c, i, j, ahead);
    i += Width;
  }
  if constexpr (Width > 1) {
    if (i < end) outer_rows<Columns, Width / 2>(in, c, i, end, j, ahead);
  }
}

/// Columns [j, j_end) of the rows [i, end), in the widest blocks that fit.
template <int Columns>
void outer_strip(const OuterOperands& in, const Sum& c, Index i, Index end, Index j, Index j_end, Prefetcher& ahead) {
  for (; j + Columns <= j_end; j += Columns) {
    outer_rows<Columns>(in, c, c.lower ? std::max(i, j / lanes * lanes) : i, end, j, ahead.next());
  }
  if constexpr (Columns > 1) outer_strip<Columns / 2>(in, c, i, end, j, j_end, ahead);
}

void outer_products(Block a, const double* b, Index b_row_stride, Index b_col_stride, const Sum& c) {
  constexpr Index height = outer_vectors * lanes;
  const OuterOperands in{a, b, b_row_stride, b_col_stride};
  Prefetcher ahead(c.upcoming, (c.m + height - 1) / height * ((c.n - 1) / outer_columns + 1) / (c.lower ? 2 : 1),
                   c.depth, a.data);
  for (Index i = 0; i < c.m; i += height) {
    const Index end = std::min(i + height, c.m);
    outer_strip<outer_columns>(in, c, i, end, 0, c.lower ? std::min(end, c.n) : c.n, ahead);
  }
}

template <int Rows, int Columns>
HWY_NOINLINE void inner_block(Block a, Block b, const Sum& c, Index i, Index j, Trickle ahead) {
  const Full d;
  hn::Vec<Full> sum[Rows][Columns];
  for (auto& row : sum) {
    for (auto& vector : row) vector = hn::Zero(d);
  }
  const double* left = a.data + i * a.stride;
  const double* right = b.data + j * b.stride;
  const Index whole = c.depth / lanes * lanes;
  for (Index k = 0; k < whole; k += lanes) {
    ahead.fetch();
    hn::Vec<Full> y[Columns];
    for (int col = 0; col < Columns; ++col) y[col] = hn::LoadU(d, right + col * b.stride + k);
    for (int row = 0; row < Rows; ++row) {
      auto x = hn::LoadU(d, left + row * a.stride + k);
      RIATA_KEEP_IN_REGISTER(x);
      for (int col = 0; col < Columns; ++col) sum[row][col] = hn::MulAdd(x, y[col], sum[row][col]);
    }
  }
  double totals[Rows][Columns];
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
    for (int col = 0; col < Columns; ++col) totals[row][col] = hn::GetLane(hn::SumOfLanes(d, sum[row][col]));
  }
  for (Index k = whole; k < c.depth; ++k) {
    for (int row = 0; row < Rows; ++row) {
      for (int col = 0; col < Columns; ++col) totals[row][col] += left[row * a.stride + k] * right[col * b.stride + k];
    }
  }
  for (int col = 0; col < Columns; ++col) {
    for (int row = 0; row < Rows; ++row) c.data[i + row + (j + col) * c.stride] += totals[row][col];
  }
}

template <int Rows, int Columns>
void inner_strip(Block a, Block b, const Sum& c, Index i, Index j, Index j_end, Prefetcher& ahead) {
  for (; j + Columns <= j_end; j += Columns) {
    inner_block<Rows, Columns>(a, b, c, i, j, ahead.next());
  }
  if constexpr (Columns > 1) inner_strip<Rows, (Columns + 1) / 2>(a, b, c, i, j, j_end, ahead);
}

template <int Rows>
void inner_strips(Block a, Block b, const Sum& c, Index i, Prefetcher& ahead) {
  for (; i + Rows <= c.m; i += Rows) {
    inner_strip<Rows, inner_columns>(a, b, c, i, 0, c.lower ? std::min(i + Rows, c.n) : c.n, ahead);
  }
  if constexpr (Rows > 1) inner_strips<Rows / 2>(a, b, c, i, ahead);
}

void inner_products(Block a, Block b, const Sum& c) {
  Prefetcher ahead(c.upcoming, ((c.m - 1) / inner_rows + 1) * ((c.n - 1) / inner_columns + 1) / (c.lower ? 2 : 1),
                   c.depth / lanes, a.data);
  inner_strips<inner_rows>(a, b, c, 0, ahead);
}

}  // namespace
}  // namespace riata::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riata::simd {

HWY_EXPORT(inner_products);
HWY_EXPORT(outer_products);

void add_inner_products(Block a, Block b, const Sum& c) { HWY_DYNAMIC_DISPATCH(inner_products)(a, b, c); }

void add_outer_products(Block a, const double* b, Index b_row_stride, Index b_col_stride, const Sum& c) {
  HWY_DYNAMIC_DISPATCH(outer_products)(a, b, b_row_stride, b_col_stride, c);
}

}  // namespace riata::simd
#endif
