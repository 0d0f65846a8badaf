// OLS, ridge, its leave-one-out errors and the information criteria.
#include <numbers>

#include "riata/cross_validation.hpp"
#include "solve/reference.hpp"

namespace riata::test {
namespace {

const Options& ols() {
  static const Options options = options_for(1, {0});
  return options;
}

TEST(LeastSquares, SolvesTheNormalEquations) {
  for (const bool intercept : {true, false}) {
    const Problem problem = random_problem(50, 7, 1, true);
    Options options = ols();
    options.fit_intercept = intercept;
    const Path path = fit_path(problem.data(), options);
    EXPECT_TRUE(same(parameters(path), parameters({Reference(problem, options).ridge(0).solution}, 7), 1e-14));
    EXPECT_TRUE(optimal(problem, options, path, 1e-13));
    EXPECT_EQ(path.rank, 7);
    EXPECT_TRUE(path.dependent_terms.empty());
  }
}

TEST(LeastSquares, RecoversAnIllConditionedPolynomial) {
  // Every cell is a whole number below 2⁵³. The residual is a tenth difference, which is orthogonal to all the powers.
  const Values tenth_difference{1, -10, 45, -120, 210, -252, 210, -120, 45, -10, 1};
  for (const double noise : {0.0, 100.0}) {
    Problem problem{Matrix(25, 9), Values(25, 1), {}};
    for (Index i = 0; i < 25; ++i) {
      double power = 1;
      for (Index j = 0; j < 9; ++j) problem.y[i] += problem.x(i, j) = power *= static_cast<double>(i);
      if (i < 11) problem.y[i] += noise * tenth_difference[i];
    }
    for (const Storage storage : {Storage::row_major, Storage::csc}) {
      const Stored stored(problem.x, storage);
      const Path path = fit_path(problem.data(stored), ols());
      EXPECT_EQ(path.rank, 9);
      EXPECT_TRUE(same(parameters(path), Values(10, 1), 1e-9)) << "noise " << noise;
    }
  }
}

TEST(LeastSquares, DependentColumnsShareByLeastNormInTheirOwnUnits) {
  for (const double unit : {1.0, 0x1p-30, 0x1p30}) {
    Problem problem = random_problem(40, 5, 2, true);
    for (Index i = 0; i < 40; ++i) {
      problem.x(i, 2) = 3;
      problem.x(i, 4) = unit * problem.x(i, 1);
    }
    // The least b₁² + b₄² with b₁ + unit·b₄ = b.
    Values expected = parameters({Reference(problem, ols()).ridge(0, {0, 1, 3}).solution}, 5);
    expected[1] /= 1 + unit * unit;
    expected[4] = unit * expected[1];
    const Path path = fit_path(problem.data(), ols());
    EXPECT_TRUE(same(parameters(path), expected, 1e-12)) << unit;
    EXPECT_TRUE(optimal(problem, ols(), path)) << unit;
    EXPECT_EQ(path.rank, 3);
    EXPECT_EQ(path.dependent_terms, (Indices{2, 4}));
  }
}

TEST(LeastSquares, ANearMissIsNotADependence) {
  Problem problem = random_problem(40, 3, 3);
  for (Index i = 0; i < 40; ++i) {
    const double small = std::round(8 * problem.x(i, 1)) * 0x1p-34;
    problem.x(i, 0) = std::round(8 * problem.x(i, 0));
    problem.x(i, 1) = problem.x(i, 0) + small;
    problem.y[i] = 5 + small * 0x1p34;
  }
  const Path path = fit_path(problem.data(), ols());
  EXPECT_EQ(path.rank, 3);
  EXPECT_TRUE(same(parameters(path), {-0x1p34, 0x1p34, 0, 5}));
}

TEST(LeastSquares, WideDataGetsTheExactFitOfLeastNorm) {
  // A β in the span of the centred rows is the shortest with its fitted values. The larger shape is solved by rows.
  for (const auto& [n, p] : {std::pair{12, 30}, {12, 300}, {400, 2000}}) {
    Problem problem = random_problem(n, p, 4);
    Values expected(p + 1, 3);
    for (Index j = 0; j < p; ++j) expected[j] = problem.x(0, j) + problem.x(1, j) - 2 * problem.x(n - 1, j);
    problem.y.assign(n, 3);
    for (Index j = 0; j < p; ++j) {
      for (Index i = 0; i < n; ++i) problem.y[i] += problem.x(i, j) * expected[j];
    }
    const Path path = fit_path(problem.data(), ols());
    EXPECT_TRUE(same(parameters(path), expected)) << path.method;
    EXPECT_EQ(path.rank, n - 1);
    EXPECT_TRUE(path.converged());
  }
}

TEST(LeastSquares, ConstantColumnsLeaveTheMean) {
  const Problem problem{Matrix::Constant(3, 2, 0.1), {1, 2, 6}, {}};
  for (const Options& options : {ols(), options_for(0, {1}), options_for(1, {1}), options_for(1, {0}, Solver::lars)}) {
    EXPECT_TRUE(same(parameters(fit_path(problem.data(), options)), {0, 0, 3}, 1e-15));
  }
}

TEST(Ridge, EitherSideSolvesTheNormalEquations) {
  for (const auto& [p, method] : {std::pair{9, "the Gram matrix"}, {130, "rows' Gram matrix"}}) {
    const Problem problem = random_problem(30, p, 5, true);
    // A few λ are factored one by one, and many share a spectrum.
    for (const int count : {2, 30}) {
      for (const bool plain : {true, false}) {
        Options options = options_for(0);
        options.grid.count = count;
        options.fit_intercept = options.standardize = plain;
        for (Index j = 0; j < p; ++j) options.penalty.factors.push_back(static_cast<double>(1 + j % 4));
        const Path path = fit_path(problem.data(), options);
        EXPECT_PRED2(mentions, path.method, method);
        EXPECT_TRUE(optimal(problem, options, path));
        const Solution& last = path.solutions.back();
        const Solution expected = Reference(problem, options).ridge(last.lambda).solution;
        EXPECT_TRUE(same(parameters({last}, p), parameters({expected}, p)));
      }
    }
  }
}

/// Columns whose units run from 10⁻⁴ to 10⁴.
Problem in_unlike_units() {
  Problem problem = random_problem(40, 5, 6, true);
  for (Index j = 0; j < 5; ++j) {
    for (Index i = 0; i < 40; ++i) problem.x(i, j) *= std::pow(100, j - 2);
  }
  return problem;
}

TEST(Ridge, HoldsInUnlikeUnits) {
  const Problem problem = in_unlike_units();
  Options options = options_for(0);
  options.standardize = false;
  const Path path = fit_path(problem.data(), options);
  const std::vector<Criteria> criteria = information_criteria(problem.data(), path, options);
  EXPECT_TRUE(optimal(problem, options, path, 1e-7));
  const Reference reference(problem, options);
  Values found;
  Values expected;
  for (std::size_t k = 0; k < criteria.size(); ++k) {
    found.push_back(criteria[k].degrees_of_freedom);
    expected.push_back(reference.ridge(path.solutions[k].lambda).freedom + 1);
  }
  EXPECT_TRUE(same(found, expected, 1e-7));
}

/// Each row's residual from a fit to the others, with λW held fixed.
Values residuals_by_refitting(const Problem& problem, const Options& options, double lambda) {
  double total = 0;
  for (const double weight : problem.weights) total += weight;
  Values residuals(problem.y.size());
  for (Index i = 0; i < problem.x.rows(); ++i) {
    if (problem.weights[i] == 0) continue;
    Problem others = problem;
    others.weights[i] = 0;
    const double rescaled = lambda * total / (total - problem.weights[i]);
    residuals[i] = static_cast<double>(problem.residual(Reference(others, options).ridge(rescaled).solution, i));
  }
  return residuals;
}

void check_leave_one_out(const Problem& problem, const Options& options) {
  const LeaveOneOut result = ridge_leave_one_out(problem.data(), options, true)[0];
  EXPECT_FALSE(result.approximate);
  EXPECT_TRUE(optimal(problem, options, result.path));
  const Index n = problem.x.rows();
  const auto used = static_cast<double>(n - std::ranges::count(problem.weights, 0.0));
  for (Index k = 0; k < std::ssize(options.grid.lambdas); ++k) {
    const double lambda = options.grid.lambdas[k];
    const Values expected = residuals_by_refitting(problem, options, lambda);
    EXPECT_TRUE(same({result.residuals.begin() + k * n, result.residuals.begin() + (k + 1) * n}, expected));
    const Problem errors{Matrix(n, 0), expected, problem.weights};
    EXPECT_NEAR(result.mse[k] / errors.mse({}), 1, 1e-9);

    const Reference::Linear fit = Reference(problem, options).ridge(lambda);
    const double freedom = fit.freedom + (options.fit_intercept ? 1 : 0);
    EXPECT_NEAR(result.degrees_of_freedom[k], freedom, 1e-9);
    EXPECT_NEAR(result.gcv[k] * std::pow(1 - freedom / used, 2) / problem.mse(fit.solution), 1, 1e-8);
  }
}

TEST(Ridge, LeaveOneOutEqualsRefitting) {
  for (const Index p : {5, 30}) {
    const Problem problem = random_problem(18, p, 7, true);
    for (const bool intercept : {true, false}) {
      SCOPED_TRACE(testing::Message() << p << " terms, intercept " << intercept);
      Options options = options_for(0, {0.01, 3});
      options.standardize = false;
      options.fit_intercept = intercept;
      check_leave_one_out(problem, options);
      options.penalty.factors.assign(p, 2);
      options.penalty.factors[1] = 0;
      check_leave_one_out(problem, options);
    }
    EXPECT_TRUE(ridge_leave_one_out(problem.data())[0].approximate);
  }
}

TEST(Ridge, AFaintPenaltyGivesTheLeastNormDespiteEqualRowsAndColumns) {
  for (const Index p : {6, 150}) {
    Problem problem = random_problem(18, p, 11);
    problem.x.row(1) = problem.x.row(0);
    problem.x.col(3) = problem.x.col(2);
    Options options = options_for(0, {1e-18});
    options.standardize = false;
    const Values expected = fit_path(problem.data(), ols()).solutions[0].dense(p);
    EXPECT_TRUE(same(fit_path(problem.data(), options).solutions[0].dense(p), expected)) << p;
    EXPECT_TRUE(same(ridge_leave_one_out(problem.data(), options)[0].path.solutions[0].dense(p), expected)) << p;
  }
}

TEST(Criteria, FollowTheHatMatrixAndTheLikelihood) {
  for (const Index p : {8, 60}) {
    const Problem problem = random_problem(30, p, 8);
    for (const double mix : {1.0, 0.5, 0.0}) {
      const Options options = options_for(mix, {0.5, 0.05});
      const Path path = fit_path(problem.data(), options);
      const std::vector<Criteria> criteria = information_criteria(problem.data(), path, options);
      for (std::size_t k = 0; k < 2; ++k) {
        const Solution& solution = path.solutions[k];
        const double freedom = Reference(problem, options).ridge(solution.lambda, solution.support).freedom + 1;
        const double deviance = 30 * std::log(2 * std::numbers::pi * problem.mse(solution)) + 30;
        EXPECT_NEAR(criteria[k].degrees_of_freedom, freedom, 1e-9);
        EXPECT_NEAR(criteria[k].aic, deviance + 2 * freedom, 1e-8);
        EXPECT_NEAR(criteria[k].bic, deviance + std::log(30) * freedom, 1e-8);
      }
    }
  }
}

TEST(Criteria, AnExactFitHasNone) {
  const Problem problem = random_problem(6, 10, 9);
  const Criteria criteria = information_criteria(problem.data(), fit_path(problem.data(), ols()), ols())[0];
  EXPECT_EQ(criteria.degrees_of_freedom, 6);
  EXPECT_TRUE(std::isnan(criteria.aic));
}

}  // namespace
}  // namespace riata::test
