#include "stream/target_tally.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "table/labels.hpp"

namespace riata {
namespace {

constexpr Index most_sampled = 4096;
constexpr Index most_classes = 10'000;  // A target of measurements has a label for each row, which no stream can keep.

std::vector<double> thinned(std::span<const double> values, Index step) {
  return {std::from_range, values | std::views::stride(step)};
}

void merge_classes(TargetTally& tally, const TargetTally& later) {
  Input& own = tally.classes;
  if (own.categorical() && later.classes.categorical() && own.kind != later.classes.kind) {
    fail("the target is of the kind {} in one batch and {} in another; give it one type", kind_name(own.kind),
         kind_name(later.classes.kind));
  }
  if (!own.categorical()) own.kind = later.classes.kind;
  own.levels.append_range(later.classes.levels);
  sort_levels(own.levels);
  if (std::ssize(own.levels) > most_classes)
    fail("the target has over {} different values, which are too many for classes", most_classes);
  std::ranges::stable_sort(own.levels, {},
                           [&](const std::string& label) { return std::ranges::find(tally.order, label); });
}

}  // namespace

TargetTally TargetTally::of(const Input& classes, std::span<const double> y) {
  if (y.empty()) return {};
  TargetTally tally{.classes = classes, .has_numbers = !classes.categorical()};
  while (std::ssize(y) > tally.stride * most_sampled) tally.stride *= 2;
  tally.sample = thinned(y, tally.stride);
  return tally;
}

void TargetTally::merge(const TargetTally& later) {
  if (later.sample.empty()) return;
  if (sample.empty()) {
    *this = later;
    return;
  }
  const bool same = classes.levels == later.classes.levels;
  if (!same) merge_classes(*this, later);
  has_numbers = has_numbers || later.has_numbers;
  coded_alike = coded_alike && later.coded_alike && same;

  if (later.stride > stride) {
    sample = thinned(sample, later.stride / stride);
    stride = later.stride;
  }
  sample.append_range(thinned(later.sample, stride / later.stride));
  if (std::ssize(sample) <= most_sampled) return;
  sample = thinned(sample, 2);
  stride *= 2;
}

}  // namespace riata
