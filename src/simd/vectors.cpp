#include "simd/vectors.hpp"

#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/vectors.cpp"
#include "simd/targets.hpp"
// Order matters: this includes the file again for each instruction set.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace riata::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Full = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;
constexpr Index lanes = hn::MaxLanes(Full());

/// Calls step(tag, i) over [0, n): in whole vectors, then in single lanes.
template <class Step>
HWY_INLINE void for_each_vector(Index n, const Step& step) {
  Index i = 0;
#pragma GCC unroll 2
  for (; i + lanes <= n; i += lanes) step(Full(), i);
  for (Index left = 1; left < lanes && i < n; ++left, ++i) step(Single(), i);
}

const char* name_kernel() { return hwy::TargetName(HWY_TARGET); }

double dot_kernel(const double* x, const double* y, Index n) {
  constexpr int chains = 4;  // Independent sums hide the latency of each.
  const Full d;
  hn::Vec<Full> sum[chains];
  for (auto& chain : sum) chain = hn::Zero(d);
  Index i = 0;
  for (; i + chains * lanes <= n; i += chains * lanes) {
    for (int c = 0; c < chains; ++c) {
      sum[c] = hn::MulAdd(hn::LoadU(d, x + i + c * lanes), hn::LoadU(d, y + i + c * lanes), sum[c]);
    }
  }
  for (; i + lanes <= n; i += lanes) sum[0] = hn::MulAdd(hn::LoadU(d, x + i), hn::LoadU(d, y + i), sum[0]);
  double total = hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(sum[0], sum[1]), hn::Add(sum[2], sum[3]))));
  for (Index left = 1; left < lanes && i < n; ++left, ++i) total += x[i] * y[i];
  return total;
}

void add_scaled_kernel(double a, const double* x, double* y, Index n) {
  for_each_vector(n, [=](auto d, Index i) HWY_ATTR {
    hn::StoreU(hn::MulAdd(hn::Set(d, a), hn::LoadU(d, x + i), hn::LoadU(d, y + i)), d, y + i);
  });
}

void add_combination_kernel(const double* const* columns, const double* factors, Index count, double* y, Index n) {
  constexpr int group = 4;  // Columns per visit to y.
  Index k = 0;
  for (; k + group <= count; k += group) {
    const double* x[group];
    double a[group];
    for (int g = 0; g < group; ++g) {
      x[g] = columns[k + g];
      a[g] = factors[k + g];
    }
    for_each_vector(n, [=](auto d, Index i) HWY_ATTR {
      auto sum = hn::LoadU(d, y + i);
      for (int g = 0; g < group; ++g) sum = hn::MulAdd(hn::Set(d, a[g]), hn::LoadU(d, x[g] + i), sum);
      hn::StoreU(sum, d, y + i);
    });
  }
  for (; k < count; ++k) add_scaled_kernel(factors[k], columns[k], y, n);
}

void add_squares_kernel(const double* x, double* y, Index n) {
  for_each_vector(n, [=](auto d, Index i) HWY_ATTR {
    const auto value = hn::LoadU(d, x + i);
    hn::StoreU(hn::MulAdd(value, value, hn::LoadU(d, y + i)), d, y + i);
  });
}

void raise_to_reach_kernel(const double* x, double a, const double* y, double* reach, Index n) {
  for_each_vector(n, [=](auto d, Index i) HWY_ATTR {
    const auto value = hn::MulAdd(hn::Set(d, a), hn::LoadU(d, y + i), hn::Abs(hn::LoadU(d, x + i)));
    hn::StoreU(hn::Max(value, hn::LoadU(d, reach + i)), d, reach + i);
  });
}

void rotate_kernel(double c, double s, double* x, double* y, Index n) {
  for_each_vector(n, [=](auto d, Index i) HWY_ATTR {
    const auto old_x = hn::LoadU(d, x + i);
    const auto old_y = hn::LoadU(d, y + i);
    hn::StoreU(hn::MulAdd(hn::Set(d, s), old_y, hn::Mul(hn::Set(d, c), old_x)), d, x + i);
    hn::StoreU(hn::NegMulAdd(hn::Set(d, s), old_x, hn::Mul(hn::Set(d, c), old_y)), d, y + i);
  });
}

template <class D, class T>
HWY_INLINE hn::Vec<D> load_wide(D d, const T* from) {
  if constexpr (std::is_same_v<T, double>) {
    return hn::LoadU(d, from);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), from));
  }
}

template <class T, bool ShiftAlong, bool ScaleAlong>
void transform_typed(const LineTransform t, double* out, Index out_stride) {
  for (Index l = 0; l < t.count; ++l, out += out_stride) {
    const auto* line = reinterpret_cast<const T*>(t.lines[l]);
    const double shift = t.shift_across != nullptr ? t.shift_across[l] : 0;
    const double scale = t.scale_across != nullptr ? t.scale_across[l] : 1;
    for_each_vector(t.length, [=](auto d, Index i) HWY_ATTR {
      auto value = hn::Sub(load_wide(d, line + i), hn::Set(d, shift));
      if constexpr (ShiftAlong) value = hn::Sub(value, hn::LoadU(d, t.shift_along + i));
      if constexpr (ScaleAlong) value = hn::Mul(value, hn::LoadU(d, t.scale_along + i));
      hn::StoreU(hn::Mul(value, hn::Set(d, scale)), d, out + i);
    });
  }
}

