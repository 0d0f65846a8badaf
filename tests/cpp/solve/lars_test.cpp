// The piecewise-linear path: optimal at each knot, and on the straight lines between them.
#include "solve/reference.hpp"

namespace riata::test {
namespace {

/// Adds the midpoint of each stretch, where a missed knot would show.
Path with_midpoints(const Problem& problem, const Options& options, Path path) {
  const Reference reference(problem, options);
  for (std::size_t k = path.solutions.size() - 1; k > 0; --k) {
    const Solution& before = path.solutions[k - 1];
    const Solution& after = path.solutions[k];
    EXPECT_GT(before.lambda, after.lambda);
    Solution middle{.lambda = (before.lambda + after.lambda) / 2,
                    .intercept = (before.intercept + after.intercept) / 2,
                    .support = index_range(0, path.terms),
                    .coefficients = before.dense(path.terms)};
    const Values next = after.dense(path.terms);
    for (Index j = 0; j < path.terms; ++j) middle.coefficients[j] = (middle.coefficients[j] + next[j]) / 2;
    middle.training_mse = problem.mse(middle);
    middle.certificate.objective = reference.objective(middle);
    path.solutions.push_back(middle);
  }
  return path;
}

testing::AssertionResult whole_path_is_optimal(const Problem& problem, const Options& options = {}) {
  const Path path = lars_path(problem.data(), options);
  if (path.solutions.back().lambda != 0) return testing::AssertionFailure() << "the path ends early";
  return optimal(problem, options, with_midpoints(problem, options, path), 1e-8);
}

TEST(Lars, RunsFromZeroToLeastSquares) {
  const Problem problem = random_problem(50, 12, 1, true);
  const Options options;
  const Reference reference(problem, options);
  const Path path = lars_path(problem.data());
  EXPECT_TRUE(path.solutions[0].support.empty());
  EXPECT_NEAR(path.solutions[0].lambda, reference.entry_lambda(), 1e-13);
  EXPECT_TRUE(same(parameters({path.solutions.back()}, 12), parameters({reference.ridge(0).solution}, 12)));
  EXPECT_TRUE(whole_path_is_optimal(problem));
}

TEST(Lars, HoldsUnderTiesDependenceAndWidth) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const auto n = static_cast<Index>(4 + seed % 5 * 5);
    const auto p = static_cast<Index>(4 + seed % 7 * 6);
    Problem problem = random_problem(n, p, seed, seed % 4 == 0);
    for (Index i = 0; i < n; ++i) {
      // A few small whole values make exact ties common.
      for (Index j = 0; j < p && seed % 2 == 1; ++j) problem.x(i, j) = problem.x(i, j) > 0 ? 1 : 0;
      if (seed % 2 == 1) problem.y[i] = std::round(problem.y[i] / 2);
      problem.x(i, 2) = problem.x(i, 0);
      problem.x(i, 3) = (problem.x(i, 0) - problem.x(i, 1)) / 2;
    }
    Options options;
    options.standardize = seed % 3 == 0;
    options.fit_intercept = seed % 11 != 0;
    EXPECT_TRUE(whole_path_is_optimal(problem, options)) << "seed " << seed;
    options.penalty.lower = {0};
    EXPECT_TRUE(whole_path_is_optimal(problem, options)) << "non-negative, seed " << seed;
  }
}

TEST(Lars, TakesAnyUnits) {
  for (const double y_unit : {1e-12, 1e12}) {
    Problem problem = random_problem(30, 7, 2);
    for (Index i = 0; i < 30; ++i) {
      problem.y[i] *= y_unit;
      for (Index j = 0; j < 7; ++j) problem.x(i, j) *= std::pow(1000, j - 3);
    }
    Options options;
    for (const bool standardize : {true, false}) {
      options.standardize = standardize;
      EXPECT_TRUE(whole_path_is_optimal(problem, options)) << y_unit << ", standardize " << standardize;
    }
  }
}

TEST(Lars, TakesPenaltyFactorsAndSparseStorage) {
  const Problem problem = random_problem(25, 150, 3, true, 0.5);
  Options options;
  for (int j = 0; j < 150; ++j) options.penalty.factors.push_back(j == 9 ? 0 : 1 + j % 3);
  EXPECT_TRUE(whole_path_is_optimal(problem, options));
  const Stored sparse(problem.x, Storage::csr);
  EXPECT_TRUE(
      same(parameters(lars_path(problem.data(sparse), options)), parameters(lars_path(problem.data(), options))));
}

TEST(Lars, LeastAngleKeepsItsTermsEquallyCorrelated) {
  const Problem problem = random_problem(20, 40, 4);
  const Options options;
  const Reference reference(problem, options);
  const Path path = lars_path(problem.data(), options, {.method = LarsMethod::least_angle});
  ASSERT_EQ(path.solutions.size(), 20U);
  for (std::size_t k = 0; k < 20; ++k) {
    const Solution& knot = path.solutions[k];
    const std::vector<Real> g = reference.correlations(knot);
    const auto scaled = [&](Index j) { return static_cast<double>(std::abs(g[j])) / reference.deviation(j); };
    EXPECT_EQ(knot.support.size(), k);
    for (const Index j : knot.support) EXPECT_NEAR(scaled(j), knot.lambda, 1e-10);
    for (Index j = 0; j < 40; ++j) EXPECT_LE(scaled(j), knot.lambda + 1e-10);
  }
}

TEST(Lars, TheElasticNetEndsAtItsOptimum) {
  for (const Index p : {10, 150}) {
    const Problem problem = random_problem(25, p, 5, true);
    Options options = options_for(0.4, {0.5, 0.02}, Solver::lars);
    for (const double lower : {-infinity, 0.0}) {
      options.penalty.lower = {lower};
      EXPECT_TRUE(optimal(problem, options, fit_path(problem.data(), options)));
      Path path = lars_path(problem.data(), options, {.min_lambda = 0.02});
      path.solutions.erase(path.solutions.begin(), path.solutions.end() - 1);
      EXPECT_EQ(path.solutions[0].lambda, 0.02);
      EXPECT_TRUE(optimal(problem, options, path));
    }
  }
}

TEST(Lars, StopsWhereItIsAskedTo) {
  const Problem problem = random_problem(50, 12, 6);
  const std::vector<Solution> knots = lars_path(problem.data()).solutions;
  const Values first_four = parameters({knots.begin(), knots.begin() + 4}, 12);
  EXPECT_TRUE(same(parameters(lars_path(problem.data(), {}, {.max_terms = 3})), first_four));
  EXPECT_TRUE(same(parameters(lars_path(problem.data(), {}, {.max_steps = 3})), first_four));
  EXPECT_TRUE(same(parameters(lars_path(problem.data(), {}, {.min_lambda = knots[3].lambda})), first_four));
}

TEST(Lars, RefusesWhatItCannotFollow) {
  const Problem problem = random_problem(10, 3, 7);
  Options bounded;
  bounded.penalty.upper = {2};
  EXPECT_TRUE(refuses([&] { return lars_path(problem.data(), bounded); }, "term 0 is kept within"));
  EXPECT_TRUE(refuses([&] { return lars_path(problem.data(), options_for(0)); }, "l1_ratio is 0"));
  EXPECT_TRUE(refuses([&] { return lars_path(problem.data(), {}, {.min_lambda = -1}); }, "min_lambda is -1"));
}

}  // namespace
}  // namespace riata::test
