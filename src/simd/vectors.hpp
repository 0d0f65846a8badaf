#pragma once

#include <cstdint>

#include "riata/matrix.hpp"

namespace riata::simd {

/// The instruction set in use, such as "AVX2".
const char* target_name();

double dot(const double* x, const double* y, Index n);

/// y += a·x
void add_scaled(double a, const double* x, double* y, Index n);

/// y += Σ_k factors[k]·columns[k]
void add_combination(const double* const* columns, const double* factors, Index count, double* y, Index n);

/// y += x∘x
void add_squares(const double* x, double* y, Index n);

/// reach ← max(reach, |x| + a·y)
void raise_to_reach(const double* x, double a, const double* y, double* reach, Index n);

/// (x, y) ← (c·x + s·y, c·y − s·x)
void rotate(double c, double s, double* x, double* y, Index n);

/// out[l * out_stride + i] = (lines[l][i] − shift)·scale, where each of shift and scale may vary along the lines,
/// across them, or both. A null array is skipped. A line may be its own output.
struct LineTransform {
  const char* const* lines = nullptr;
  Index count = 0;
  Index length = 0;
  bool single_precision = false;
  const double* shift_along = nullptr;
  const double* scale_along = nullptr;
  const double* shift_across = nullptr;
  const double* scale_across = nullptr;
};
void transform_lines(const LineTransform& transform, double* out, Index out_stride);

/// The rows of a table that `combine_rows` reads are a multiple of this wide.
inline constexpr Index row_width_unit = 8;

/// out[0, width) = Σ_k values[k]·(row indices[k] of a row-major table): a sparse vector times a dense matrix.
void combine_rows(const std::int32_t* indices, const double* values, Index count, const double* table, Index width,
                  double* out);

/// The transposed step: adds values[k]·in[0, width) to row indices[k] of the table, for each k.
void spread_to_rows(const std::int32_t* indices, const double* values, Index count, const double* in, Index width,
                    double* table);

}  // namespace riata::simd
