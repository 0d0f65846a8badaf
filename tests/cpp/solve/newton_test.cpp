// The solver for any loss and penalty. `GroupLasso` is the example of docs/contributing.md.
#include "reference.hpp"
#include "riata/cross_validation.hpp"
#include "rows/memory_rows.hpp"
#include "solve/newton/proximal_newton.hpp"

namespace riata::test {
namespace {

/// λ‖β‖₂ over each run of `width` coefficients.
class GroupLasso final : public Penalty {
 public:
  GroupLasso(Index blocks, Index width) : blocks_(blocks), width_(width) {}

  [[nodiscard]] Index blocks() const override { return blocks_; }
  [[nodiscard]] Indices coefficients(Index b) const override { return index_range(b * width_, (b + 1) * width_); }
  [[nodiscard]] double value(Index b, double lambda, const Vector& beta) const override {
    return lambda * of(b, beta).norm();
  }
  void proximal_step(Index b, double lambda, double step, Vector& beta) const override {
    const double length = of(b, beta).norm();
    beta.segment(b * width_, width_) *= length > step * lambda ? 1 - step * lambda / length : 0;
  }
  [[nodiscard]] double kkt_violation(Index b, double lambda, const Iterate& at) const override {
    const double violation = of(b, at.beta).isZero(0)
                                 ? std::max(of(b, at.gradient).norm() - lambda, 0.0)
                                 : (of(b, at.gradient) + lambda * of(b, at.beta).normalized()).norm();
    return violation / of(b, at.deviations).norm();
  }
  [[nodiscard]] bool is_unpenalised(Index /*b*/, double lambda) const override { return lambda == 0; }
  [[nodiscard]] bool is_screened(Index b, double lambda, const Iterate& at) const override {
    return of(b, at.beta).isZero(0) && reach(b, at) <= lambda;
  }
  [[nodiscard]] double dual_scale(Index b, double lambda, const Iterate& at) const override {
    return std::min(lambda / reach(b, at) * (1 - 2 * epsilon), 1.0);
  }
  [[nodiscard]] double dual_term(Index b, double lambda, const Iterate& at, double scale) const override {
    if (scale * reach(b, at) > lambda) return infinity;
    return (lambda + scale * error(b, at)) * of(b, at.beta).norm() + scale * of(b, at.gradient).dot(of(b, at.beta));
  }
  [[nodiscard]] std::unique_ptr<Penalty> restricted(IndexSpan coefficients) const override {
    return std::make_unique<GroupLasso>(std::ssize(coefficients) / width_, width_);
  }

 private:
  [[nodiscard]] Vector of(Index b, const Vector& values) const { return values.segment(b * width_, width_); }
  [[nodiscard]] double error(Index b, const Iterate& at) const { return at.rounding * of(b, at.deviations).norm(); }
  [[nodiscard]] double reach(Index b, const Iterate& at) const { return of(b, at.gradient).norm() + error(b, at); }

