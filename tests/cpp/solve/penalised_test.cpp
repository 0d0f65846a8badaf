// The lasso and elastic net, against closed forms and the optimality conditions.
#include <bit>

#include "solve/reference.hpp"

namespace riata::test {
namespace {

constexpr std::array exact_solvers{Solver::automatic, Solver::coordinate_descent, Solver::lars};

TEST(Penalised, OrthogonalColumnsAreShrunkOneByOne) {
  // Columns of a Hadamard matrix, moved and stretched: column j has the deviation j + 1.
  const Values truth{3, -2, 0.5, -0.125, 0};
  Problem problem{Matrix(8, 5), Values(8, 7), {}};
  for (unsigned i = 0; i < 8; ++i) {
    for (unsigned j = 0; j < 5; ++j) {
      const double sign = std::popcount(i & (j + 1)) % 2 == 0 ? 1 : -1;
      problem.x(i, j) = 10 + sign * (j + 1);
      problem.y[i] += sign * truth[j];
    }
  }
  constexpr double lambda = 0.6;
  for (const Solver method : exact_solvers) {
    for (const double mix : {1.0, 0.5, 0.0}) {
      for (const bool standardize : {true, false}) {
        Options options = options_for(mix, {lambda}, method);
        options.standardize = standardize;
        Values expected;
        double intercept = 7;
        for (int j = 0; j < 5; ++j) {
          const double deviation = j + 1;
          const double s = standardize ? deviation : 1;
          const double excess = std::max(std::abs(truth[j]) * deviation - lambda * mix * s, 0.0);
          expected.push_back(std::copysign(excess, truth[j]) / (deviation * deviation + lambda * (1 - mix) * s * s));
          intercept -= 10 * expected.back();
        }
        expected.push_back(intercept);
        EXPECT_TRUE(same(parameters(fit_path(problem.data(), options)), expected, 1e-13));
      }
    }
  }
}

/// Draws awkward data and options from a seed.
class Lottery {
 public:
  explicit Lottery(std::uint64_t seed) : seed_(seed), engine_(seed) {}

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }

  Problem problem() {
    const auto n = pick<Index>({1, 2, 3, 8, 25, 60, 150});
    const auto p = pick<Index>({1, 2, 5, 12, 40, 135, 260});
    const bool weighted = pick({false, true});
    Problem drawn = random_problem(n, p, seed_, weighted, pick({1.0, 1.0, 0.2}));
    const bool ties = pick({false, false, true});
    const bool units = pick({false, true});
    for (Index j = 0; j < p; ++j) {
      // Powers of two and small whole offsets keep every cell a float32.
      const double unit = units ? pick({0x1p-10, 1.0, 0x1p10}) : 1;
      const double offset = pick({0.0, 0.0, 0.0, 20.0});
      const int kind = pick({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2});
      for (Index i = 0; i < n; ++i) {
        double& cell = drawn.x(i, j);
        cell = unit * static_cast<float>((ties ? std::round(cell) : cell) + offset);
        if (kind == 1) cell = offset;
        if (kind == 2) cell = drawn.x(i, j / 2);
      }
    }
    const double unit = pick({1e-4, 1.0, 1e5});
    for (double& value : drawn.y) value = unit * (ties ? std::round(value) : value);
    return drawn;
  }

  Options options(Index terms) {
    Options drawn = options_for(pick({1.0, 1.0, 0.9, 0.3, 0.0}));
    drawn.fit_intercept = pick({true, true, false});
    drawn.standardize = pick({true, false});
    drawn.grid.count = pick({2, 8});
    drawn.grid.min_ratio = pick({0.1, 1e-3});
    const bool factors = pick({false, true});
    const bool bounds = pick({false, false, true});
    for (Index j = 0; j < terms; ++j) {
      if (factors) drawn.penalty.factors.push_back(j < 3 ? pick({0.0, 1.0}) : pick({0.5, 1.0, 3.0}));
      if (!bounds) continue;
      drawn.penalty.lower.push_back(j < 4 ? pick({-infinity, -0.5, 0.0, 0.125}) : pick({-infinity, 0.0}));
      drawn.penalty.upper.push_back(pick({infinity, infinity, 0.125, 1.0}));
    }
    return drawn;
  }

 private:
  std::uint64_t seed_;
  std::mt19937_64 engine_;
};

TEST(Penalised, RandomProblemsMeetTheOptimalityConditions) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Lottery lottery(seed);
    const Problem problem = lottery.problem();
    const Options options = lottery.options(problem.x.cols());
    const Storage storage = every_storage[seed % every_storage.size()];
    const Stored stored(problem.x, storage);
    EXPECT_TRUE(optimal(problem, options, fit_path(problem.data(stored), options), 1e-7))
        << "seed " << seed << ", " << problem.x.rows() << " x " << problem.x.cols() << ", l1_ratio "
        << options.penalty.l1_ratio << ", standardize " << options.standardize;
  }
}

