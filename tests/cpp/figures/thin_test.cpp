#include "report/thin.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace riata {
namespace {

std::vector<double> normal_values(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  std::vector<double> values(count);
  for (double& value : values) value = normal(engine);
  return values;
}

TEST(ThinPoints, KeepsAllOfAFewButTheUndefined) {
  const Thinned thinned = thin_points({1, 2, std::nan(""), 4}, {1, INFINITY, 3, 4});
  EXPECT_EQ(thinned.typical, (Positions{0, 3}));
  EXPECT_TRUE(thinned.extreme.empty());
}

TEST(ThinPoints, KeepsTheOutermostAndALonePointBetweenClusters) {
  std::vector<double> x = normal_values(200'000, 1);
  std::vector<double> y = normal_values(200'000, 2);
  for (std::size_t i = 0; i < x.size(); i += 2) {
    x[i] += 40;
    y[i] += 40;
  }
  x[777] = y[777] = 20;
  const Thinned thinned = thin_points(x, y);
  std::set<std::size_t> drawn(thinned.typical.begin(), thinned.typical.end());
  drawn.insert(thinned.extreme.begin(), thinned.extreme.end());

  EXPECT_EQ(drawn.size(), thinned.typical.size() + thinned.extreme.size());
  EXPECT_LE(drawn.size(), 3000U);
  EXPECT_TRUE(drawn.contains(777));
  for (const auto* values : {&x, &y}) {
    EXPECT_TRUE(drawn.contains(std::ranges::min_element(*values) - values->begin()));
    EXPECT_TRUE(drawn.contains(std::ranges::max_element(*values) - values->begin()));
  }
  // The rows alternate between the clusters, and the sample must not fall in step with them.
  const auto upper = std::ranges::count_if(thinned.typical, [&](std::size_t i) { return x[i] > 20; });
  EXPECT_NEAR(static_cast<double>(upper) / static_cast<double>(thinned.typical.size()), 0.5, 0.05);
}

TEST(ThinPoints, CopesWithOneValueRepeated) {
  const std::vector<double> same(10'000, 3.0);
  EXPECT_FALSE(thin_points(same, same).typical.empty());
  EXPECT_TRUE(smooth(same, same).x.empty());
}

TEST(ThinLine, KeepsTheEndsAndEverySpike) {
  std::vector<double> y(100'000, 1.0);
  y[123] = 9;
  y[54'321] = -9;
  const Positions kept = thin_line(y, 100);
  EXPECT_LE(kept.size(), 100U);
  EXPECT_TRUE(std::ranges::is_sorted(kept));
  for (const std::size_t i : {0, 123, 54'321, 99'999}) EXPECT_EQ(std::ranges::count(kept, i), 1) << i;
}

TEST(Smooth, ReproducesALineAndFindsABend) {
  const std::vector<double> x = normal_values(50'000, 3);
  std::vector<double> line = x;
  std::vector<double> bend = normal_values(x.size(), 4);
  for (std::size_t i = 0; i < x.size(); ++i) {
    line[i] = 2 - 3 * x[i];
    bend[i] += std::abs(x[i]);
  }
  const Trend straight = smooth(x, line);
  const Trend bent = smooth(x, bend);
  ASSERT_GT(straight.x.size(), 50U);
  for (std::size_t k = 0; k < straight.x.size(); ++k) {
    EXPECT_NEAR(straight.y[k], 2 - 3 * straight.x[k], 1e-9);
    EXPECT_NEAR(bent.y[k], std::abs(bent.x[k]), 0.35);
  }
}

TEST(Smooth, JoinsTheMeansOfTwoGroups) {
  std::vector<double> x;
  std::vector<double> y;
  for (int i = 0; i < 40; ++i) {
    x.push_back(i % 2);
    y.push_back(i);
  }
  const Trend trend = smooth(x, y);
  EXPECT_EQ(trend.x, (std::vector<double>{0, 1}));
  EXPECT_EQ(trend.y, (std::vector<double>{19, 20}));
}

}  // namespace
}  // namespace riata
