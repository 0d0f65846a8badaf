// The table of options, the wording of each door, and what the doors leave to the engine.
#include <gmock/gmock.h>

#include <set>

#include "riata/evaluate.hpp"
#include "riata/option_table.hpp"
#include "solve/reference.hpp"

namespace riata::test {
namespace {

using testing::ElementsAre;

TEST(OptionTable, NamesAndFlagsAreDistinctAndNeedsExist) {
  std::set<std::string> spellings;
  for (const Option* option : all_options()) {
    EXPECT_TRUE(spellings.insert(option->name).second) << option->name;
    EXPECT_TRUE(option->flag.empty() || spellings.insert(option->flag).second) << option->flag;
    EXPECT_TRUE(option->help.ends_with('.')) << option->name;
    EXPECT_NO_THROW(unmet_need(*option, {})) << option->name;
  }
}

TEST(OptionTable, EachChoiceIsReadBack) {
  for (const auto& option : options_of<Options>()) {
    Options options;
    for (const std::string& choice : option.choices) {
      option.set(options, choice);
      EXPECT_EQ(option.get(options), OptionValue(choice));
    }
  }
}

TEST(OptionTable, WholeNumbersKeepEveryDigitOrAreRefused) {
  Options options;
  option_of<Options>("seed").set(options, UINT64_MAX);
  EXPECT_EQ(options.run.seed, UINT64_MAX);
  EXPECT_THROW(option_of<Options>("folds").set(options, (std::int64_t{1} << 32) + 5), Error);
}

TEST(OptionTable, ValuesByNameReachTheirTerms) {
  const Problem problem = random_problem(10, 3, 1);
  const Dataset data = problem.data();
  const TermNames terms(data);
  const TermValues values{.named = {{"x2", 5}, {"x0", 1}, {"x2", 7}}};
  EXPECT_THAT(values.resolve(data, -1), ElementsAre(1, -1, 7));
  Options options;
  option_of<Options>("upper").set(options, values, &terms);
  EXPECT_THAT(options.penalty.upper, ElementsAre(1, infinity, 7));
  option_of<Options>("start").set(options, TermValues{.others = 2}, &terms);
  EXPECT_THAT(options.solver.start, ElementsAre(2, 2, 2));
}

TEST(Doors, EachSpellsAnOptionInItsOwnWay) {
  const auto spellings = [](Door door) {
    spell_options_for(door);
    return std::vector{option_name("threads"), spell_option("standardize"), spell_option("drop", "a, b"),
                       spell_option("n_lambdas", 5)};
  };
  EXPECT_THAT(spellings(Door::command),
              ElementsAre("--threads", "--no-standardize", R"(--drop '"a, b"')", "--lambda-count 5"));
  EXPECT_THAT(spellings(Door::python), ElementsAre("n_jobs", "standardize=False", R"(drop=["a, b"])", "n_lambdas=5"));
  EXPECT_THAT(spellings(Door::library), ElementsAre("Options::run.threads", "Options::standardize",
                                                    R"(Roles::drop = {"a, b"})", "Options::grid.count = 5"));
}

TEST(Convergence, HasANoticeForEachReason) {
  Convergence fits;
  for (const Status status : {Status::converged, Status::precision_limit, Status::iteration_limit})
    fits += Convergence::of(Certificate{.status = status});
  EXPECT_EQ(fits.status(), Status::precision_limit);
  const Notices notices = fits.notices();
  ASSERT_EQ(notices.size(), 2U);
  EXPECT_EQ(notices[0].code, "iteration_limit");
  EXPECT_EQ(notices[1].code, "precision_limit");
  EXPECT_TRUE(notices[1].starts_with("1 of 3 fits did not converge"));
  EXPECT_EQ(*notices[1].fact("fits"), Notice::Value(std::int64_t{3}));
}

TEST(Evaluate, OnTheTrainingRowsItGivesTheTrainingError) {
  const Problem problem = random_problem(40, 3, 2, true);
  const Fit found = fit(problem.data(), {.validation = {.criterion = Criterion::bic}});
  ASSERT_TRUE(found.choice);
  EXPECT_EQ(found.choice->scores[found.validation.chosen], std::ranges::min(found.choice->scores));
  const Evaluation errors = evaluate(found.model, found.model.dataset(problem.arrays()));
  EXPECT_NEAR(errors.mse.value_or(0) / found.validation.solution().training_mse, 1, 1e-9);
  EXPECT_NEAR(errors.r2.value_or(0), 1 - errors.mse.value_or(0) / found.validation.path.target_variance, 1e-9);
  EXPECT_THROW(evaluate(found.model, problem.data()), Error);
}

}  // namespace
}  // namespace riata::test