TEST(Penalised, StorageDoesNotChangeTheAnswer) {
  for (const auto& [n, p] : {std::pair{90, 12}, {40, 300}}) {
    const Problem problem = random_problem(n, p, 1, true, 0.4);
    for (const double mix : {1.0, 0.5, 0.0}) {
      const Options options = options_for(mix, {0.5, 0.05, 0});
      const Path expected = fit_path(problem.data(), options);
      EXPECT_TRUE(optimal(problem, options, expected));
      for (const Storage storage : every_storage) {
        const Stored stored(problem.x, storage);
        EXPECT_TRUE(same(parameters(fit_path(problem.data(stored), options)), parameters(expected)))
            << n << " rows, l1_ratio " << mix << ", storage " << static_cast<int>(storage);
      }
    }
  }
}

TEST(Penalised, TheWorkingSetAgreesWithTheGramMatrix) {
  // Columns of zeros change nothing but the route.
  const Problem narrow = random_problem(70, 100, 2, true);
  Problem padded{Matrix::Zero(70, 400), narrow.y, narrow.weights};
  std::copy_n(narrow.x.data(), narrow.x.size(), padded.x.data());
  for (const double mix : {1.0, 0.4}) {
    const Options options = options_for(mix, {1, 0.3, 0.1, 0.01, 0.001});
    const Path by_gram = fit_path(narrow.data(), options);
    const Path by_set = fit_path(padded.data(), options);
    EXPECT_PRED2(mentions, by_gram.method, "Gram matrix");
    EXPECT_PRED2(mentions, by_set.method, "working set");
    EXPECT_TRUE(same(parameters(by_set), parameters(by_gram.solutions, 400)));
  }
}

TEST(Penalised, LargerSparseDataAgreesWithItsDenseCopy) {
  const Problem problem = random_problem(1200, 1000, 3, true, 0.01);
  const Stored sparse(problem.x, Storage::csr);
  for (const double mix : {1.0, 0.2}) {
    Options options = options_for(mix);
    options.grid = {.count = 10, .min_ratio = 0.01};
    const Path by_set = fit_path(problem.data(sparse), options);
    const Path by_gram = fit_path(problem.data(), options);
    EXPECT_PRED2(mentions, by_set.method, "working set");
    EXPECT_PRED2(mentions, by_gram.method, "Gram matrix");
    EXPECT_TRUE(by_set.converged());
    const Reference reference(problem, options);
    EXPECT_LT(reference.breach(by_gram.solutions.back()), 1e-9);
    for (std::size_t k = 0; k < 10; ++k) {
      const double least = reference.objective(by_gram.solutions[k]);
      EXPECT_NEAR(reference.objective(by_set.solutions[k]), least, 1e-6 * least);
    }
  }
}

