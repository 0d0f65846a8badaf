#include "simd/doubled.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/doubled.cpp"
#include "simd/targets.hpp"
// Order matters: this includes the file again for each instruction set.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace riata::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Single = hn::CappedTag<double, 1>;
// A product's rounding error takes a fused multiply-add. Without one in hardware, the C library's serves one lane.
#if HWY_NATIVE_FMA
using Widest = hn::ScalableTag<double>;
#else
using Widest = Single;
#endif
constexpr Index lanes = hn::MaxLanes(Widest());

/// (high + low) += a·b, with the rounding of both the product and the sum kept in `low`.
template <class V>
HWY_INLINE void add_product(V a, V b, V& high, V& low) {
  const V product = hn::Mul(a, b);
#if HWY_NATIVE_FMA
  const V product_error = hn::MulSub(a, b, product);
#else
  const V product_error = hn::Set(Single(), std::fma(hn::GetLane(a), hn::GetLane(b), -hn::GetLane(product)));
#endif
  const V sum = hn::Add(high, product);
  const V taken = hn::Sub(sum, high);
  const V sum_error = hn::Add(hn::Sub(high, hn::Sub(sum, taken)), hn::Sub(product, taken));
  high = sum;
  low = hn::Add(low, hn::Add(sum_error, product_error));
}

template <class D>
HWY_INLINE void add_scaled_range(D d, double a, const double* x, double* high, double* low, Index begin, Index end) {
  for (Index i = begin; i < end; i += hn::MaxLanes(d)) {
    auto sum = hn::LoadU(d, high + i);
    auto error = hn::LoadU(d, low + i);
    add_product(hn::Set(d, a), hn::LoadU(d, x + i), sum, error);
    hn::StoreU(sum, d, high + i);
    hn::StoreU(error, d, low + i);
  }
}

template <class D>
HWY_INLINE Doubled sum_of_lanes(D d, hn::Vec<D> sum, hn::Vec<D> error) {
  constexpr Index width = hn::MaxLanes(D());
  double sums[width];
  double errors[width];
  hn::StoreU(sum, d, sums);
  hn::StoreU(error, d, errors);
  Doubled total;
  for (Index lane = 0; lane < width; ++lane) total += Doubled{sums[lane], errors[lane]};
  return total;
}

template <class D>
HWY_INLINE Doubled dot_range(D d, const double* x, const double* high, const double* low, Index begin, Index end) {
  constexpr Index width = hn::MaxLanes(D());
  auto sum = hn::Zero(d);
  auto error = hn::Zero(d);
  for (Index i = begin; i < end; i += width) {
    const auto value = hn::LoadU(d, x + i);
    add_product(value, hn::LoadU(d, high + i), sum, error);
    error = hn::MulAdd(value, hn::LoadU(d, low + i), error);
  }
  return sum_of_lanes(d, sum, error);
}

template <class D>
HWY_INLINE Doubled dot_pairs_range(D d, const Doubled* a, const Doubled* b, Index begin, Index end) {
  auto sum = hn::Zero(d);
  auto error = hn::Zero(d);
  for (Index i = begin; i < end; i += hn::MaxLanes(d)) {
    hn::Vec<D> a_high, a_low, b_high, b_low;
    hn::LoadInterleaved2(d, &a[i].high, a_high, a_low);
    hn::LoadInterleaved2(d, &b[i].high, b_high, b_low);
    add_product(a_high, b_high, sum, error);
    error = hn::Add(error, hn::MulAdd(a_high, b_low, hn::Mul(a_low, b_high)));
  }
  return sum_of_lanes(d, sum, error);
}

Doubled dot_pairs_kernel(const Doubled* a, const Doubled* b, Index n) {
  const Index whole = n / lanes * lanes;
  return dot_pairs_range(Widest(), a, b, 0, whole) + dot_pairs_range(Single(), a, b, whole, n);
}

void add_scaled_doubled_kernel(double a, const double* x, double* high, double* low, Index n) {
  const Index whole = n / lanes * lanes;
  add_scaled_range(Widest(), a, x, high, low, 0, whole);
  add_scaled_range(Single(), a, x, high, low, whole, n);
}

Doubled dot_doubled_kernel(const double* x, const double* high, const double* low, Index n) {
  const Index whole = n / lanes * lanes;
  return dot_range(Widest(), x, high, low, 0, whole) + dot_range(Single(), x, high, low, whole, n);
}

}  // namespace
}  // namespace riata::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riata::simd {

HWY_EXPORT(add_scaled_doubled_kernel);
HWY_EXPORT(dot_doubled_kernel);
HWY_EXPORT(dot_pairs_kernel);

void add_scaled_doubled(double a, const double* x, double* high, double* low, Index n) {
  HWY_DYNAMIC_DISPATCH(add_scaled_doubled_kernel)(a, x, high, low, n);
}

Doubled dot_doubled(const double* x, const double* high, const double* low, Index n) {
  return HWY_DYNAMIC_DISPATCH(dot_doubled_kernel)(x, high, low, n);
}

Doubled dot(const Doubled* a, const Doubled* b, Index n) { return HWY_DYNAMIC_DISPATCH(dot_pairs_kernel)(a, b, n); }

}  // namespace riata::simd
#endif
