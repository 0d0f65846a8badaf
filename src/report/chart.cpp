#include "report/chart.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace riata {

ChartRange ChartRange::of(const std::vector<double>& values) {
  ChartRange range{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  for (const double value : values) {
    if (std::isfinite(value)) range = range.joined({value, value});
  }
  return range.low <= range.high ? range : ChartRange{};
}

ChartRange ChartRange::joined(const ChartRange& other) const {
  return {std::min(low, other.low), std::max(high, other.high)};
}

ChartRange ChartRange::padded(double share) const {
  const double size = low == 0 ? 1 : std::abs(low);
  const double margin = width() > 0 ? share * width() : size / 2;
  return {low - margin, high + margin};
}

std::vector<double> ChartRange::steps(int count) const {
  std::vector<double> values(count);
  for (int k = 0; k < count; ++k) values[k] = std::lerp(low, high, k / (count - 1.0));
  return values;
}

void Chart::add_rule(std::string label, double at, std::string_view dash) {
  series.push_back({.name = std::move(label),
                    .x = {at, at},
                    .y = y.range.value().steps(2),
                    .colour = colour::ink,
                    .size = 1.2,
                    .dash = dash,
                    .in_legend = true,
                    .guide = true});
}

}  // namespace riata
