#include "simd/descent.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/descent.cpp"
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
constexpr Index longest_fetched_row = 1024;  // The processor follows a longer one by itself.

template <class D>
HWY_INLINE hn::Vec<D> widened(D d, const double* from) {
  return hn::LoadU(d, from);
}

template <class D>
HWY_INLINE hn::Vec<D> widened(D d, const float* from) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), from));
}

/// Rows that share each visit to the arrays of the columns.
template <class T, int Count>
struct Band {
  const T* x[Count];
  const double* weights;
  const double* targets;

  HWY_INLINE Band(const DenseRows& rows, const T* values, Index first)
      : weights(rows.weights + first), targets(rows.targets + first), length_(rows.length) {
    const Index ahead = rows.length <= longest_fetched_row ? rows_ahead : 0;
    for (int r = 0; r < Count; ++r) {
      x[r] = values + rows.picks[first + r] * rows.stride;
      upcoming_[r] = values + rows.picks[first + r + ahead] * rows.stride;
    }
  }

  /// Fetches the next few cache lines of the rows that will follow, for a kernel that goes over the band's vectors
  /// `Loops` times. Memory streams faster in the order of its addresses than across the rows.
  template <int Loops>
  HWY_INLINE void fetch() {
    constexpr Index line = 64 / sizeof(T);
    for (Index covered = 0; covered * Loops < Count * lanes; covered += line) {
      __builtin_prefetch(upcoming_[row_] + offset_);
      offset_ += line;
      if (offset_ < length_) continue;
      offset_ = 0;
      row_ += static_cast<int>(row_ + 1 < Count);
    }
  }

 private:
  const T* upcoming_[Count];
  Index length_;
  Index offset_ = 0;
  int row_ = 0;
};

template <class T, class Visit>
HWY_INLINE void for_each_band(const DenseRows& rows, const T* values, const Visit& visit) {
  constexpr int together = 4;
  // Touching all the rows' pages at once lets the processor look up their addresses side by side.
  for (Index i = 0; i < rows.count + rows_ahead; i += together)
    __builtin_prefetch(values + rows.picks[i] * rows.stride);
  Index i = 0;
  for (; i + together <= rows.count; i += together) visit(Band<T, together>(rows, values, i));
  for (; i < rows.count; ++i) visit(Band<T, 1>(rows, values, i));
}

template <class Visit>
HWY_INLINE void for_each_band(const DenseRows& rows, const Visit& visit) {
  if (const auto* const* values = std::get_if<const double*>(&rows.values)) return for_each_band(rows, *values, visit);
  for_each_band(rows, std::get<const float*>(rows.values), visit);
}

template <class T, int Count>
HWY_INLINE double add_gradient(Band<T, Count>& band, const DenseRows& rows, const double* beta, double* gradient) {
  const Full d;
  const Index length = rows.length;
  const Index whole = length / lanes * lanes;
  const double* centre = rows.centre;
  const T* const* x = band.x;
  hn::Vec<Full> lanewise[Count];
  for (auto& sum : lanewise) sum = hn::Zero(d);
  for (Index j = 0; j < whole; j += lanes) {
    const auto shift = hn::LoadU(d, centre + j);
    const auto b = hn::LoadU(d, beta + j);
    for (int r = 0; r < Count; ++r) lanewise[r] = hn::MulAdd(hn::Sub(widened(d, x[r] + j), shift), b, lanewise[r]);
    band.template fetch<2>();
  }

  double squares = 0;
  double factor[Count];
  for (int r = 0; r < Count; ++r) {
    double residual = hn::GetLane(hn::SumOfLanes(d, lanewise[r])) - band.targets[r];
    for (Index j = whole; j < length; ++j) residual += (x[r][j] - centre[j]) * beta[j];
    factor[r] = band.weights[r] * residual;
    squares += factor[r] * residual;
    lanewise[r] = hn::Set(d, factor[r]);
  }

  for (Index j = 0; j < whole; j += lanes) {
    const auto shift = hn::LoadU(d, centre + j);
    auto sum = hn::LoadU(d, gradient + j);
    for (int r = 0; r < Count; ++r) sum = hn::MulAdd(hn::Sub(widened(d, x[r] + j), shift), lanewise[r], sum);
    hn::StoreU(sum, d, gradient + j);
    band.template fetch<2>();
  }
  for (Index j = whole; j < length; ++j) {
    for (int r = 0; r < Count; ++r) gradient[j] += (x[r][j] - centre[j]) * factor[r];
  }
  return squares;
}

double row_gradients_kernel(const DenseRows& rows, const double* beta, double* gradient) {
  double squares = 0;
  for_each_band(rows, [&](auto band) HWY_ATTR { squares += add_gradient(band, rows, beta, gradient); });
  return squares;
}

struct ColumnSums {
  const double* centre;
  double* sums;
  double* squares;
  double* products;
};

