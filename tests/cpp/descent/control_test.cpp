#include "problem.hpp"
#include "riata/cross_validation.hpp"

namespace riata::test {
namespace {

using testing::HasSubstr;

TEST(Rate, ThatDivergesIsRefusedWithOneThatWorks) {
  const Problem problem(400, 6, 1);
  for (const Solver method : every_variant) {
    for (const double rate : {1.5, 1e3, 1e300}) {
      Options options = descent_options(method, 0.01, 0);
      options.descent.learning_rate = rate;
      try {
        static_cast<void>(problem.fit(options));
        ADD_FAILURE() << rate;
      } catch (const Error& error) {
        const std::string message = error.what();
        ASSERT_THAT(message, HasSubstr("diverges"));
        options.descent.learning_rate = std::stod(message.substr(message.find("; ") + 2));
        EXPECT_LT(problem.excess(problem.fit(options), options), 0.2);
      }
    }
  }
}

TEST(Rate, ThatIsAutomaticIsCutWhenItDiverges) {
  // All columns rise together in rows that the estimate of the eigenvalue passes over.
  Problem problem(8192, 60, 2, 0.99);
  problem.y.array() -= 5;
  for (Index i = 1; i < problem.x.rows(); i += 8) problem.x.row(i).fill(1e4 * problem.y[i]);
  const Options options = descent_options(Solver::gradient_descent, 0.1, 0);
  const Solution found = problem.fit(options);
  EXPECT_LT(problem.excess(found, options), 1e-3);
  EXPECT_THAT(found.history.advice, HasSubstr("diverged and was divided by 10;"));
}

TEST(Rate, FollowsItsSchedule) {
  const Problem problem(320, 4, 3);
  Options options = descent_options(Solver::minibatch, 0.01, 0);
  options.descent.schedule = Schedule::adaptive;
  options.descent.learning_rate = 0.1;
  const Solution adaptive = problem.fit(options);
  EXPECT_LT(problem.excess(adaptive, options), 1e-4);
  EXPECT_NEAR(adaptive.history.learning_rate.back(), 0.1 / std::pow(5, 6), 1e-15);

  options.descent.schedule = Schedule::decay;
  options.descent.decay = 0.5;
  options.descent.epochs = 3;
  EXPECT_THAT(problem.fit(options).history.learning_rate,
              testing::Pointwise(testing::DoubleNear(1e-15), {0.1 / 6, 0.1 / 11, 0.1 / 16}));
}

TEST(Rate, IsSearchedForOnHeldOutRows) {
  const Problem problem(1000, 6, 4);
  for (const Solver method : every_variant) {
    Options options = descent_options(method, 0.01, 1);
    options.descent.schedule = Schedule::search;
    EXPECT_LT(problem.excess(problem.fit(options), options), 1e-3);
    options.descent.search_rates = {1e-7, 0.01, 50};
    const DescentHistory history = problem.fit(options).history;
    EXPECT_EQ(history.learning_rate.front(), 0.01);
    EXPECT_EQ(history.trials.at(0).validation_loss.size(), 10);
    EXPECT_TRUE(history.trials.at(2).diverged);
  }
}

/// The coefficients before the first step, and the kind of start that they were.
std::pair<Vector, Start> start_of(const Problem& problem, Options options, Start start) {
  options.descent.start = start;
  options.descent.epochs = 1;
  options.descent.keep_coefficients = true;
  const DescentHistory history = problem.fit(options).history;
  return {as_vector(history.coefficients).head(problem.x.cols()), history.start};
}

TEST(Start, IsWhatWasAskedFor) {
  const Problem problem(200, 150, 5);
  Options options = descent_options(Solver::minibatch, 0.2, 1);
  const auto exact = [&](double lambda) {
    return problem.beta(problem.fit(descent_options(Solver::automatic, lambda, 0)));
  };
  EXPECT_TRUE(start_of(problem, options, Start::zeros).first.isZero(0));
  EXPECT_TRUE(close(start_of(problem, options, Start::ridge).first, exact(0.2), 1e-8));
  EXPECT_TRUE(close(start_of(problem, options, Start::ols).first, exact(0), 1e-8));

  const Path path = fit_path(problem.data(), options);
  const Vector scaled = start_of(problem, options, Start::random).first.cwiseProduct(as_vector(path.deviations));
  EXPECT_NEAR(std::sqrt(scaled.squaredNorm() / 150 / path.target_variance), 0.01, 0.002);

  options.solver.start = to_std(exact(5));
  EXPECT_EQ(start_of(problem, options, Start::zeros).first, exact(5));
}

TEST(Start, IsChosenByRule) {
  const auto chosen = [](const Problem& problem, double lambda) {
    return start_of(problem, descent_options(Solver::minibatch, lambda, 1), Start::automatic).second;
  };
  const Problem independent(2000, 5, 6, 0.99);
  EXPECT_EQ(chosen(independent, 0.5), Start::zeros);
  EXPECT_EQ(chosen(independent, 0.05), Start::ridge);
  EXPECT_EQ(chosen(independent, 1e-4), Start::ols);
  EXPECT_EQ(chosen(Problem(2000, 5, 6), 1e-4), Start::ridge);
  EXPECT_EQ(chosen(Problem(900, 900, 6), 1e-4), Start::zeros);
}

TEST(Stop, IsAfterTheEpochsAskedForOrAtTheLimit) {
  const Problem problem(300, 6, 7);
  for (const Solver method : every_variant) {
    Options options = descent_options(method, 0.01, 1);
    options.solver.max_iterations = 2;
    const Solution cut_short = problem.fit(options);
    EXPECT_EQ(cut_short.iterations, 2);
    EXPECT_EQ(cut_short.certificate.status, Status::iteration_limit);
    EXPECT_EQ(cut_short.history.stop, StopReason::iteration_limit);
    options.descent.epochs = 2;
    const Solution brief = problem.fit(options);
    EXPECT_EQ(brief.certificate.status, Status::stopped);
    EXPECT_EQ(brief.history.stop, StopReason::epochs);
    options.descent.epochs = 400;
    const Solution counted = problem.fit(options);
    EXPECT_EQ(counted.history.training_loss.size(), 400);
    EXPECT_EQ(counted.certificate.status, Status::converged);
    EXPECT_LT(problem.excess(counted, options), 1e-9);
  }
}

TEST(EarlyStopping, RestoresTheBestEpoch) {
  const Problem problem(120, 100, 8);
  Options options = descent_options(Solver::gradient_descent, 0, 1);
  options.descent.early_stopping = true;
  options.descent.validation_fraction = 0.3;
  options.descent.patience = 20;
  options.descent.keep_coefficients = true;
  Problem noisy = problem;
  noisy.y += 5 * random_matrix(120, 1, 99);
  const Solution found = noisy.fit(options);
  const DescentHistory& history = found.history;
  const Index best = std::ranges::min_element(history.validation_loss) - history.validation_loss.begin() + 1;
  EXPECT_EQ(history.best_epoch, best);
  EXPECT_EQ(found.iterations, best + 20);
  EXPECT_EQ(noisy.beta(found), as_vector(history.coefficients).segment(100 * best, 100));
  EXPECT_THAT(history.advice, HasSubstr("validation loss rose"));
}

TEST(EarlyStopping, KeepsItsRowsOutOfTheScalingAndTheSteps) {
  const Problem problem(40, 3, 9);
  Options options = descent_options(Solver::sgd, 0.05, 1);
  options.descent = {.epochs = 3, .early_stopping = true, .validation_fraction = 0.25};
  const Path original = fit_path(problem.data(), options);
  int held_out = 0;
  for (Index i = 0; i < 40; ++i) {
    Problem changed = problem;
    changed.x.row(i) *= 3;
    changed.y[i] += 1;
    const Path path = fit_path(changed.data(), options);
    const bool same = path.solutions[0].history.training_loss == original.solutions[0].history.training_loss;
    EXPECT_EQ(same, path.means == original.means && path.deviations == original.deviations);
    held_out += static_cast<int>(same);
  }
  EXPECT_EQ(held_out, 10);
}

TEST(Folds, StartAfreshAndNeverSeeTheirHeldOutRows) {
  const Problem problem(300, 5, 10);
  for (const Solver method : every_variant) {
    Options options = descent_options(method, 0, 0.5);
    options.grid.lambdas = {0.5, 0.05};
    options.descent = {.batch_size = 32, .optimizer = Optimizer::adam, .epochs = 3, .early_stopping = true};
    options.validation.splits = {{index_range(0, 200), index_range(200, 300)},
                                 {index_range(100, 300), index_range(0, 100)}};
    Problem changed = problem;
    changed.x.topRows(100) *= 50;
    changed.y.head(100).array() += 1000;
    // The second fold's model is that of its training rows alone, whatever it holds out and whatever came before it.
    const Problem training = problem.slice(100, 200);
    const Solution alone = fit_path(training.data(), options).solutions[1];
    for (const Problem* each : {&problem, &std::as_const(changed)}) {
      const Vector errors = (each->y.head(100) - each->x.topRows(100) * problem.beta(alone)).array() - alone.intercept;
      const double mse = cross_validate(each->data(), options).curves[0].scores[1].fold_mse[1];
      EXPECT_NEAR(mse / errors.cwiseAbs2().mean(), 1, 1e-10);
    }
  }
}

TEST(Advice, NamesWhatWentWrong) {
  Problem problem(500, 6, 11);
  Options options = descent_options(Solver::sgd, 0, 1);
  options.descent.learning_rate = 1e-7;
  options.descent.epochs = 20;
  EXPECT_THAT(problem.fit(options).history.advice, HasSubstr("crawls"));
  options.descent.learning_rate = 0.08;
  EXPECT_THAT(problem.fit(options).history.advice, HasSubstr("jumps about"));

  problem.x.col(4) = 3 * problem.x.col(1) + 0.1 * random_matrix(500, 1, 20);
  for (const Solver method : every_variant) {
    EXPECT_THAT(problem.fit(descent_options(method, 0, 1)).history.advice, HasSubstr("terms 1 and 4"));
    EXPECT_EQ(problem.fit(descent_options(method, 0.1, 0)).history.advice, "");
  }
}

TEST(Input, ThatIsBadIsRefusedByName) {
  Problem problem(50, 3, 12);
  const auto fit = [&](const DescentOptions& descent) {
    return [&problem, descent] {
      Options options = descent_options(Solver::minibatch, 0.1, 1);
      options.descent = descent;
      return problem.fit(options);
    };
  };
  EXPECT_THAT(fit({.batch_size = 0}), throws("batch_size is 0"));
  EXPECT_THAT(fit({.momentum = 1}), throws("momentum is 1"));
  EXPECT_THAT(fit({.learning_rate = undefined}), throws("learning_rate is nan"));
  EXPECT_THAT(fit({.decay = 1}), throws("only the decay schedule"));
  EXPECT_THAT(fit({.validation_fraction = 1}), throws("validation_fraction is 1"));
  for (Index i = 0; i < 10; ++i) {
    const double kept = std::exchange(problem.x(i, 1), undefined);
    EXPECT_THAT(fit({.early_stopping = true, .validation_fraction = 0.5}), throws("NaN at row " + std::to_string(i)));
    problem.x(i, 1) = kept;
  }
  problem = problem.slice(0, 1);
  EXPECT_THAT(fit({.early_stopping = true}), throws("at least two rows"));
  EXPECT_EQ(fit({})().intercept, problem.y[0]);
}

}  // namespace
}  // namespace riata::test
