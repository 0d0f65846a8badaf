#include "simd/losses.hpp"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/losses.cpp"
#include "simd/targets.hpp"
// Order matters: this includes the file again for each instruction set.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// And this needs the one before.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace riata::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<double> widest;
constexpr hn::CappedTag<double, 1> single;
constexpr auto lanes = static_cast<Index>(hn::MaxLanes(widest));

/// Within this, e^x is a normal number with room for products, and Highway's Exp is valid.
constexpr double largest_exponent = 600;

template <class D, class V>
HWY_INLINE V bounded_exp(D d, V x) {
  return hn::Exp(d, hn::Clamp(x, hn::Set(d, -largest_exponent), hn::Set(d, largest_exponent)));
}

/// e^x − 1 − x, given e^x. Near 0 the difference would cancel, and Taylor's series is exact to rounding.
template <class D, class V>
HWY_INLINE V exp_excess(D d, V x, V exp_x) {
  constexpr double near_zero = 0.125;
  static constexpr std::array inverse_factorials{1 / 39916800.0, 1 / 3628800.0, 1 / 362880.0, 1 / 40320.0, 1 / 5040.0,
                                                 1 / 720.0,      1 / 120.0,     1 / 24.0,     1 / 6.0,     1 / 2.0};
  auto series = hn::Zero(d);
#pragma GCC unroll 10
  for (const double coefficient : inverse_factorials) series = hn::MulAdd(series, x, hn::Set(d, coefficient));
  return hn::IfThenElse(hn::Lt(hn::Abs(x), hn::Set(d, near_zero)), hn::Mul(hn::Mul(x, x), series),
                        hn::Sub(hn::Sub(exp_x, hn::Set(d, 1)), x));
}

/// Of a vector of rows, without their weights. Each loss leaves the gradient in η's place itself.
template <class V>
struct RowTerms {
  V loss;
  V error_squares;
  V curvature;
  V pearson;
};

/// An exponential is one long chain of dependent steps. In a short loop of their own, several of them overlap, so a
/// loss may `prepare` them for a stretch of rows.
constexpr Index stretch = 256;
using Stretch = std::array<double, stretch>;

template <class D, class Function>
HWY_INLINE void add_rows(D d, const LossRows& rows, Index begin, Index end, Function& function, LossSums& sums) {
  if constexpr (requires { function.prepare(d, rows, begin, end); }) function.prepare(d, rows, begin, end);
  auto value = hn::Zero(d);
  auto squares = hn::Zero(d);
  auto peak = hn::Zero(d);
  auto pearson = hn::Zero(d);
  for (Index i = begin; i < end; i += hn::MaxLanes(d)) {
    const auto weight = hn::LoadU(d, rows.weights + i);
    const auto terms = function(d, rows, i, i - begin, weight);
    value = hn::MulAdd(weight, terms.loss, value);
    squares = hn::MulAdd(weight, terms.error_squares, squares);
    peak = hn::Max(peak, terms.curvature);
    pearson = hn::MulAdd(weight, terms.pearson, pearson);
    if (rows.losses != nullptr) hn::StoreU(terms.loss, d, rows.losses + i);
    if (rows.curvature != nullptr) hn::StoreU(terms.curvature, d, rows.curvature + i);
  }
  sums.value += hn::GetLane(hn::SumOfLanes(d, value));
  sums.error_squares += hn::GetLane(hn::SumOfLanes(d, squares));
  sums.peak_curvature = std::max(sums.peak_curvature, hn::GetLane(hn::MaxOfLanes(d, peak)));
  sums.pearson += hn::GetLane(hn::SumOfLanes(d, pearson));
}

template <class Function>
HWY_INLINE LossSums sum_rows(const LossRows& rows, Function&& function) {
  LossSums sums;
  const Index whole = rows.count - rows.count % lanes;
  for (Index begin = 0; begin < whole; begin += stretch) {
    add_rows(widest, rows, begin, std::min(begin + stretch, whole), function, sums);
  }
  add_rows(single, rows, whole, rows.count, function, sums);
  return sums;
}

struct HuberTerms {
  double threshold;

