#pragma once

#include "riata/matrix.hpp"

/// Leaf kernels, chosen at run time for the processor. Their operands are meant to sit in cache.
namespace riata::simd {

/// Element (i, j) is data[i + j * stride].
struct Block {
  const double* data = nullptr;
  Index stride = 0;
};

/// Memory that will be wanted next: `count` stretches of `bytes`. A product fetches it a little at a time, so that
/// waiting for memory overlaps with arithmetic.
struct Upcoming {
  const char* const* starts = nullptr;
  Index count = 0;
  Index bytes = 0;
};

/// The m x n result of a product over `depth` terms, which is added to data[i + j * stride].
struct Sum {
  double* data = nullptr;
  Index stride = 0;
  Index m = 0;
  Index n = 0;
  Index depth = 0;
  bool lower = false;  ///< Only i ≥ j is wanted. Entries above the diagonal may be changed too.
  Upcoming upcoming;
};

/// C += AᵀB, for A of depth x m and B of depth x n.
void add_inner_products(Block a, Block b, const Sum& c);

/// C += AB, for A of m x depth and B(k, j) = b[k * b_row_stride + j * b_col_stride].
void add_outer_products(Block a, const double* b, Index b_row_stride, Index b_col_stride, const Sum& c);

}  // namespace riata::simd
