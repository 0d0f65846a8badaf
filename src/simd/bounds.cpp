#include "simd/bounds.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/bounds.cpp"
#include "simd/targets.hpp"
// Order matters: this includes the file again for each instruction set.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace riata::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<double> widest;
constexpr hn::CappedTag<double, 1> single;
constexpr auto lanes = static_cast<Index>(hn::MaxLanes(widest));
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Takes in the values [begin, end), which fill whole vectors. A comparison with NaN is false, so NaN bounds nothing.
template <class D>
HWY_INLINE void widen(D d, const double* x, Index begin, Index end, Bounds& found) {
  auto least = hn::Set(d, found.least);
  auto greatest = hn::Set(d, found.greatest);
  Index nans = 0;
  for (Index i = begin; i < end; i += hn::MaxLanes(d)) {
    const auto values = hn::LoadU(d, x + i);
    least = hn::IfThenElse(hn::Lt(values, least), values, least);
    greatest = hn::IfThenElse(hn::Gt(values, greatest), values, greatest);
    nans += static_cast<Index>(hn::CountTrue(d, hn::IsNaN(values)));
  }
  found = {.least = hn::GetLane(hn::MinOfLanes(d, least)),
           .greatest = hn::GetLane(hn::MaxOfLanes(d, greatest)),
           .nans = found.nans + nans};
}

Bounds bounds_kernel(const double* x, Index n) {
  Bounds found{.least = infinity, .greatest = -infinity, .nans = 0};
  widen(widest, x, 0, n - n % lanes, found);
  widen(single, x, n - n % lanes, n, found);
  return found;
}

template <class D>
HWY_INLINE void follow_tail(D d, const double* x, Index begin, Index end, double sign, double least, double last,
                            Tail& found) {
  auto next = hn::Set(d, found.next);
  Index ties = 0;
  for (Index i = begin; i < end; i += hn::MaxLanes(d)) {
    const auto values = hn::Mul(hn::LoadU(d, x + i), hn::Set(d, sign));
    next = hn::Min(next, hn::IfThenElse(hn::Gt(values, hn::Set(d, last)), values, hn::Set(d, infinity)));
    ties += static_cast<Index>(hn::CountTrue(d, hn::Eq(values, hn::Set(d, least))));
  }
  found = {.ties = found.ties + ties, .next = hn::GetLane(hn::MinOfLanes(d, next))};
}

Tail lower_tail_kernel(const double* x, Index n, double sign, double least, double last) {
  Tail found{.ties = 0, .next = infinity};
  follow_tail(widest, x, 0, n - n % lanes, sign, least, last, found);
  follow_tail(single, x, n - n % lanes, n, sign, least, last, found);
  return found;
}

}  // namespace
}  // namespace riata::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riata::simd {

HWY_EXPORT(bounds_kernel);
HWY_EXPORT(lower_tail_kernel);

Bounds bounds(const double* x, Index n) { return HWY_DYNAMIC_DISPATCH(bounds_kernel)(x, n); }

Tail lower_tail(const double* x, Index n, double sign, double least, double last) {
  return HWY_DYNAMIC_DISPATCH(lower_tail_kernel)(x, n, sign, least, last);
}

}  // namespace riata::simd
#endif