template <class T>
void transform_as(const LineTransform& t, double* out, Index out_stride) {
  const bool scaled = t.scale_along != nullptr;
  if (t.shift_along != nullptr) {
    (scaled ? transform_typed<T, true, true> : transform_typed<T, true, false>)(t, out, out_stride);
  } else {
    (scaled ? transform_typed<T, false, true> : transform_typed<T, false, false>)(t, out, out_stride);
  }
}

void transform_kernel(const LineTransform& t, double* out, Index out_stride) {
  (t.single_precision ? transform_as<float> : transform_as<double>)(t, out, out_stride);
}

template <Index Span>
HWY_INLINE void combine_span(const std::int32_t* indices, const double* values, Index count, const double* table,
                             Index width, double* out) {
  const Full d;
  hn::Vec<Full> sum[Span / lanes];
  for (auto& part : sum) part = hn::Zero(d);
  for (Index k = 0; k < count; ++k) {
    const double* row = table + indices[k] * width;
    const auto value = hn::Set(d, values[k]);
    for (Index v = 0; v < Span / lanes; ++v) sum[v] = hn::MulAdd(value, hn::LoadU(d, row + v * lanes), sum[v]);
  }
  for (Index v = 0; v < Span / lanes; ++v) hn::StoreU(sum[v], d, out + v * lanes);
}

void combine_rows_kernel(const std::int32_t* indices, const double* values, Index count, const double* table,
                         Index width, double* out) {
  Index at = 0;
  for (; at + 2 * row_width_unit <= width; at += 2 * row_width_unit) {
    combine_span<2 * row_width_unit>(indices, values, count, table + at, width, out + at);
  }
  if (at < width) combine_span<row_width_unit>(indices, values, count, table + at, width, out + at);
}

void spread_to_rows_kernel(const std::int32_t* indices, const double* values, Index count, const double* in,
                           Index width, double* table) {
  const Full d;
  for (Index k = 0; k < count; ++k) {
    double* row = table + indices[k] * width;
    const auto value = hn::Set(d, values[k]);
    for (Index at = 0; at < width; at += lanes) {
      hn::StoreU(hn::MulAdd(value, hn::LoadU(d, in + at), hn::LoadU(d, row + at)), d, row + at);
    }
  }
}

}  // namespace
}  // namespace riata::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riata::simd {

HWY_EXPORT(name_kernel);
HWY_EXPORT(dot_kernel);
HWY_EXPORT(add_scaled_kernel);
HWY_EXPORT(add_combination_kernel);
HWY_EXPORT(add_squares_kernel);
HWY_EXPORT(raise_to_reach_kernel);
HWY_EXPORT(rotate_kernel);
HWY_EXPORT(transform_kernel);
HWY_EXPORT(combine_rows_kernel);
HWY_EXPORT(spread_to_rows_kernel);

const char* target_name() { return HWY_DYNAMIC_DISPATCH(name_kernel)(); }

double dot(const double* x, const double* y, Index n) { return HWY_DYNAMIC_DISPATCH(dot_kernel)(x, y, n); }

void add_scaled(double a, const double* x, double* y, Index n) { HWY_DYNAMIC_DISPATCH(add_scaled_kernel)(a, x, y, n); }

void add_combination(const double* const* columns, const double* factors, Index count, double* y, Index n) {
  HWY_DYNAMIC_DISPATCH(add_combination_kernel)(columns, factors, count, y, n);
}

void add_squares(const double* x, double* y, Index n) { HWY_DYNAMIC_DISPATCH(add_squares_kernel)(x, y, n); }

void raise_to_reach(const double* x, double a, const double* y, double* reach, Index n) {
  HWY_DYNAMIC_DISPATCH(raise_to_reach_kernel)(x, a, y, reach, n);
}

void rotate(double c, double s, double* x, double* y, Index n) { HWY_DYNAMIC_DISPATCH(rotate_kernel)(c, s, x, y, n); }

void transform_lines(const LineTransform& transform, double* out, Index out_stride) {
  HWY_DYNAMIC_DISPATCH(transform_kernel)(transform, out, out_stride);
}

void combine_rows(const std::int32_t* indices, const double* values, Index count, const double* table, Index width,
                  double* out) {
  HWY_DYNAMIC_DISPATCH(combine_rows_kernel)(indices, values, count, table, width, out);
}

void spread_to_rows(const std::int32_t* indices, const double* values, Index count, const double* in, Index width,
                    double* table) {
  HWY_DYNAMIC_DISPATCH(spread_to_rows_kernel)(indices, values, count, in, width, table);
}

}  // namespace riata::simd
#endif