template <class D, class T, int Count>
HWY_INLINE void add_sums_at(D d, const Band<T, Count>& band, const ColumnSums& out, Index j) {
  const auto shift = hn::LoadU(d, out.centre + j);
  auto sum = hn::LoadU(d, out.sums + j);
  auto square = hn::LoadU(d, out.squares + j);
  auto product = hn::LoadU(d, out.products + j);
  for (int r = 0; r < Count; ++r) {
    const auto u = hn::Sub(widened(d, band.x[r] + j), shift);
    const auto weighted = hn::Mul(u, hn::Set(d, band.weights[r]));
    sum = hn::Add(sum, weighted);
    square = hn::MulAdd(weighted, u, square);
    product = hn::MulAdd(weighted, hn::Set(d, band.targets[r]), product);
  }
  hn::StoreU(sum, d, out.sums + j);
  hn::StoreU(square, d, out.squares + j);
  hn::StoreU(product, d, out.products + j);
}

void row_sums_kernel(const DenseRows& rows, double* sums, double* squares, double* products) {
  const ColumnSums out{rows.centre, sums, squares, products};
  for_each_band(rows, [out, length = rows.length](auto band) HWY_ATTR {
    Index j = 0;
    for (; j + lanes <= length; j += lanes) {
      add_sums_at(Full(), band, out, j);
      band.template fetch<1>();
    }
    for (; j < length; ++j) add_sums_at(Single(), band, out, j);
  });
}

template <class D>
HWY_INLINE hn::Vec<D> soft_threshold(D d, const ProximalStep& s, Index j, hn::Vec<D> z) {
  const auto unit = hn::Mul(hn::LoadU(d, s.scale + j), hn::LoadU(d, s.l1 + j));
  const auto threshold = hn::Mul(unit, hn::Set(d, s.rate + s.memory));
  if (s.signs != nullptr) z = hn::MulAdd(hn::Mul(unit, hn::Set(d, s.memory)), hn::LoadU(d, s.signs + j), z);
  const auto taken = hn::Min(hn::Max(z, hn::Neg(threshold)), threshold);
  if (s.signs != nullptr) {
    hn::StoreU(hn::Div(taken, hn::Max(threshold, hn::Set(d, std::numeric_limits<double>::min()))), d, s.signs + j);
  }
  return hn::Sub(z, taken);
}

template <class D>
HWY_INLINE void step_at(D d, const ProximalStep& s, Index j) {
  const auto t = hn::Mul(hn::Set(d, s.rate), hn::LoadU(d, s.scale + j));
  auto gradient = hn::Mul(hn::Set(d, s.gradient_factor), hn::LoadU(d, s.gradient + j));
  if (s.anchor_gradient != nullptr) gradient = hn::Add(gradient, hn::LoadU(d, s.anchor_gradient + j));
  const auto old = hn::LoadU(d, s.beta + j);
  auto next = hn::NegMulAdd(t, gradient, s.ahead != nullptr ? hn::LoadU(d, s.ahead + j) : old);
  if (s.l1 != nullptr) next = soft_threshold(d, s, j, next);
  if (s.l2 != nullptr) next = hn::Div(next, hn::MulAdd(t, hn::LoadU(d, s.l2 + j), hn::Set(d, 1)));
  if (s.lower != nullptr) next = hn::Min(hn::Max(next, hn::LoadU(d, s.lower + j)), hn::LoadU(d, s.upper + j));
  hn::StoreU(next, d, s.beta + j);
  if (s.ahead != nullptr) hn::StoreU(hn::MulAdd(hn::Set(d, s.momentum), hn::Sub(next, old), next), d, s.ahead + j);
  if (s.mean != nullptr) {
    const auto mean = hn::LoadU(d, s.mean + j);
    hn::StoreU(hn::MulAdd(hn::Set(d, s.mean_share), hn::Sub(next, mean), mean), d, s.mean + j);
  }
}

void step_kernel(const ProximalStep& given) {
  const ProximalStep step = given;  // The stores cannot change a copy, so it stays in registers.
  Index j = 0;
  for (; j + lanes <= step.size; j += lanes) step_at(Full(), step, j);
  for (; j < step.size; ++j) step_at(Single(), step, j);
}

}  // namespace
}  // namespace riata::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riata::simd {

HWY_EXPORT(row_gradients_kernel);
HWY_EXPORT(row_sums_kernel);
HWY_EXPORT(step_kernel);

double add_row_gradients(const DenseRows& rows, const double* beta, double* gradient) {
  return HWY_DYNAMIC_DISPATCH(row_gradients_kernel)(rows, beta, gradient);
}

void add_row_sums(const DenseRows& rows, double* sums, double* squares, double* products) {
  HWY_DYNAMIC_DISPATCH(row_sums_kernel)(rows, sums, squares, products);
}

void proximal_step(const ProximalStep& step) { HWY_DYNAMIC_DISPATCH(step_kernel)(step); }

}  // namespace riata::simd
#endif