TEST(Penalised, AWidePathReadsXAtMostFifteenTimes) {
  Problem problem{Matrix(500, 50'000), random_values(500, 4), {}};
  std::mt19937_64 engine(4);
  std::generate_n(problem.x.data(), problem.x.size(), [&] { return static_cast<std::int32_t>(engine()) * 0x1p-30; });
  for (Index j = 0; j < 30; ++j) {
    for (Index i = 0; i < 500; ++i) problem.y[i] += problem.x(i, 1000 * j) / static_cast<double>(1 + j % 3);
  }
  const Options options;
  const Path path = fit_path(problem.data(), options);
  ASSERT_EQ(path.solutions.size(), 100U);
  EXPECT_LE(path.passes, 15);
  EXPECT_TRUE(path.converged());
  const Reference reference(problem, options);
  EXPECT_LT(reference.breach(path.solutions[40]), 1e-9);
  EXPECT_LT(reference.breach(path.solutions[99]), 1e-9);
}

/// Neighbouring columns are much alike, so that sweeps are slow.
Problem correlated_problem(Index n, Index p) {
  Problem problem = random_problem(n, p, 5, true);
  for (Index j = 1; j < p; ++j) {
    for (Index i = 0; i < n; ++i) problem.x(i, j) = 0.95 * problem.x(i, j - 1) + 0.3 * problem.x(i, j);
  }
  return problem;
}

/// Stops each solver early, and compares what it claims with the true distance from the optimum.
void check_early_stops(const Problem& problem, Options options) {
  const Reference reference(problem, options);
  const Path exact = fit_path(problem.data(), options);
  ASSERT_TRUE(optimal(problem, options, exact, 1e-8));
  const double least = reference.objective(exact.solutions[0]);
  for (const Solver method : {Solver::automatic, Solver::coordinate_descent}) {
    for (const Index limit : {1, 3, 20, 200}) {
      options.solver = {.method = method, .max_iterations = limit};
      const Solution solution = fit_path(problem.data(), options).solutions[0];
      const Certificate& certificate = solution.certificate;
      const double excess = reference.objective(solution) - least;
      SCOPED_TRACE(testing::Message() << "solver " << static_cast<int>(method) << ", " << limit << " iterations");
      EXPECT_EQ(certificate.kind, Certificate::Kind::duality_gap);
      EXPECT_LE(excess, certificate.gap + 1e-9 * least);
      EXPECT_TRUE(certificate.status == Status::iteration_limit || excess <= 1e-6 * least) << excess;
    }
  }
}

TEST(Certificate, TheGapBoundsTheExcessOfAnEarlyStop) {
  for (const Index p : {20, 200}) {
    const Problem problem = correlated_problem(50, p);
    for (const double mix : {1.0, 0.5}) {
      SCOPED_TRACE(testing::Message() << p << " terms, l1_ratio " << mix);
      Options options = options_for(mix, {0.01});
      check_early_stops(problem, options);
      options.penalty.lower = {-0.25};
      check_early_stops(problem, options);
      options.penalty.lower.clear();
      options.penalty.factors.assign(p, 1);
      options.penalty.factors[0] = options.penalty.factors[1] = 0;
      check_early_stops(problem, options);
    }
  }
}

TEST(Certificate, NearlyEqualUnpenalisedColumnsCannotHideAnExcess) {
  // y follows the small difference of two columns, so their slopes are slight while much is still to gain.
  Problem problem = random_problem(60, 4, 6);
  for (Index i = 0; i < 60; ++i) problem.x(i, 1) = problem.x(i, 0) + 1e-3 * problem.x(i, 1);
  Options options = options_for(1, {10});
  options.penalty.factors = {0, 0, 1, 1};
  check_early_stops(problem, options);
}

TEST(Certificate, AnIterationLimitIsReportedWithTheTextbookGap) {
  const Problem problem = correlated_problem(50, 20);
  Options options = options_for(1, {0.01}, Solver::coordinate_descent);
  options.solver.max_iterations = 2;
  const Path path = fit_path(problem.data(), options);
  const Solution& solution = path.solutions[0];
  EXPECT_FALSE(path.converged());
  EXPECT_EQ(solution.iterations, 2);
  EXPECT_NEAR(solution.certificate.gap / Reference(problem, options).lasso_gap(solution), 1, 1e-9);
}

TEST(Certificate, CoordinateDescentMeetsItsTolerance) {
  for (const Index p : {20, 200}) {
    const Problem problem = correlated_problem(50, p);
    Options options = options_for(1, {0.3, 0.03}, Solver::coordinate_descent);
    const Reference reference(problem, options);
    for (const double tolerance : {1e-3, 1e-7}) {
      options.solver.tolerance = tolerance;
      const Path path = fit_path(problem.data(), options);
      EXPECT_PRED2(mentions, path.method, "coordinate descent");
      EXPECT_TRUE(path.converged());
      for (const Solution& solution : path.solutions) {
        EXPECT_LE(reference.lasso_gap(solution), 1.01 * tolerance * reference.objective(solution));
      }
    }
  }
}

TEST(Certificate, WithoutAPenaltyItIsTheOptimalityResidual) {
  const Problem problem = correlated_problem(50, 20);
  Options options = options_for(1, {0}, Solver::coordinate_descent);
  options.solver.max_iterations = 2;
  const Solution early = fit_path(problem.data(), options).solutions[0];
  EXPECT_EQ(early.certificate.kind, Certificate::Kind::optimality_residual);
  EXPECT_EQ(early.certificate.status, Status::iteration_limit);
  EXPECT_NEAR(early.certificate.gap, Reference(problem, options).breach(early), 1e-12);
}

TEST(Penalised, BoundsHoldWhereTheyExcludeZero) {
  for (const Index p : {8, 200}) {
    const Problem problem = random_problem(40, p, 7, true);
    for (const double mix : {1.0, 0.5, 0.0}) {
      Options options = options_for(mix, {1000, 0.1, 0.01, 0});
      options.penalty.lower.assign(p, 0);
      options.penalty.upper.assign(p, infinity);
      options.penalty.lower[1] = 0.5;
      options.penalty.lower[2] = -3;
      options.penalty.upper[2] = -1;
      options.penalty.lower[4] = options.penalty.upper[4] = 0.75;
      const Path path = fit_path(problem.data(), options);
      EXPECT_TRUE(optimal(problem, options, path)) << p << " terms, l1_ratio " << mix;
      EXPECT_EQ(path.solutions[0].dense(p)[1], 0.5);
      EXPECT_EQ(path.solutions[0].dense(p)[2], -1);
    }
  }
}

TEST(Penalised, AWholeWeightRepeatsItsRowAndZeroRemovesIt) {
  for (const Index p : {6, 200}) {
    Problem weighted = random_problem(45, p, 8);
    Indices rows;
    for (Index i = 0; i < 45; ++i) {
      weighted.weights.push_back(static_cast<double>(i % 3));
      rows.insert(rows.end(), i % 3, i);
    }
    Problem repeated = weighted.copy_of(rows);
    repeated.weights.clear();
    weighted.x(3, 0) = 1e30;
    weighted.y[6] = -1e30;
    for (const double mix : {1.0, 0.5, 0.0}) {
      const Options options = options_for(mix, {0.4, 0.02, 0});
      EXPECT_TRUE(same(parameters(fit_path(weighted.data(), options)), parameters(fit_path(repeated.data(), options))));
    }
  }
}

TEST(Penalised, TargetsThatShareXAgreeWithSeparateFits) {
  for (const Index p : {6, 200}) {
    const Problem problem = random_problem(30, p, 9, true);
    const Values targets = random_values(90, 10);
    const Dataset data({.x = problem.arrays().x, .y = targets, .weights = problem.weights, .targets = 3});
    for (Options options : {options_for(1), options_for(0.5, {0.1, 0}), options_for(0)}) {
      options.grid.count = 12;
      const std::vector<Path> paths = fit_paths(data, options);
      ASSERT_EQ(paths.size(), 3U);
      for (Index t = 0; t < 3; ++t) {
        const Problem alone{problem.x, {targets.begin() + 30 * t, targets.begin() + 30 * (t + 1)}, problem.weights};
        EXPECT_TRUE(same(parameters(paths[t]), parameters(fit_path(alone.data(), options))));
      }
    }
    EXPECT_TRUE(refuses([&] { return fit_path(data); }, "one target"));
  }
}

TEST(Penalised, AWarmStartSavesWorkAndKeepsTheAnswer) {
  for (const Index p : {20, 200}) {
    const Problem problem = correlated_problem(50, p);
    Options options = options_for(0.8, {0.02});
    const Path cold = fit_path(problem.data(), options);
    options.solver.start = random_values(p, 11);
    EXPECT_TRUE(same(parameters(fit_path(problem.data(), options)), parameters(cold)));
    options.solver = {.method = Solver::coordinate_descent, .start = cold.solutions[0].dense(p)};
    EXPECT_EQ(fit_path(problem.data(), options).solutions[0].iterations, 0);
  }
}

TEST(Grid, AGivenOneKeepsItsOrderAndRepeats) {
  const Values lambdas{0.01, 0, 5, 0.3, 0.01, 0};
  for (const Index p : {10, 200}) {
    const Problem problem = random_problem(40, p, 12);
    for (const Solver method : exact_solvers) {
      Options options = options_for(0.7, lambdas, method);
      options.solver.tolerance = 1e-13;
      const Path path = fit_path(problem.data(), options);
      ASSERT_EQ(path.solutions.size(), lambdas.size());
      for (std::size_t k = 0; k < lambdas.size(); ++k) EXPECT_EQ(path.solutions[k].lambda, lambdas[k]);
      EXPECT_TRUE(optimal(problem, options, path, 1e-6));
    }
  }
}

TEST(Grid, TheAutomaticOneStartsWhereTheFirstTermEnters) {
  for (const auto& [p, ratio] : {std::pair{10, 1e-4}, {200, 1e-2}}) {
    const Problem problem = random_problem(40, p, 13, true);
    Options options;
    const double entry = Reference(problem, options).entry_lambda();
    const Path path = fit_path(problem.data(), options);
    for (int k = 0; k < 100; ++k) EXPECT_NEAR(path.solutions[k].lambda / entry / std::pow(ratio, k / 99.0), 1, 1e-12);
    EXPECT_TRUE(path.solutions[0].support.empty());

    options.penalty.factors.assign(p, 1);
    options.penalty.factors[0] = 0;
    options.grid = {.count = 2, .min_ratio = 0.999};
    const Path with_free_term = fit_path(problem.data(), options);
    EXPECT_EQ(with_free_term.solutions[0].support, Indices{0});
    EXPECT_EQ(with_free_term.solutions[1].support.size(), 2U);
  }
}

}  // namespace
}  // namespace riata::test
