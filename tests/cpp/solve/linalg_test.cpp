// The factor that the active set and LARS keep up to date, and the kernels that refine OLS.
#include "simd/targets.hpp"
// The choice of targets must come first.
#include <hwy/targets.h>

#include "linalg/cholesky.hpp"
#include "simd/doubled.hpp"
#include "solve/reference.hpp"

namespace riata::test {
namespace {

double shift_of(Index member) { return static_cast<double>(member % 3); }

Indices append(Cholesky& factor, const Matrix& h, const Indices& candidates) {
  Values shifts(candidates.size());
  std::ranges::transform(candidates, shifts.begin(), shift_of);
  return factor.append_from(h, candidates, shifts);
}

/// Compares with the textbook factor of the same members, and solves for a known vector.
void check_factor(const Cholesky& factor, const Matrix& h) {
  const Indices& members = factor.members();
  const Index size = factor.size();
  const auto entry = [&](Index i, Index j) { return h(members[i], members[j]) + (i == j ? shift_of(members[i]) : 0); };
  std::vector<std::vector<Real>> fresh(size, std::vector<Real>(size));
  const ConstMatrixRef lower = factor.lower();
  Real worst = 0;
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) {
      Real left = entry(i, j);
      for (Index k = 0; k < j; ++k) left -= fresh[i][k] * fresh[j][k];
      fresh[i][j] = i == j ? std::sqrt(left) : left / fresh[j][j];
      worst += std::abs(lower(i, j) - fresh[i][j]);
    }
  }
  EXPECT_LT(worst, 1e-9);

  const Values x = random_values(size, 2);
  Values b(size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) b[i] += entry(i, j) * x[j];
  }
  factor.solve(b.data());
  EXPECT_TRUE(same(b, x, 1e-12));
}

TEST(Cholesky, AppendingAndRemovingEqualsAFreshFactor) {
  const Matrix x = random_matrix(400, 200, 1);
  const Matrix h = plain_inner(x, x);
  Cholesky factor;
  Indices members;
  Index next = 0;
  // One column, a few, and more than a block; then the first, the last, runs and scattered positions.
  const std::vector<std::pair<Index, Indices>> steps{
      {1, {0}}, {2, {}}, {40, {0, 1, 2, 41}}, {5, {7, 8, 20}}, {1, {40}}, {130, {0, 33, 34, 100, 169}}, {21, {185}}};
  for (const auto& [count, positions] : steps) {
    EXPECT_TRUE(append(factor, h, index_range(next, next + count)).empty());
    for (Index k = 0; k < count; ++k) members.push_back(next++);
    check_factor(factor, h);
    factor.remove(positions);
    for (auto k = std::ssize(positions); k-- > 0;) members.erase(members.begin() + positions[k]);
    ASSERT_EQ(factor.members(), members);
    check_factor(factor, h);
  }
}

TEST(Cholesky, RefusesADependentColumnUntilItsCauseLeaves) {
  Matrix x = random_matrix(30, 10, 3);
  for (Index i = 0; i < 30; ++i) x(i, 6) = x(i, 0) - 2 * x(i, 3);
  const Matrix h = plain_inner(x, x);
  Cholesky factor;
  EXPECT_EQ(append(factor, h, {0, 3, 6, 9}), Indices{6});
  check_factor(factor, h);
  factor.remove(Indices{1});
  EXPECT_TRUE(append(factor, h, {6}).empty());
  check_factor(factor, h);
}

/// (1 + kε)(1 − kε) = 1 − k²ε², whose last term is lost in one double and exact in two.
void check_doubled_kernels(Index n) {
  constexpr double step = 0x1p-40;
  Values x(n);
  Values high(n);
  Values low(n);
  double lost = 0;
  for (Index k = 0; k < n; ++k) {
    const double small = static_cast<double>(k + 1) * step;
    x[k] = 1 + small;
    high[k] = 1 - small;
    lost -= small * small;
  }
  const simd::Doubled dot = simd::dot_doubled(x.data(), high.data(), low.data(), n);
  EXPECT_EQ((dot.high - static_cast<double>(n)) + dot.low, lost);

  high.assign(n, -1);
  low.assign(n, step * step);
  simd::add_scaled_doubled(1 - step, x.data(), high.data(), low.data(), n);
  for (Index k = 0; k < n; ++k) {
    // −1 + ε² + (1 − ε)(1 + (k + 1)ε) = kε − kε²
    EXPECT_EQ((high[k] - static_cast<double>(k) * step) + low[k], -static_cast<double>(k) * step * step);
  }
}

TEST(Doubled, EveryInstructionSetKeepsWhatADoubleLoses) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    for (const Index n : {1, 7, 8, 37, 100}) {
      SCOPED_TRACE(testing::Message() << hwy::TargetName(target) << ", length " << n);
      check_doubled_kernels(n);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace riata::test