  template <class D, class V>
  HWY_INLINE RowTerms<V> operator()(D d, const LossRows& rows, Index i, Index /*at*/, V weight) const {
    const V limit = hn::Set(d, threshold);
    const V error = hn::Sub(hn::LoadU(d, rows.eta + i), hn::LoadU(d, rows.y + i));
    const V slope = hn::Clamp(error, hn::Neg(limit), limit);
    hn::StoreU(hn::Mul(weight, slope), d, rows.eta + i);
    const V loss = hn::Mul(slope, hn::NegMulAdd(hn::Set(d, 0.5), slope, error));
    return {loss, hn::Mul(slope, slope), hn::IfThenElseZero(hn::Le(hn::Abs(error), limit), hn::Set(d, 1)), loss};
  }
};

/// All is written in e^−|η|, which neither overflows nor cancels.
struct LogisticTerms {
  Stretch all_odds;
  Stretch logs;

  template <class D>
  HWY_INLINE void prepare(D d, const LossRows& rows, Index begin, Index end) {
    for (Index at = 0; at < end - begin; at += hn::MaxLanes(d)) {
      hn::StoreU(bounded_exp(d, hn::Neg(hn::Abs(hn::LoadU(d, rows.eta + begin + at)))), d, &all_odds[at]);
    }
    for (Index at = 0; at < end - begin; at += hn::MaxLanes(d)) {
      hn::StoreU(hn::Log1p(d, hn::LoadU(d, &all_odds[at])), d, &logs[at]);
    }
  }

  template <class D, class V>
  HWY_INLINE RowTerms<V> operator()(D d, const LossRows& rows, Index i, Index at, V weight) const {
    const V one = hn::Set(d, 1);
    const V eta = hn::LoadU(d, rows.eta + i);
    const V y = hn::LoadU(d, rows.y + i);
    const auto negative = hn::Lt(eta, hn::Zero(d));
    const V odds = hn::LoadU(d, &all_odds[at]);                    // Of the class that η speaks against,
    const V share = hn::IfThenElse(negative, y, hn::Sub(one, y));  // which has this share of the row.
    const V likelier = hn::Div(one, hn::Add(one, odds));
    const V error = hn::NegMulAdd(odds, likelier, share);
    hn::StoreU(hn::Mul(weight, hn::IfThenElse(negative, hn::Neg(error), error)), d, rows.eta + i);
    const V loss = hn::Sub(hn::MulAdd(share, hn::Abs(eta), hn::LoadU(d, &logs[at])), hn::LoadU(d, rows.constants + i));
    const V squares = hn::Mul(error, error);
    const V curvature = hn::Mul(odds, hn::Mul(likelier, likelier));
    return {hn::Abs(loss), squares, curvature, hn::Div(squares, curvature)};
  }
};

/// With r = η − log y, a = 2 − power and b = 1 − power, the loss is y^a ((e^ar − 1)/a − (e^br − 1)/b). So written, it
/// keeps its digits where counts are huge. Where y is 0 it is e^aη/a.
struct LogLinkTerms {
  double a;
  double b;
  Stretch powers_a;
  Stretch powers_b;

  explicit LogLinkTerms(double power) : a(2 - power), b(1 - power) {}

  template <class D>
  HWY_INLINE void prepare(D d, const LossRows& rows, Index begin, Index end) {
    for (const auto& [factor, powers] : {std::pair(a, powers_a.data()), std::pair(b, powers_b.data())}) {
      for (Index i = begin; factor != 0 && i < end; i += hn::MaxLanes(d)) {
        const auto r = hn::Sub(hn::LoadU(d, rows.eta + i), hn::LoadU(d, rows.constants + i));
        hn::StoreU(bounded_exp(d, hn::Mul(r, hn::Set(d, factor))), d, powers + (i - begin));
      }
    }
  }

  template <class D, class V>
  HWY_INLINE RowTerms<V> operator()(D d, const LossRows& rows, Index i, Index at, V weight) const {
    const auto positive = hn::Gt(hn::LoadU(d, rows.y + i), hn::Zero(d));
    const V r = hn::Sub(hn::LoadU(d, rows.eta + i), hn::LoadU(d, rows.constants + i));
    V loss = hn::Mul(r, hn::Zero(d));  // Passes on a NaN.
    V error = hn::IfThenElseZero(positive, r);
    V curvature = hn::Zero(d);
    if (a != 0) {
      const V x = hn::Mul(r, hn::Set(d, a));
      const V power = hn::LoadU(d, &powers_a[at]);
      const V excess = hn::IfThenElse(positive, exp_excess(d, x, power), power);
      loss = hn::MulAdd(excess, hn::Set(d, 1 / a), loss);
      error = hn::Add(error, excess);
      curvature = hn::Mul(power, hn::Set(d, a));
    }
    if (b != 0) {
      const V x = hn::Mul(r, hn::Set(d, b));
      const V power = hn::IfThenElseZero(positive, hn::LoadU(d, &powers_b[at]));
      const V excess = hn::IfThenElseZero(positive, exp_excess(d, x, power));
      loss = hn::NegMulAdd(excess, hn::Set(d, 1 / b), loss);
      error = hn::Sub(error, excess);
      curvature = hn::NegMulAdd(power, hn::Set(d, b), curvature);
    }
    const V scale = hn::LoadU(d, rows.constants + rows.constants_stride + i);
    error = hn::Mul(scale, error);
    curvature = hn::Mul(scale, curvature);
    hn::StoreU(hn::Mul(weight, error), d, rows.eta + i);
    const V squares = hn::Mul(error, error);
    return {hn::Mul(scale, loss), squares, curvature, hn::Div(squares, curvature)};
  }
};

