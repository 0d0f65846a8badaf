#include "riata/model.hpp"

#include <cmath>

#include "table/tables.hpp"

namespace riata::test {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

constexpr double gap = undefined;

/// 100 + 2 size + (10 for 007, 20 for 8) + (1 for F, 3 for T), and nothing for `spare`.
Model example() {
  const Dataset data(Table{{numbers("size", {1, 2, 6}), text("zip", {"007", "8", "8"}), text("sold", {"T", "F", "T"}),
                            numbers("spare", {0, 1, 5}), numbers("y", {115, 125, 135})}},
                     {.target = "y"});
  return {.encoding = data.contents().encoding,
          .intercept = 100,
          .coefficients = {2, 10, 20, 1, 3, 0},
          .fills = {3, 0.25, 0.75, 0.5, 0.5, 2}};
}

Model array_model(const Transforms& transforms, const std::vector<double>& coefficients) {
  const std::vector<double> values{1, 2, 3, 5};
  const Dataset data({.x = DenseMatrix::row_major(values.data(), 2, 2), .y = std::span(values).first(2)}, transforms);
  return {.encoding = data.contents().encoding,
          .intercept = 0.5,
          .coefficients = coefficients,
          .fills = std::vector<double>(coefficients.size(), 1)};
}

TEST(Predict, MatchesNamesAndFillsWhatItHasNotSeen) {
  const Table table{{text("SOLD", {"T", "F", ""}), text("other", {"a", "b", "c"}), text("zip", {"8", "9", "007"}),
                     numbers("size", {1, gap, 3})}};
  const Predictions found = example().predict(table);
  EXPECT_THAT(found.values, ElementsAre(100 + 2 + 20 + 3, 100 + 6 + 17.5 + 1, 100 + 6 + 10 + 2));
  EXPECT_THAT(
      found.notices,
      ElementsAre(HasSubstr("such as '9', in 1 row"),
                  HasSubstr("1 missing cell the column's average effect, since training had none there, in 'sold'"),
                  HasSubstr("1 missing cell with the training mean, in 'size'")));
}

TEST(Predict, ReadsColumnsThatCameAsAnotherKind) {
  const Table table{
      {text("size", {" 1.5", "2"}), numbers("zip", {7, 8}), numbers("sold", {1, 0}, Column::Kind::boolean)}};
  EXPECT_THAT(example().predict(table).values, ElementsAre(100 + 3 + 10 + 3, 100 + 4 + 20 + 1));
  const Table empty{{text("size", {""}), numbers("zip", {gap}), numbers("sold", {gap}, Column::Kind::date)}};
  EXPECT_THAT(example().predict(empty).values, ElementsAre(100 + 6 + 17.5 + 2));
}

TEST(Predict, ReadsDatesGivenAsText) {
  const Dataset data(Table{{numbers("day", {0, 1}, Column::Kind::date), numbers("y", {1, 2})}}, {.target = "y"});
  const Model model{.encoding = data.contents().encoding, .coefficients = {1}, .fills = {0}};
  EXPECT_THAT(model.predict(Table{{text("day", {"1969-12-31", "2000-03-01T18:00:00Z"})}}).values,
              ElementsAre(-1, 11017.75));
  EXPECT_THAT(error_of([&] { return model.predict(Table{{text("day", {"2001-02-29"})}}); }),
              HasSubstr("a date is needed"));
  EXPECT_THAT(error_of([&] { return model.predict(Table{{numbers("day", {2001})}}); }), HasSubstr("a date is needed"));
}

TEST(Predict, RefusesANumberThatCouldBeEitherOfTwoLevels) {
  const Dataset data(Table{{text("code", {"01", "1", "1"}), numbers("y", {1, 2, 3})}}, {.target = "y"});
  const Model model{.encoding = data.contents().encoding, .coefficients = {1, 2}, .fills = {0.5, 0.5}};
  EXPECT_THAT(error_of([&] { return model.predict(Table{{numbers("code", {1})}}); }), HasSubstr("'01' or '1'"));
}

TEST(Predict, CountsRowsAcrossBatches) {
  Predictor predictor(example());
  const auto batch = [](const char* size) {
    return Table{{text("size", {"1", size}), text("zip", {"8", "x"}), text("sold", {"T", "T"})}};
  };
  EXPECT_EQ(predictor.predict(batch("2")), predictor.predict(batch("2")));
  EXPECT_THAT(predictor.notices(), ElementsAre(HasSubstr("in 2 rows")));
  EXPECT_THAT(error_of([&] { return predictor.predict(batch("big")); }), HasSubstr("'big' in row 6"));
}

TEST(Predict, NamesAnAbsentColumn) {
  const Table table{{numbers("sise", {1}), text("zip", {"8"}), text("sold", {"T"})}};
  EXPECT_THAT(error_of([&] { return example().predict(table); }),
              HasSubstr("'size', which the data lacks; the nearest name is 'sise'"));
}

TEST(Predict, AppliesTransformsToArraysAndTables) {
  const Model model = array_model({.log_target = true, .squares = true, .interactions = true}, {1, 0, 0, 0.25, -1});
  const std::vector<float> x{3, 2, 1, 4};
  const std::vector<double> expected{std::exp(0.5 + 3 + 1 - 6), std::exp(0.5 + 1 + 4 - 4)};
  EXPECT_THAT(model.predict(DenseMatrix::row_major(x.data(), 2, 2)).values, Pointwise(DoubleEq(), expected));
  EXPECT_THAT(model.predict(Table{{numbers("x1", {2, 4}), numbers("x0", {3, 1})}}).values,
              Pointwise(DoubleEq(), expected));
}

TEST(Predict, RefusesValuesThatAreNotFiniteEvenInUnusedColumns) {
  const Model model = array_model({}, {1, 0});
  const std::vector<double> x{1, 2, 3, gap};
  const std::vector<std::int32_t> offsets{0, 2, 4};
  const std::vector<std::int32_t> indices{0, 1, 0, 1};
  EXPECT_THAT(error_of([&] { return model.predict(DenseMatrix::row_major(x.data(), 2, 2)); }), HasSubstr("NaN"));
  for (const auto order : {SparseMatrix::Order::csr, SparseMatrix::Order::csc}) {
    EXPECT_THAT(error_of([&] { return model.predict(SparseMatrix{order, 2, 2, offsets, indices, x}); }),
                HasSubstr("NaN"));
  }
  EXPECT_THAT(error_of([&] { return model.predict(DenseMatrix::row_major(x.data(), 1, 3)); }),
              HasSubstr("X has 3 columns"));
}

TEST(ModelDataset, HasTheModelsTermsAndFills) {
  const Table table{{numbers("y", {1, gap, 3}), numbers("size", {gap, 0, 4}), text("zip", {"8", "8", "9"}),
                     text("sold", {"F", "F", "T"})}};
  const Dataset data = example().dataset(table);
  EXPECT_EQ(cells_of(data), Matrix({{3, 0, 1, 1, 0, 2}, {4, 0.25, 0.75, 0, 1, 2}}));
  EXPECT_EQ(data.rows_without_target(), 1);
}

TEST(ModelFile, LosesNoDigit) {
  Model model = example();
  model.intercept = 0.1 + 0.2;
  model.coefficients = {5e-324, -1.7976931348623157e308, 1.0 / 3, std::nextafter(1.0, 2.0), 123456789012345680.0, 0};
  const Model loaded = Model::from_json(model.to_json());
  EXPECT_EQ(loaded.intercept, model.intercept);
  EXPECT_EQ(loaded.coefficients, model.coefficients);
  EXPECT_EQ(loaded.fills, model.fills);
  EXPECT_EQ(loaded.to_json(), model.to_json());
  const Model unnamed = array_model({.squares = true}, {0, 2, 3, 0});
  EXPECT_EQ(Model::from_json(unnamed.to_json()).coefficients, unnamed.coefficients);
}

TEST(ModelFile, RefusesEveryTruncation) {
  const std::string json = example().to_json();
  for (std::size_t size = 0; size + 1 < json.size(); size += 7) {
    EXPECT_NE(error_of([&] { return Model::from_json(json.substr(0, size)); }), "") << size;
  }
}

TEST(ModelFile, NamesTheDamage) {
  const auto after = [](std::string_view old_text, std::string_view new_text) {
    std::string json = example().to_json();
    json.replace(json.find(old_text), old_text.size(), new_text);
    return error_of([&] { return Model::from_json(json); });
  };
  EXPECT_THAT(after("\"format_version\": 2", "\"format_version\": 3"), HasSubstr("use a newer riata"));
  EXPECT_THAT(after("gaussian", "cauchy"), HasSubstr("use a newer riata"));
  EXPECT_THAT(after("\"intercept\"", "\"constant\""), HasSubstr("'intercept' is missing"));
  EXPECT_THAT(after("100.0", "null"), HasSubstr("'intercept' cannot be a JSON null"));
  EXPECT_THAT(after("100.0", "1e999"), HasSubstr("too large"));
  EXPECT_THAT(after("zip=8", "zip=9"), HasSubstr("the term 'zip=9'"));
  EXPECT_THAT(after("\"8\"", "\"007\""), HasSubstr("levels of column 'zip'"));
  EXPECT_THAT(after("\"products\": []", "\"products\": [[0, 1]]"), HasSubstr("two numeric columns"));
  EXPECT_THAT(after("\"size\": 3.0,", ""), HasSubstr("'fills' lacks the term 'size'"));
  EXPECT_THAT(error_of([] { return Model::from_json("a,b\n1,2\n"); }), HasSubstr("not a riata model"));
}

}  // namespace
}  // namespace riata::test
