#include "report/thin.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/hash.hpp"
#include "report/chart.hpp"

namespace riata {

namespace {

// A browser draws about 3,000 points in a tenth of a second, and more only hide each other.
constexpr std::size_t most_points = 3000;
constexpr std::size_t sample_size = 1600;
constexpr std::size_t regions_per_side = 34;
constexpr std::size_t outermost = 25;

constexpr std::size_t fewest_to_smooth = 12;  // With fewer points, a trend is noise.
constexpr std::size_t most_bins = 100;
constexpr double neighbourhood = 0.6;  // The share of the bins in each local fit, near the usual span of lowess.

Positions finite_points(const std::vector<double>& x, const std::vector<double>& y) {
  Positions points;
  points.reserve(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isfinite(x[i]) && std::isfinite(y[i])) points.push_back(i);
  }
  return points;
}

/// One from each of `count` even stretches, at a hashed offset so that periodic data cannot fall in step.
Positions sample(const Positions& points, std::size_t count) {
  if (points.size() <= count) return points;
  Positions chosen(count);
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t begin = k * points.size() / count;
    const std::size_t end = (k + 1) * points.size() / count;
    chosen[k] = points[begin + stable_hash(k) % (end - begin)];
  }
  return chosen;
}

/// The first `count` of `points` in the order that `before` gives.
Positions leading(const Positions& points, std::size_t count, const auto& before) {
  Positions first(std::min(count, points.size()));
  std::partial_sort_copy(points.begin(), points.end(), first.begin(), first.end(), before);
  return first;
}

struct Bin {
  double count = 0;
  double x = 0;
  double y = 0;
};

/// The means of groups of about equal size along x.
std::vector<Bin> binned(const std::vector<double>& x, const std::vector<double>& y, const Positions& points) {
  std::vector<double> sorted = pick(x, sample(points, most_points));
  std::ranges::sort(sorted);
  const std::size_t count = std::min(most_bins, sorted.size());
  std::vector<double> edges;
  for (std::size_t k = 1; k < count; ++k) edges.push_back(sorted[k * sorted.size() / count]);
  std::vector<Bin> bins(count);
  for (const std::size_t i : points) {
    Bin& bin = bins[std::ranges::upper_bound(edges, x[i]) - edges.begin()];
    bin = {bin.count + 1, bin.x + x[i], bin.y + y[i]};
  }
  std::erase_if(bins, [](const Bin& bin) { return bin.count == 0; });
  for (Bin& bin : bins) bin = {bin.count, bin.x / bin.count, bin.y / bin.count};
  return bins;
}

/// The height at `x` of a line through the nearest bins, with tricube weights (Cleveland, 1979).
double local_fit(const std::vector<Bin>& bins, double x) {
  std::vector<double> distances;
  for (const Bin& bin : bins) distances.push_back(std::abs(bin.x - x));
  std::ranges::sort(distances);
  const double reach = distances[static_cast<std::size_t>(neighbourhood * static_cast<double>(bins.size()))];
  double total = 0;
  double sum_u = 0;
  double sum_y = 0;
  double sum_uu = 0;
  double sum_uy = 0;
  for (const Bin& bin : bins) {
    const double u = (bin.x - x) / reach;
    if (std::abs(u) >= 1) continue;
    const double weight = bin.count * std::pow(1 - std::pow(std::abs(u), 3), 3);
    total += weight;
    sum_u += weight * u;
    sum_y += weight * bin.y;
    sum_uu += weight * u * u;
    sum_uy += weight * u * bin.y;
  }
  const double spread = total * sum_uu - sum_u * sum_u;
  return spread > 0 ? (sum_uu * sum_y - sum_u * sum_uy) / spread : sum_y / total;
}

}  // namespace

Thinned thin_points(const std::vector<double>& x, const std::vector<double>& y) {
  const Positions points = finite_points(x, y);
  if (points.size() <= most_points) return {.typical = points};

  Thinned result{.typical = sample(points, sample_size)};
  const ChartRange across = ChartRange::of(x).padded(0.001);
  const ChartRange up = ChartRange::of(y).padded(0.001);
  const auto step = [](const ChartRange& range, double value) {
    const double share = (value - range.low) / range.width();
    return std::min(static_cast<std::size_t>(share * regions_per_side), regions_per_side - 1);
  };
  const auto region = [&](std::size_t i) { return step(across, x[i]) * regions_per_side + step(up, y[i]); };
  std::vector<bool> drawn(x.size());
  std::vector<bool> covered(regions_per_side * regions_per_side);
  const auto mark = [&](std::size_t i) { drawn[i] = covered[region(i)] = true; };
  const auto keep = [&](std::size_t i) {
    if (!drawn[i]) result.extreme.push_back(i);
    mark(i);
  };

  std::ranges::for_each(result.typical, mark);
  for (const std::vector<double>* values : {&x, &y}) {
    for (const double sign : {-1.0, 1.0}) {
      const auto further = [&](std::size_t i, std::size_t j) { return sign * (*values)[i] > sign * (*values)[j]; };
      std::ranges::for_each(leading(points, outermost, further), keep);
    }
  }
  for (const std::size_t i : points) {
    if (!covered[region(i)]) keep(i);
  }
  return result;
}

Positions thin_line(const std::vector<double>& y, std::size_t limit) {
  Positions kept(std::min(y.size(), limit));
  std::iota(kept.begin(), kept.end(), 0);
  if (y.size() <= limit) return kept;

  kept = {0, y.size() - 1};
  const std::size_t stretches = limit / 2 - 1;
  for (std::size_t k = 0; k < stretches; ++k) {
    const double* begin = y.data() + k * y.size() / stretches;
    const auto [lowest, highest] = std::minmax_element(begin, y.data() + (k + 1) * y.size() / stretches);
    kept.push_back(lowest - y.data());
    kept.push_back(highest - y.data());
  }
  std::ranges::sort(kept);
  kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
  return kept;
}

Positions largest(const std::vector<double>& values, std::size_t count) {
  Positions defined;
  defined.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) defined.push_back(i);
  }
  const auto larger = [&](std::size_t i, std::size_t j) {
    return values[i] == values[j] ? i < j : values[i] > values[j];
  };
  return leading(defined, count, larger);
}

Trend smooth(const std::vector<double>& x, const std::vector<double>& y) {
  const Positions points = finite_points(x, y);
  if (points.size() < fewest_to_smooth) return {};
  const std::vector<Bin> bins = binned(x, y, points);
  if (bins.size() < 2) return {};
  Trend trend;
  for (const Bin& bin : bins) {
    trend.x.push_back(bin.x);
    trend.y.push_back(local_fit(bins, bin.x));
  }
  return trend;
}

}  // namespace riata
