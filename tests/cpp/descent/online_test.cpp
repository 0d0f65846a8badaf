#include "riata/online.hpp"

#include "problem.hpp"

namespace riata::test {
namespace {

void feed(OnlineDescent& online, const Problem& problem, Index size, const Options& options,
          Storage storage = Storage::row_major) {
  for (Index begin = 0; begin < problem.x.rows(); begin += size) {
    Problem batch(0, 0, 0);
    batch.y = problem.y.segment(begin, size);
    if (problem.weights.size() > 0) batch.weights = problem.weights.segment(begin, size);
    const Stored stored(problem.x.middleRows(begin, size), storage);
    online.update(batch.data(stored.view), options);
  }
}

TEST(Online, ComesNearTheOptimumInOnePassOfBatchesOfAnySize) {
  Problem problem(6000, 6, 1);
  problem.weights = random_matrix(6000, 1, 5).cwiseAbs().array() + 0.1;
  for (const Index size : {1, 20, 1500}) {
    for (const Optimizer optimizer : {Optimizer::plain, Optimizer::nesterov, Optimizer::adam}) {
      Options options = descent_options(Solver::minibatch, 0.02, 0.5);
      options.descent.optimizer = optimizer;
      OnlineDescent online;
      feed(online, problem, size, options, size == 20 ? Storage::csr : Storage::row_major);
      const Path path = online.path();
      EXPECT_LT(problem.excess(path.solutions[0], options), 0.01) << size << ' ' << int(optimizer);
      const Path whole = fit_path(problem.data(), options);
      EXPECT_TRUE(close(as_vector(path.means), as_vector(whole.means)));
      EXPECT_TRUE(close(as_vector(path.deviations), as_vector(whole.deviations)));
    }
  }
}

TEST(Online, FindsTheZerosOfTheLasso) {
  const Problem problem(20'000, 12, 2, 0.99);
  const Options options = descent_options(Solver::minibatch, 0.1, 1);
  OnlineDescent online;
  feed(online, problem, 100, options);
  EXPECT_EQ(online.path().solutions[0].support, (Indices{0, 3, 6, 9}));
}

TEST(Online, ResumesToTheSameBitsFromAStateThatStopsGrowing) {
  const Problem problem(4400, 5, 3);
  for (const Optimizer optimizer : {Optimizer::momentum, Optimizer::adam}) {
    Options options = descent_options(Solver::sgd, 0.01, 0.5);
    options.descent.optimizer = optimizer;
    OnlineDescent online;
    feed(online, problem, 4, options);
    const std::vector<double> saved = online.save();
    OnlineDescent resumed = OnlineDescent::load(saved);
    feed(online, problem, 440, options);
    feed(resumed, problem, 440, options);
    EXPECT_EQ(resumed.save(), online.save());
    EXPECT_EQ(resumed.save().size(), saved.size());
    EXPECT_EQ(resumed.rows(), 8800);
  }
}

TEST(Online, CarriesOnFromAFit) {
  const Problem problem(5000, 6, 4);
  for (const bool intercept : {true, false}) {
    Options options = descent_options(Solver::minibatch, 0.05, 1);
    options.fit_intercept = intercept;
    const Problem first = problem.slice(0, 4990);
    OnlineDescent online(fit_path(first.data(), options), intercept, 4990, 4990);
    feed(online, problem.slice(4990, 10), 2, options);
    EXPECT_LT(problem.excess(online.path().solutions[0], options), 1e-3);
  }
}

TEST(Online, IsUnchangedByWhatItRefuses) {
  const Problem problem(200, 5, 5);
  const Options options = descent_options(Solver::minibatch, 0.01, 1);
  OnlineDescent online;
  EXPECT_THAT([&] { return online.path(); }, throws("no rows yet"));
  feed(online, problem, 100, options);
  const std::vector<double> saved = online.save();

  Options reckless = options;
  reckless.descent.learning_rate = 100;
  EXPECT_THAT([&] { feed(online, problem, 100, reckless); }, throws("diverges"));
  EXPECT_THAT([&] { feed(online, Problem(10, 4, 0), 10, options); }, throws("has 4 terms"));
  Problem spoilt = problem;
  spoilt.x(7, 2) = infinity;
  EXPECT_THAT([&] { feed(online, spoilt, 100, options, Storage::csr); }, throws("infinity at row 7, column 2"));
  EXPECT_EQ(online.save(), saved);

  for (std::size_t size = 0; size < saved.size(); ++size) {
    EXPECT_THAT([&] { return OnlineDescent::load({saved.data(), size}); }, throws("damaged"));
  }
}

}  // namespace
}  // namespace riata::test
