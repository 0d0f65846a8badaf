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
  constexpr hn::ScalableTag<double> widest;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Index whole = n - n % static_cast<Index>(hn::MaxLanes(widest));
  Bounds found{.least = infinity, .greatest = -infinity, .nans = 0};
  widen(widest, x, 0, whole, found);
  widen(hn::CappedTag<double, 1>(), x, whole, n, found);
  return found;
}

}  // namespace
}  // namespace riata::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riata::simd {

HWY_EXPORT(bounds_kernel);

Bounds bounds(const double* x, Index n) { return HWY_DYNAMIC_DISPATCH(bounds_kernel)(x, n); }

}  // namespace riata::simd
#endif