/// The other classes are summed apart from the row's own, so that a confident row's small loss keeps its digits.
struct SoftmaxTerms {
  Index classes;

  template <class D, class V>
  HWY_INLINE RowTerms<V> operator()(D d, const LossRows& rows, Index i, Index /*at*/, V weight) const {
    const V one = hn::Set(d, 1);
    const V y = hn::LoadU(d, rows.y + i);
    V largest = hn::LoadU(d, rows.eta + i);
    for (Index k = 1; k < classes; ++k) largest = hn::Max(largest, hn::LoadU(d, rows.eta + i + k * rows.eta_stride));
    V shortfall = hn::Zero(d);
    V own = hn::Zero(d);
    V others = hn::Zero(d);
    for (Index k = 0; k < classes; ++k) {
      double* eta = rows.eta + i + k * rows.eta_stride;
      const auto is_own = hn::Eq(y, hn::Set(d, static_cast<double>(k)));
      const V below = hn::Sub(hn::LoadU(d, eta), largest);
      const V power = bounded_exp(d, below);
      shortfall = hn::NegMulAdd(hn::IfThenElseZero(is_own, one), below, shortfall);
      own = hn::IfThenElse(is_own, power, own);
      others = hn::Add(others, hn::IfThenZeroElse(is_own, power));
      hn::StoreU(power, d, eta);
    }
    const V unit = hn::Div(one, hn::Add(own, others));
    V squares = hn::Zero(d);
    for (Index k = 0; k < classes; ++k) {
      double* eta = rows.eta + i + k * rows.eta_stride;
      const auto is_own = hn::Eq(y, hn::Set(d, static_cast<double>(k)));
      const V error = hn::Mul(unit, hn::IfThenElse(is_own, hn::Neg(others), hn::LoadU(d, eta)));
      squares = hn::MulAdd(error, error, squares);
      hn::StoreU(hn::Mul(weight, error), d, eta);
    }
    const V loss = hn::Add(hn::Log1p(d, hn::Add(others, hn::Sub(own, one))), shortfall);
    return {loss, squares, hn::Set(d, 0.5), hn::Div(others, own)};
  }
};

LossSums huber_kernel(const LossRows& rows, double threshold) { return sum_rows(rows, HuberTerms{threshold}); }
LossSums logistic_kernel(const LossRows& rows) {
  LogisticTerms terms;
  return sum_rows(rows, terms);
}
LossSums log_link_kernel(const LossRows& rows, double power) { return sum_rows(rows, LogLinkTerms(power)); }
LossSums softmax_kernel(const LossRows& rows, Index classes) { return sum_rows(rows, SoftmaxTerms{classes}); }

}  // namespace
}  // namespace riata::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riata::simd {

HWY_EXPORT(huber_kernel);
HWY_EXPORT(logistic_kernel);
HWY_EXPORT(log_link_kernel);
HWY_EXPORT(softmax_kernel);

LossSums huber_loss(const LossRows& rows, double threshold) {
  return HWY_DYNAMIC_DISPATCH(huber_kernel)(rows, threshold);
}

LossSums logistic_loss(const LossRows& rows) { return HWY_DYNAMIC_DISPATCH(logistic_kernel)(rows); }

LossSums log_link_loss(const LossRows& rows, double power) {
  return HWY_DYNAMIC_DISPATCH(log_link_kernel)(rows, power);
}

LossSums softmax_loss(const LossRows& rows, Index classes) {
  return HWY_DYNAMIC_DISPATCH(softmax_kernel)(rows, classes);
}

}  // namespace riata::simd
#endif
