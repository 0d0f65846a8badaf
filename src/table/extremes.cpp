#include "table/extremes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/types.hpp"
#include "simd/bounds.hpp"

namespace riata {
namespace {

using End = Extremes::End;

// A value that does not look like a code must repeat, and lie this many widths of the other values away from them.
constexpr double far_widths = 10;
constexpr Index least_repeats = 3;
// The only negative value of a column is a code if it is one of these, or nines.
constexpr double round_hundred = 100;
constexpr double minus_one = -1;
constexpr double spread_of_nines = 2;

/// 99, −999, 9999.9, −999.25, 9998 and the like.
bool is_nines(double value) {
  const double size = std::abs(value);
  if (size < 99 || std::isinf(size)) return false;
  const double next_power = std::pow(10.0, std::floor(std::log10(size)) + 1);
  return next_power - size <= (size < 100 ? 1 : 1 + spread_of_nines) ||
         static_cast<float>(size / next_power) >= 0.9999F;
}

bool could_be_code(double value) {
  return value != 0 && std::isfinite(value) && (value == std::trunc(value) || is_nines(value));
}

/// The greatest value that counts as the same code as `least`: surveys use 97, 98 and 99 side by side.
double last_of_code(double least) { return is_nines(least) ? least + spread_of_nines : least; }

/// Of the values times `sign`, whose least is given.
End end_of(std::span<const double> values, double sign, double least) {
  // The least of positive values, such as a count from 1, is no code.
  if (least > 0 || !could_be_code(least)) return {.value = least};
  const simd::Tail tail = simd::lower_tail(values.data(), std::ssize(values), sign, least, last_of_code(least));
  return {.value = least, .cells = tail.ties, .next = tail.next};
}

bool is_sentinel(const Sentinel& code) {
  if (code.cells == 0 || code.others.empty()) return false;
  const double gap = code.others.excess(code.value);
  const double width = code.others.width();
  const bool only_negative = code.value < 0 && code.others.least >= 0;
  if (is_nines(code.value)) {
    // A lone 99 may well be a measurement, and so may a lone −99 among values that spread as widely.
    if (code.cells == 1 && std::abs(code.value) < round_hundred) return code.value < 0 && gap > width;
    return only_negative || gap > width;
  }
  if (code.cells < least_repeats || width == 0) return false;
  // Settings such as −100, 0, 100 mirror each other, and a scale that starts at −1 goes through 0.
  const bool usual_code = std::fmod(code.value, round_hundred) == 0 || (code.value == minus_one && gap > 1);
  if (only_negative && code.others.greatest != -code.value && (usual_code || gap > width)) return true;
  return gap > far_widths * width;
}

}  // namespace

void End::merge(const End& other) {
  End inner = other;
  if (inner.value < value) std::swap(*this, inner);
  if (inner.value == value) cells += inner.cells;
  next = std::min(next, inner.value > last_of_code(value) ? inner.value : inner.next);
}

Extent Extent::of(std::span<const double> values) {
  const simd::Bounds bounds = simd::bounds(values.data(), std::ssize(values));
  return {.least = bounds.least, .greatest = bounds.greatest};
}

Extremes Extremes::of(std::span<const double> values) {
  const simd::Bounds bounds = simd::bounds(values.data(), std::ssize(values));
  return {.low = end_of(values, 1, bounds.least), .high = end_of(values, -1, -bounds.greatest), .missing = bounds.nans};
}

void Extremes::merge(const Extremes& other) {
  low.merge(other.low);
  high.merge(other.high);
  missing += other.missing;
}

std::optional<Sentinel> Extremes::sentinel() const {
  const Sentinel below{.value = low.value, .cells = low.cells, .others = {low.next, -high.value}};
  const Sentinel above{.value = -high.value, .cells = high.cells, .others = {low.value, -high.next}};
  if (is_sentinel(below)) return below;
  return is_sentinel(above) ? std::optional(above) : std::nullopt;
}

}  // namespace riata
