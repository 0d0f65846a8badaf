#include <gmock/gmock.h>

#include "riata/fit.hpp"
#include "tables.hpp"

namespace riata::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Transforms binary{.classes = Classes::unless_proportions};

Table with_target(Column target) { return {{numbers("x", {1, 2, 4, 3}), std::move(target)}}; }

std::vector<double> target_of(const Dataset& data) { return to_std(data.contents().y.col(0)); }

TEST(Classes, TextIsCodedInTheOrderOfLevelsOnlyWherePermitted) {
  const Table table = with_target(text("y", {"spam", "", "ham", "spam"}));
  const Dataset data(table, {.target = "y"}, binary);
  EXPECT_THAT(data.classes(), ElementsAre("ham", "spam"));
  EXPECT_THAT(target_of(data), ElementsAre(1, 0, 1));
  EXPECT_EQ(data.rows_without_target(), 1);
  EXPECT_THAT(error_of([&] { return Dataset(table, {.target = "y"}); }), HasSubstr("'spam' in row 1, where a number"));
  EXPECT_THAT(
      error_of([&] { return Dataset(table, {.target = "y"}, {.log_target = true, .classes = Classes::always}); }),
      HasSubstr("no log"));
}

TEST(Classes, AnOrderedColumnKeepsItsOrderAndAnAbsentRowAddsNone) {
  Column target = text("y", {"low", "high", "other", "low"});
  target.ordered = true;
  const Dataset data(with_target(target), {.target = "y", .weight_values = numbers("", {1, 1, 0, 1})}, binary);
  EXPECT_THAT(data.classes(), ElementsAre("low", "high"));
}

TEST(Classes, NumbersAreClassesUnlessTheyAreProportions) {
  const auto classes = [](Column target, Classes rule) {
    return Dataset(with_target(std::move(target)), {.target = "y"}, {.classes = rule}).classes();
  };
  EXPECT_THAT(classes(numbers("y", {0, 0.5, 1, 1}), binary.classes), IsEmpty());
  EXPECT_THAT(classes(numbers("y", {10, 9, 9, 10}), binary.classes), ElementsAre("9", "10"));
  EXPECT_THAT(classes(numbers("y", {0, 1, 1, 0}), Classes::always), ElementsAre("0", "1"));
  EXPECT_THAT(classes(numbers("y", {0, 1, 1, 0}, Column::Kind::boolean), binary.classes), ElementsAre("false", "true"));
}

TEST(Classes, ArraysTakeLabelsOrNumbers) {
  const std::vector<double> x{1, 2, 4, 3};
  const std::vector<double> signs{1, -1, -1, 1};
  const Column labels = text("", {"b", "a", "a", "b"});
  const MatrixView matrix = DenseMatrix::column_major(x.data(), 4, 1);
  EXPECT_THAT(target_of(Dataset({.x = matrix, .y = signs}, binary)), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(target_of(Dataset({.x = matrix, .labels = &labels}, binary)), ElementsAre(1, 0, 0, 1));
}

TEST(Classes, ASavedModelCodesNewRowsByThem) {
  const Dataset data(with_target(text("y", {"b", "a", "c", "a"})), {.target = "y"}, binary);
  const Model model = Model::from_json(make_model(data, fit_path(data, {.family = Family::multinomial}), 0).to_json());
  EXPECT_THAT(model.classes(), ElementsAre("a", "b", "c"));
  EXPECT_THAT(target_of(model.dataset(with_target(text("y", {"c", "c", "b", "c"})))), ElementsAre(2, 2, 1, 2));
  EXPECT_THAT(error_of([&] { return model.dataset(with_target(text("y", {"c", "d", "b", "c"}))); }),
              HasSubstr("'d', which is none of the model's classes"));
}

TEST(Roles, ValuesGivenApartFindTheirColumn) {
  const Column target = text("y", {"b", "a", "a", "b"});
  const Dataset data(with_target(target), {.target_values = target}, binary);
  EXPECT_THAT(term_names(data), ElementsAre("x"));
  EXPECT_THAT(error_of([&] { return Dataset(with_target(target), {.target = "y", .target_values = target}); }),
              HasSubstr("given twice"));
}

TEST(Roles, LongIntegersStayApartAsGroupsAndTimes) {
  Column ids = numbers("id", {0x1p60, 0x1p60, 7, 0x1p60});
  ids.remainders = {1, -1, 0, 1};
  const std::vector<double> groups = group_codes(ids);
  EXPECT_NE(groups[0], groups[1]);
  EXPECT_EQ(groups,
            group_codes(text("id", {"1152921504606846977", "1152921504606846975", "7", "1152921504606846977"})));
  EXPECT_THAT(time_order(ids), ElementsAre(2, 1, 0, 2));
}

}  // namespace
}  // namespace riata::test
