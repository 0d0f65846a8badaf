#include <hwy/targets.h>

#include "problem.hpp"

namespace riata::test {
namespace {

TEST(Optimum, IsReachedByEveryVariantUpdateAndModel) {
  const Problem problem(600, 9, 1);
  for (const Solver method : every_variant) {
    for (const Optimizer optimizer :
         {Optimizer::automatic, Optimizer::plain, Optimizer::momentum, Optimizer::nesterov, Optimizer::adam}) {
      for (const auto& [lambda, mix] : {std::pair(0.0, 1.0), {0.3, 0.0}, {0.1, 1.0}, {0.1, 0.5}}) {
        SCOPED_TRACE(testing::Message() << int(method) << ' ' << int(optimizer) << ' ' << lambda << ' ' << mix);
        Options options = descent_options(method, lambda, mix);
        options.descent.optimizer = optimizer;
        const Solution found = problem.fit(options);
        const double objective = problem.objective(found, options);
        EXPECT_LT(problem.excess(found, options), 1e-4);
        EXPECT_EQ(found.certificate.status, Status::converged);
        EXPECT_NEAR(found.certificate.objective, objective, 1e-10);
        EXPECT_EQ(found.history.advice, "");
        if (lambda > 0) {
          EXPECT_LE(problem.excess(found, options) * objective, found.certificate.gap + 1e-9);
        }
      }
    }
  }
}

TEST(Optimum, IsReachedWithWeightsBoundsFactorsAndNoIntercept) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Problem problem(300, 6, 10 * seed, seed % 5 == 0 ? 0.3 : 1);
    problem.weights = (2 * random_matrix(300, 1, seed, 0.9)).cwiseAbs().array().cube();
    problem.x.col(4).setConstant(0.1);
    Options options = descent_options(every_variant[seed % 3], 0.05, 0.7);
    options.standardize = seed % 2 == 0;
    options.fit_intercept = seed % 8 != 0;
    options.penalty.factors = {1, 0, 2, 1, 1, 0.5};
    options.penalty.lower = {-1, 0.01, -1, 0, -1, -1};
    options.penalty.upper = {2};
    const Solution found = problem.fit(options);
    EXPECT_LT(problem.excess(found, options), 1e-3) << seed;
    EXPECT_GE((problem.beta(found) - as_vector(options.penalty.lower)).minCoeff(), 0);
    EXPECT_LE(problem.beta(found).maxCoeff(), 2);
  }
}

TEST(Optimum, IsReachedAlongAPathInAnyOrder) {
  const Problem problem(500, 8, 2);
  for (const Solver method : every_variant) {
    Options options = descent_options(method, 0, 0.5);
    options.grid.lambdas = {0.01, 100, 0, 0.3, 1};
    const Path path = fit_path(problem.data(), options);
    for (std::size_t k = 0; k < path.solutions.size(); ++k) {
      EXPECT_EQ(path.solutions[k].lambda, options.grid.lambdas[k]);
      EXPECT_LT(problem.excess(path.solutions[k], options), 1e-4);
    }
    EXPECT_TRUE(path.solutions[1].support.empty());
  }
}

TEST(Optimum, IsReachedInSpiteOfExtremeRowsAndOffsets) {
  Problem problem(3000, 6, 3);
  problem.x(1234, 2) *= 1e4;
  problem.x.col(1).array() += 1e9;
  for (const Solver method : every_variant) {
    for (const bool shuffle : {true, false}) {
      Options options = descent_options(method, 0.01, 1);
      options.descent.shuffle = shuffle;
      const Solution found = problem.fit(options);
      EXPECT_LT(problem.excess(found, options), 1e-4);
      EXPECT_EQ(found.history.advice, "");
    }
  }
}

TEST(Optimum, IsReachedOnWideSparseData) {
  const Problem problem(400, 1200, 4, 0.01);
  const Stored stored(problem.x, Storage::csr);
  for (const Solver method : every_variant) {
    for (const double mix : {0.0, 1.0}) {
      const Options options = descent_options(method, mix == 0 ? 1 : 0.05, mix);
      EXPECT_LT(problem.excess(fit_path(problem.data(stored.view), options).solutions[0], options), 1e-3);
    }
  }
}

TEST(Zeros, AreExactWithTheProximalStepAlone) {
  const Problem problem(2000, 12, 5);
  const std::vector<Index> support = problem.fit(descent_options(Solver::automatic, 0.3, 1)).support;
  ASSERT_LT(support.size(), 8);
  for (const Solver method : every_variant) {
    Options options = descent_options(method, 0.3, 1);
    EXPECT_EQ(problem.fit(options).support, support);
    options.descent.schedule = Schedule::decay;
    EXPECT_LT(problem.fit(options).support.size(), 8);
    options.descent = {.subgradient = true};
    const Solution found = problem.fit(options);
    EXPECT_EQ(found.support.size(), 12);
    EXPECT_LT(problem.excess(found, options), 1e-3);
  }
}