  Index blocks_;
  Index width_;
};

Path by_newton(Rows& rows, const Loss& loss, const Penalty& penalty, const Values& lambdas,
               const SolverOptions& options = {.tolerance = 1e-9}) {
  Path path = empty_path(rows, 0, 1);
  path.solutions.resize(lambdas.size());
  solve_by_proximal_newton(rows, {0, 1, lambdas}, loss, penalty, options, path);
  return path;
}

Problem two_classes(Index n, Index p, std::uint64_t seed, bool weighted = false, double density = 1) {
  Problem problem = random_problem(n, p, seed, weighted, density);
  const Values noise = random_values(n, seed + 3000);
  for (Index i = 0; i < n; ++i) problem.y[i] = problem.y[i] + 2 * noise[i] > 2.5 ? 1 : 0;
  return problem;
}

Options logistic(double l1_ratio, Values lambdas = {}) {
  Options options = options_for(l1_ratio, std::move(lambdas));
  options.family = Family::binomial;
  return options;
}

/// The problem whose squared loss has the logistic loss's gradient at a solution, and so its optimality conditions.
Problem linearised(Problem problem, const Solution& solution, double* deviance = nullptr) {
  Real sum = 0;
  Real total = 0;
  for (Index i = 0; i < problem.x.rows(); ++i) {
    const Real eta = problem.y[i] - problem.residual(solution, i);
    sum += problem.weight(i) * (std::log1p(std::exp(eta)) - problem.y[i] * eta);
    total += problem.weight(i);
    problem.y[i] += static_cast<double>(eta - 1 / (1 + std::exp(-eta)));
  }
  if (deviance != nullptr) *deviance = static_cast<double>(2 * sum / total);
  return problem;
}

TEST(Newton, GivesTheAnswersOfLeastSquares) {
  const Problem problem = random_problem(60, 9, 1, true);
  Options options = options_for(0.7, {0.5, 0.01, 0});
  options.penalty.factors = {0, 1, 1, 2, 1, 1, 1, 1, 1};
  options.penalty.upper = {1};
  const Dataset data = problem.data();
  MemoryRows rows(data.contents(), true);
  const Path path =
      by_newton(rows, *make_loss(Family::gaussian, {}), ElasticNet(rows, options, 0.7), options.grid.lambdas);
  for (const Solution& solution : path.solutions) {
    EXPECT_EQ(solution.certificate.status, Status::converged) << solution.lambda << ": " << solution.certificate.gap;
  }
  EXPECT_TRUE(same(parameters(path), parameters(fit_path(data, options))));
}

TEST(Newton, MeetsTheLogisticConditionsInEveryStorage) {
  for (const Storage storage : every_storage) {
    const auto seed = static_cast<std::uint64_t>(storage);
    const Problem problem = two_classes(150, seed % 3 == 0 ? 200 : 8, seed, seed % 2 == 1, 0.6);
    Options options = logistic(seed % 4 == 1 ? 0.4 : 1, {0.004, 0.1, 0.03});
    options.fit_intercept = seed != 2;
    options.standardize = seed != 3;
    if (seed == 4) options.penalty.lower = {0};
    if (seed == 5) options.penalty.factors = {0, 0, 1, 1, 1, 3, 1, 1};
    if (seed == 1) options.grid.lambdas.push_back(0);
    const Path path = fit_path(problem.data(Stored(problem.x, storage)), options);
    EXPECT_TRUE(path.converged()) << seed;
    for (const Solution& solution : path.solutions) {
      double deviance = 0;
      const Problem local = linearised(problem, solution, &deviance);
      EXPECT_LT(Reference(local, options).breach(solution), 1e-6) << seed;
      EXPECT_NEAR(solution.deviance, deviance, 1e-12);
      EXPECT_NEAR(solution.training_mse, local.mse(solution), 1e-12);
    }
  }
}

TEST(Newton, BoundsTheExcessOfAnUnfinishedFit) {
  const Problem problem = two_classes(200, 12, 4);
  Options options = logistic(1, {0.01});
  const double least = fit_path(problem.data(), options).solutions[0].certificate.objective;
  for (const Index steps : {1, 2, 3}) {
    options.solver.max_iterations = steps;
    const Certificate found = fit_path(problem.data(), options).solutions[0].certificate;
    EXPECT_EQ(found.status, Status::iteration_limit);
    EXPECT_GT(found.objective, least);
    EXPECT_GE(found.gap, found.objective - least);
  }
}

TEST(Newton, TheGridBeginsWhereTheFirstTermEnters) {
  const Problem problem = two_classes(120, 5, 2, true);
  Options options = logistic(1);
  options.penalty.factors = {0, 1, 1, 1, 1};
  const Path path = fit_path(problem.data(), options);
  const Values first = path.solutions[0].dense(5);
  EXPECT_LT(as_vector(first).tail(4).norm(), 1e-6);
  EXPECT_GT(path.solutions[1].support.size(), 1);
  EXPECT_TRUE(path.converged());
}

TEST(Newton, SeparatedClassesNeverConvergeWithoutAPenalty) {
  Problem problem = two_classes(80, 3, 5);
  for (const bool complete : {true, false}) {
    for (Index i = 0; i < 80; ++i) problem.x(i, 2) = complete || i < 20 ? problem.y[i] : 0;
    EXPECT_FALSE(fit_path(problem.data(), logistic(1, {0})).converged());
    EXPECT_TRUE(fit_path(problem.data(), logistic(1, {1e-3})).converged());
  }
}

TEST(Newton, FoldsAreScoredByTheDevianceOfRefits) {
  const Problem problem = two_classes(90, 6, 6, true);
  Options options = logistic(1, {0.05, 0.005});
  options.validation.folds = 3;
  const CrossValidation found = cross_validate(problem.data(), options);
  const std::vector<Split> splits = make_splits(problem.data(), options);
  for (std::size_t fold = 0; fold < splits.size(); ++fold) {
    const Path path = fit_path(problem.copy_of(splits[fold].train).data(), options);
    for (std::size_t k = 0; k < 2; ++k) {
      double deviance = 0;
      linearised(problem.copy_of(splits[fold].test), path.solutions[k], &deviance);
      EXPECT_NEAR(found.curves[0].scores[k].fold_deviance[fold], deviance, 1e-9);
    }
  }
}

TEST(Newton, TakesANewPenalty) {
  constexpr Index n = 150;
  constexpr Index p = 7;
  constexpr Index classes = 3;
  const Matrix x = random_matrix(n, p, 1);
  const Matrix utility = x.leftCols(classes) + random_matrix(n, classes, 2);
  const Matrix y = (utility.array() == utility.rowwise().maxCoeff().replicate(1, classes).array()).cast<double>();
  const Values codes = to_std(y * Vector::LinSpaced(classes, 0, classes - 1));
  const Dataset data({.x = DenseMatrix::column_major(x.data(), n, p), .y = codes});
  MemoryRows rows(data.contents(), true);
  const auto loss = make_loss(Family::multinomial, {.classes = classes});
  const Path path = by_newton(rows, *loss, GroupLasso(p, classes), {0.1, 0.01});
  EXPECT_TRUE(path.converged());
  EXPECT_EQ(path.solutions[0].support, Indices({0, 1, 2}));
  for (const Solution& solution : path.solutions) {
    ASSERT_EQ(solution.outputs(), classes);
    const Values values = solution.dense(p);
    const Matrix beta = as_vector(values).reshaped(classes, p);
    const Matrix eta =
        plain_inner(x.transpose(), beta.transpose()).rowwise() + as_vector(solution.intercepts).transpose();
    const Matrix errors = (loss->inverse_link(eta) - y) / n;
    EXPECT_LT(largest(errors.colwise().sum()), 1e-8);
    const Matrix gradient = plain_inner(errors, x);
    for (Index j = 0; j < p; ++j) {
      const Vector left = gradient.col(j) + solution.lambda * beta.col(j).normalized();
      EXPECT_LT(left.norm(), beta.col(j).isZero(0) ? solution.lambda : 1e-8);
    }
  }
}

}  // namespace
}  // namespace riata::test
