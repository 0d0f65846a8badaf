// Folds, their scores against physical copies, the choice of λ, and what every run promises.
#include <set>
#include <thread>
#include <utility>

#include "riata/fit.hpp"
#include "solve/reference.hpp"

namespace riata::test {
namespace {

Options with_folds(ValidationOptions validation, Options options = {}) {
  options.validation = std::move(validation);
  return options;
}

/// The fold that tests each row, after checking that it is the only one and that it trains on all the others.
Indices fold_of_rows(std::span<const Split> splits, Index rows) {
  Indices folds(rows, -1);
  for (Index f = 0; f < std::ssize(splits); ++f) {
    Indices both = splits[f].train;
    for (const Index row : splits[f].test) {
      EXPECT_EQ(std::exchange(folds[row], f), -1);
      both.push_back(row);
    }
    std::ranges::sort(both);
    EXPECT_EQ(both, index_range(0, rows));
  }
  EXPECT_EQ(std::ranges::count(folds, -1), 0);
  return folds;
}

TEST(Folds, ShuffledOnesDealEachBlockOfRowsToEveryFold) {
  const Problem problem = random_problem(43, 2, 1);
  Options options = with_folds({.folds = 5, .repeats = 2});
  const std::vector<Split> splits = make_splits(problem.data(), options);
  ASSERT_EQ(splits.size(), 10U);
  const Indices folds = fold_of_rows(std::span(splits).first(5), 43);
  for (Index block = 0; block < 40; block += 5) {
    EXPECT_EQ(std::set(folds.begin() + block, folds.begin() + block + 5).size(), 5U);
  }
  EXPECT_NE(fold_of_rows(std::span(splits).last(5), 43), folds);
  options.validation.repeats = 1;
  EXPECT_EQ(fold_of_rows(make_splits(problem.data(), options), 43), folds);
  options.run.seed = 1;
  EXPECT_NE(fold_of_rows(make_splits(problem.data(), options), 43), folds);
}

TEST(Folds, ContiguousOnesAreRunsAndNeverOutnumberTheRows) {
  const Problem problem = random_problem(8, 2, 2);
  const Options options = with_folds({.folds = 3, .scheme = FoldScheme::contiguous});
  EXPECT_EQ(fold_of_rows(make_splits(problem.data(), options), 8), (Indices{0, 0, 0, 1, 1, 1, 2, 2}));
  EXPECT_EQ(make_splits(problem.data()).size(), 8U);
}

TEST(Folds, GroupsStayTogether) {
  const Problem problem = random_problem(60, 2, 3);
  Values groups(60);
  for (int i = 0; i < 60; ++i) groups[i] = 0.5 * (i % 12);
  const Dataset data({.x = problem.arrays().x, .y = problem.y, .groups = groups});
  const Indices folds = fold_of_rows(make_splits(data, with_folds({.folds = 4})), 60);
  for (int i = 0; i < 60; ++i) EXPECT_EQ(folds[i], folds[i % 12]);
  for (int f = 0; f < 4; ++f) EXPECT_EQ(std::ranges::count(folds, f), 15);
}

TEST(Folds, TimeOrderedOnesTrainOnThePastAlone) {
  const Problem problem = random_problem(8, 2, 4);
  const Values times{9, 1, 5, 5, 2, 5, 7, 8};
  const Dataset data({.x = problem.arrays().x, .y = problem.y, .times = times});
  const std::vector<Split> splits = make_splits(data, with_folds({.folds = 2}));
  ASSERT_EQ(splits.size(), 2U);
  for (const Split& split : splits) {
    Indices past;
    double start = infinity;
    for (const Index row : split.test) start = std::min(start, times[row]);
    for (Index row = 0; row < 8; ++row) {
      if (times[row] < start) past.push_back(row);
    }
    EXPECT_EQ(split.train, past);
  }
  EXPECT_EQ(splits[1].train.size() + splits[1].test.size(), 8U);
}

TEST(Folds, RowsOfZeroWeightAreAbsent) {
  Problem problem = random_problem(12, 2, 5);
  problem.weights = {1, 0, 1, 1, 0, 1, 1, 1, 1, 1, 1, 0};
  const Indices kept{0, 2, 3, 5, 6, 7, 8, 9, 10};
  const Options options = with_folds({.folds = 3});
  const std::vector<Split> splits = make_splits(problem.data(), options);
  std::vector<Split> expected = make_splits(problem.copy_of(kept).data(), options);
  for (int f = 0; f < 3; ++f) {
    for (Index& row : expected[f].test) row = kept[row];
    EXPECT_EQ(splits[f].test, expected[f].test);
  }
}

void check_against_copies(const Problem& problem, const Dataset& data, const Options& options) {
  const CrossValidation result = cross_validate(data, options);
  const std::vector<Split>& given = options.validation.splits;
  const std::vector<Split> splits = given.empty() ? make_splits(data, options) : given;
  EXPECT_TRUE(result.converged);
  EXPECT_TRUE(optimal(problem, options, result.path));
  Indices held_out;
  Values residual_squares(result.path.solutions.size());
  double weight = 0;
  for (std::size_t f = 0; f < splits.size(); ++f) {
    const Problem test = problem.copy_of(splits[f].test);
    held_out.append_range(splits[f].test);
    const double fold_weight =
        test.weights.empty() ? static_cast<double>(splits[f].test.size()) : as_vector(test.weights).sum();
    weight += fold_weight;
    const Path path = fit_path(problem.copy_of(splits[f].train).data(), options);
    const auto variance = static_cast<double>(Reference(test, {}).covariance(path.terms, path.terms));
    for (std::size_t k = 0; k < path.solutions.size(); ++k) {
      const Score& score = result.curves[0].scores[k];
      const double mse = test.mse(path.solutions[k]);
      ASSERT_EQ(score.fold_mse.size(), splits.size());
      EXPECT_NEAR(score.fold_mse[f] / mse, 1, 1e-8);
      EXPECT_NEAR((1 - score.fold_r2[f]) * variance / mse, 1, 1e-8);
      EXPECT_EQ(score.fold_deviance[f], score.fold_mse[f]);
      residual_squares[k] += fold_weight * mse;
    }
  }
  const Index target = result.path.terms;
  const auto variance = static_cast<double>(Reference(problem.copy_of(held_out), {}).covariance(target, target));
  for (std::size_t k = 0; k < residual_squares.size(); ++k) {
    EXPECT_NEAR(result.curves[0].scores[k].r2, 1 - residual_squares[k] / weight / variance, 1e-7);
  }
}

TEST(CrossValidation, EachFoldEqualsAPhysicalCopy) {
  // These overlap, leave rows out and repeat some.
  Indices drawn = index_range(0, 30);
  drawn.insert(drawn.end(), {3, 3, 17});
  const std::vector<Split> own{{drawn, index_range(40, 60)}, {index_range(20, 55), index_range(0, 12)}};
  const std::vector<ValidationOptions> schemes{{.folds = 3, .repeats = 2},
                                               {.folds = 3, .scheme = FoldScheme::contiguous},
                                               {.folds = 3, .scheme = FoldScheme::time_ordered},
                                               {.splits = own}};
  for (const Index p : {6, 150}) {
    const Problem problem = random_problem(60, p, 6, true, 0.6);
    for (const Storage storage : {Storage::row_major, Storage::csr}) {
      const Stored stored(problem.x, storage);
      for (const double mix : {1.0, 0.5, 0.0}) {
        for (std::size_t s = 0; s < schemes.size(); ++s) {
          SCOPED_TRACE(testing::Message() << p << " terms, l1_ratio " << mix << ", scheme " << s);
          Options options = with_folds(schemes[s], options_for(mix, {0.02, 0.4, 0}));
          options.fit_intercept = s != 1;
          check_against_copies(problem, problem.data(stored), options);
        }
      }
    }
  }
}

/// Some rows as a table, with missing cells and a text column whose level "rare" is in row 7 alone.
Table table_of(const Problem& problem, const Indices& rows) {
  Table table;
  for (Index j = 0; j < problem.x.cols(); ++j) {
    Column& column = table.columns.emplace_back(Column{.name = "x" + std::to_string(j)});
    for (const Index i : rows) column.numbers.push_back(j < 2 && i % (5 + j) == 1 ? undefined : 10 + problem.x(i, j));
  }
  Column text{.name = "kind", .kind = Column::Kind::text, .levels = {"a", "b", "c", "rare"}};
  Column target{.name = "y"};
  for (const Index i : rows) {
    const auto level = static_cast<std::int32_t>(i == 7 ? 3 : i % 4 % 3);
    text.codes.push_back(i % 9 == 2 ? Column::missing_code : level);
    target.numbers.push_back(problem.y[i] + level);
  }
  table.columns.push_back(text);
  table.columns.push_back(target);
  return table;
}

TEST(CrossValidation, FillsAndLevelsComeFromTheTrainingRows) {
  for (const Index p : {4, 140}) {
    const Problem problem = random_problem(48, p, 7);
    const Dataset data(table_of(problem, index_range(0, 48)), {.target = "y"});
    for (const Options& model : {options_for(0.5, {0.05}), options_for(0, {0.1}), options_for(1, {0})}) {
      const Options options = with_folds({.folds = 3}, model);
      const Values found = cross_validate(data, options).score().fold_mse;
      Values expected;
      for (const Split& split : make_splits(data, options)) {
        const Dataset train(table_of(problem, split.train), {.target = "y"});
        const Table test = table_of(problem, split.test);
        Values errors = make_model(train, fit_path(train, options), 0, options).predict(test).values;
        for (Index i = 0; i < test.rows(); ++i) errors[i] -= test.columns.back().numbers[i];
        expected.push_back(Problem{Matrix(test.rows(), 0), errors, {}}.mse({}));
      }
      EXPECT_TRUE(same(found, expected)) << p << " columns, lambda " << options.grid.lambdas[0];
    }
  }
}

TEST(CrossValidation, HeldOutRowsCannotChangeAFoldsModel) {
  // Two splits train on the same rows. The first's test rows turn wild, and the second's score shows the model.
  const Indices train = index_range(10, 40);
  const ValidationOptions validation{.splits = {{train, index_range(0, 10)}, {train, index_range(40, 50)}}};
  for (const Index p : {6, 150}) {
    const Problem problem = random_problem(50, p, 8);
    Problem wild = problem;
    for (Index i = 0; i < 10; ++i) {
      wild.y[i] = 1e12;
      for (Index j = 0; j < p; ++j) wild.x(i, j) = 1e9 * (1 + wild.x(i, j));
    }
    for (const Options& model : {options_for(1, {0.05}), options_for(0, {0.05}), options_for(1, {0})}) {
      const Options options = with_folds(validation, model);
      const Score before = cross_validate(problem.data(), options).score();
      const Score after = cross_validate(wild.data(), options).score();
      EXPECT_GT(after.fold_mse[0], 1e20);
      EXPECT_NEAR(after.fold_mse[1], before.fold_mse[1], 1e-11);
      EXPECT_NEAR(after.training_mse, before.training_mse, 1e-11);
    }
  }
}

TEST(CrossValidation, BothRulesChooseAsDefined) {
  const Problem problem = random_problem(80, 25, 9);
  Options options = with_folds({.folds = 5, .l1_ratios = {0, 1, 0.5}, .rule = Rule::one_standard_error});
  const Fit chosen = fit(problem.data(), options);
  const CrossValidation& result = chosen.validation;
  const std::vector<Score>& scores = result.curves[result.best_curve].scores;
  const Score& best = scores[result.minimum];
  for (const Curve& curve : result.curves) {
    for (const Score& score : curve.scores) EXPECT_GE(score.mse, best.mse);
  }
  double mean = 0;
  double variance = 0;
  for (const double mse : best.fold_mse) mean += mse / 5;
  for (const double mse : best.fold_mse) variance += (mse - mean) * (mse - mean) / 4;
  EXPECT_NEAR(best.mse, mean, 1e-14);
  EXPECT_NEAR(best.standard_error, std::sqrt(variance / 5), 1e-14);

  const auto sparest =
      std::ranges::find_if(scores, [&](const Score& s) { return s.mse <= mean + best.standard_error; });
  EXPECT_GT(sparest->lambda, best.lambda);
  EXPECT_EQ(chosen.model.lambda, sparest->lambda);
  const Path refit =
      fit_path(problem.data(), options_for(result.curves[result.best_curve].l1_ratio, {sparest->lambda}));
  EXPECT_EQ(chosen.model.l1_ratio, refit.l1_ratio);
  EXPECT_TRUE(same(chosen.model.coefficients, refit.solutions[0].dense(25)));
  options.validation.rule = Rule::minimum;
  EXPECT_EQ(fit(problem.data(), options).model.lambda, best.lambda);
}

TEST(CrossValidation, RepeatsDoNotShrinkTheStandardError) {
  const Options options = with_folds({.folds = 4, .repeats = 3}, options_for(1, {0.1}));
  const Score score = cross_validate(random_problem(40, 5, 14).data(), options).score();
  double variance = 0;
  for (const double mse : score.fold_mse) variance += (mse - score.mse) * (mse - score.mse) / 11;
  EXPECT_NEAR(score.standard_error, std::sqrt(variance / 4), 1e-14);
}

TEST(CrossValidation, AFoldThatRunsOutOfIterationsIsReported) {
  Options options = options_for(1, {1e-3}, Solver::coordinate_descent);
  options.solver.max_iterations = 1;
  EXPECT_FALSE(cross_validate(random_problem(30, 20, 10).data(), options).converged);
}

TEST(Run, TheSameThreadCountGivesTheSameBits) {
  for (const auto& [n, p] : {std::pair{6000, 40}, {80, 3000}}) {
    const Problem problem = random_problem(n, p, 11, true);
    const auto outcome = [&](int threads) {
      Options options = with_folds({.folds = 4}, options_for(0.8));
      options.grid.count = 15;
      options.run.threads = threads;
      const CrossValidation result = cross_validate(problem.data(), options);
      Values all = parameters(result.path);
      for (const Score& score : result.curves[0].scores) all.push_back(score.mse);
      return all;
    };
    const Values first = outcome(3);
    EXPECT_TRUE(same(outcome(3), first, 0));
    EXPECT_TRUE(same(outcome(1), first));
  }
}

TEST(Run, TheCallbackCancelsFromTheCallingThread) {
  // No sweep can meet a tolerance of 0 on two columns this alike, so only the callback ends the run.
  Problem problem = random_problem(40, 2, 12);
  for (Index i = 0; i < 40; ++i) problem.x(i, 1) = problem.x(i, 0) + 1e-6 * problem.x(i, 1);
  Options options = options_for(1, {0}, Solver::coordinate_descent);
  options.solver.tolerance = 0;
  options.solver.max_iterations = 100'000'000;
  std::set<std::thread::id> callers;
  options.run.progress = [&](std::string_view, double) {
    callers.insert(std::this_thread::get_id());
    return false;
  };
  EXPECT_THROW(cross_validate(problem.data(), options), Cancelled);
  EXPECT_EQ(callers, std::set{std::this_thread::get_id()});
  EXPECT_TRUE(cross_validate(problem.data(), options_for(1, {0.1})).converged);
}

TEST(Run, BadOptionsAreNamed) {
  const Problem problem = random_problem(10, 3, 13);
  const std::vector<std::pair<Options, const char*>> cases{
      {{.penalty = {.l1_ratio = 1.5}}, "l1_ratio is 1.5"},
      {{.penalty = {.l1_ratio = undefined}}, "l1_ratio is"},
      {{.penalty = {.factors = {1, 1}}}, "Options::penalty.factors has 2 values"},
      {{.penalty = {.factors = {1, -1, 1}}}, "penalty.factors of term 1 is -1"},
      {{.penalty = {.lower = {0, 0, 2}, .upper = {1}}}, "term 2 has lower bound 2"},
      {{.grid = {.lambdas = {1, -2}}}, "lambdas holds -2"},
      {{.grid = {.lambdas = {infinity}}}, "lambdas is inf"},
      {{.grid = {.count = 0}}, "grid.count is 0"},
      {{.grid = {.min_ratio = 2}}, "min_ratio is 2"},
      {{.solver = {.tolerance = -1}}, "tolerance is -1"},
      {{.solver = {.max_iterations = 0}}, "max_iterations is 0"},
      {{.solver = {.start = {1}}}, "start has 1"},
      {{.validation = {.folds = 1}}, "folds is 1"},
      {{.validation = {.folds = 0}}, "folds is 0"},
      {{.validation = {.repeats = 2, .scheme = FoldScheme::contiguous}}, "repeats is 2"},
      {{.validation = {.scheme = FoldScheme::grouped}}, "group"},
      {{.validation = {.splits = {{{0, 1}, {10}}}}}, "test row 10"},
      {{.validation = {.splits = {{{}, {1}}}}}, "no training rows"},
      {{.validation = {.l1_ratios = {0.5, -1}}}, "l1_ratios holds -1"},
      {{.run = {.threads = -1}}, "threads is -1"}};
  for (const auto& bad : cases) {
    EXPECT_TRUE(refuses([&] { return fit(problem.data(), bad.first); }, bad.second)) << bad.second;
  }
}

}  // namespace
}  // namespace riata::test
