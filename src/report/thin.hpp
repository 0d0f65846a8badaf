#pragma once

#include <cstddef>
#include <vector>

namespace riata {

using Positions = std::vector<std::size_t>;

/// The points of a scatter plot that are drawn. Those that are not finite never are.
struct Thinned {
  Positions typical;  ///< All of a few thousand points, or else a sample that keeps their density.
  Positions extreme;  ///< Others: the outermost in each direction, and one from each region that the sample misses.
};

Thinned thin_points(const std::vector<double>& x, const std::vector<double>& y);

/// Up to `limit` positions along a line, ascending: both ends, and the lowest and highest of each stretch between.
Positions thin_line(const std::vector<double>& y, std::size_t limit);

/// The positions of the `count` largest values, largest first. NaN is never among them.
Positions largest(const std::vector<double>& values, std::size_t count);

template <class T>
std::vector<T> pick(const std::vector<T>& values, const Positions& positions) {
  std::vector<T> picked;
  picked.reserve(positions.size());
  for (const std::size_t position : positions) picked.push_back(values[position]);
  return picked;
}

struct Trend {
  std::vector<double> x;
  std::vector<double> y;
};

/// A local linear smooth of all the points, in time linear in their number. Empty if they are too few.
Trend smooth(const std::vector<double>& x, const std::vector<double>& y);

}  // namespace riata