TEST(Steps, AreTheSameInEveryStorageAndInstructionSet) {
  Problem problem(700, 11, 6, 0.4);
  problem.weights = random_matrix(700, 1, 7, 0.9).cwiseAbs();
  for (const Solver method : every_variant) {
    Options options = descent_options(method, 0.02, 0.5);
    options.descent.epochs = 2;
    options.descent.optimizer = Optimizer::nesterov;
    const Vector expected = problem.beta(problem.fit(options));
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      for (const Storage storage : every_storage) {
        const Stored stored(problem.x, storage);
        EXPECT_TRUE(close(problem.beta(fit_path(problem.data(stored.view), options).solutions[0]), expected, 1e-9));
      }
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Steps, FollowTheSeedAndNotTheThreadCount) {
  const Problem problem(40'000, 110, 8);
  const Stored stored(problem.x, Storage::row_major);
  Options options = descent_options(Solver::minibatch, 0.01, 1);
  options.descent = {.epochs = 2};
  const auto fitted = [&](int threads, std::uint64_t seed) {
    options.run = {.threads = threads, .seed = seed};
    return problem.beta(fit_path(problem.data(stored.view), options).solutions[0]);
  };
  const Vector first = fitted(2, 1);
  EXPECT_EQ(fitted(2, 1), first);
  EXPECT_TRUE(close(fitted(1, 1), first, 1e-9));
  EXPECT_TRUE(close(problem.beta(problem.fit(options)), first, 1e-9));
  EXPECT_FALSE(close(fitted(1, 2), first, 1e-6));
}

/// Textbook descent on standardised columns, in the rows' order.
Vector textbook(const Problem& problem, const DescentOptions& options, Index batch) {
  Matrix x = problem.x.rowwise() - problem.x.colwise().mean();
  const Vector scale = x.colwise().norm() / std::sqrt(x.rows());
  x *= scale.cwiseInverse().asDiagonal();
  Vector y = problem.y.array() - problem.y.mean();
  const double y_scale = y.norm() / std::sqrt(y.size());
  y /= y_scale;
  Vector theta = Vector::Zero(x.cols());
  Vector velocity = theta;
  Vector second = theta;
  Vector sum = theta;
  const Index steps = *options.epochs * x.rows() / batch;
  const double m = options.optimizer == Optimizer::plain ? 0 : options.momentum;
  for (Index t = 0; t < steps; ++t) {
    const Matrix rows = x.middleRows(t * batch % x.rows(), batch);
    const Vector at = options.optimizer == Optimizer::nesterov ? theta + m * velocity : theta;
    const Vector gradient = rows.transpose() * (rows * at - y.segment(t * batch % x.rows(), batch)) / batch;
    const double rate = *options.learning_rate / (1 + *options.decay * t);
    if (options.optimizer == Optimizer::adam) {
      velocity = m * velocity + (1 - m) * gradient;
      second = 0.999 * second + 0.001 * gradient.cwiseAbs2();
      theta.array() -= rate * velocity.array() / (1 - std::pow(m, t + 1)) /
                       ((second.array() / (1 - std::pow(0.999, t + 1))).sqrt() + 1e-8);
    } else {
      velocity = m * velocity - rate * gradient;
      theta += velocity;
    }
    sum += theta;
  }
  return y_scale * (options.average ? sum / steps : theta).cwiseQuotient(scale);
}

TEST(Steps, AreThoseOfTheTextbook) {
  const Problem problem(96, 5, 9);
  for (const auto& [method, batch] :
       {std::pair(Solver::gradient_descent, 96), {Solver::minibatch, 32}, {Solver::sgd, 1}}) {
    for (const Optimizer optimizer : {Optimizer::plain, Optimizer::momentum, Optimizer::nesterov, Optimizer::adam}) {
      for (const bool average : {false, true}) {
        Options options = descent_options(method, 0, 1);
        options.descent = {.batch_size = 32,
                           .shuffle = false,
                           .optimizer = optimizer,
                           .momentum = 0.6,
                           .average = average,
                           .schedule = Schedule::decay,
                           .learning_rate = 0.01,
                           .decay = 0.1,
                           .epochs = 4};
        EXPECT_TRUE(close(problem.beta(problem.fit(options)), textbook(problem, options.descent, batch), 1e-10))
            << batch << ' ' << int(optimizer) << ' ' << average;
      }
    }
  }
}

}  // namespace
}  // namespace riata::test
