#include <cmath>

#include "table/identifiers.hpp"
#include "table/tables.hpp"

namespace riata::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr double gap = undefined;

std::string refusal(std::vector<Column> columns, const Roles& roles = {.target = "y"}, Transforms transforms = {}) {
  return error_of([&] { return Dataset(Table{columns}, roles, transforms); });
}

TEST(Encoder, WritesLevelsFillsAndIndicators) {
  const Dataset data(Table{{text("c", {"b", "a", "", "b"}), numbers("y", {1, 2, 3, 4}), numbers("x", {5, gap, 7, 9})}},
                     {.target = "y"});
  EXPECT_THAT(term_names(data), ElementsAre("c=a", "c=b", "c=(missing)", "x"));
  EXPECT_EQ(cells_of(data, -1), Matrix({{0, 1, 0, 5, 0}, {1, 0, 0, -1, 1}, {0, 0, 1, 7, 0}, {0, 1, 0, 9, 0}}));
  const Terms& terms = data.contents().terms;
  EXPECT_THAT(terms.text_columns, ElementsAre(testing::FieldsAre(0, 3)));
  EXPECT_THAT(terms.incomplete, ElementsAre(testing::FieldsAre(3, 7)));
  EXPECT_THAT(data.terms_named("C"), ElementsAre(0, 1, 2));
  EXPECT_THAT(data.terms_named("c=b"), ElementsAre(1));
  EXPECT_THAT(error_of([&] { return data.terms_named("c=bb"); }), HasSubstr("nearest name is 'c=b'"));
}

TEST(Encoder, OrdersLevelsByValueAndThenSpelling) {
  const Dataset data(
      Table{{text("c", {"10", "z", "9", "B", "9"}), numbers("n", {10, 2, 2, -0.0, 0}), numbers("y", {1, 2, 3, 4, 5})}},
      {.target = "y", .categorical = {"n"}});
  EXPECT_THAT(term_names(data), ElementsAre("c=9", "c=10", "c=B", "c=z", "n=0", "n=2", "n=10"));
}

TEST(Encoder, KeepsTermNamesApart) {
  const Dataset data(
      Table{{text("a", {"b", "(missing)", "", "b"}), numbers("a=b", {1, 2, 3, 5}), numbers("y", {1, 2, 3, 4})}},
      {.target = "y"});
  EXPECT_THAT(term_names(data), ElementsAre("a=(missing)", "a=b (2)", "a=(missing) (2)", "a=b"));
}

TEST(Encoder, AbsentRowsLeaveNoTrace) {
  const Dataset data(
      Table{{text("c", {"a", "gone", "a", "lost", "b"}), text("who", {"p", "p", "q", "q", "r"}),
             numbers("x", {1, infinity, 2, gap, 4}), numbers("y", {1, 2, 3, gap, 5}), numbers("w", {1, 0, 2, gap, 3})}},
      {.target = "Y", .weights = "w"});
  EXPECT_THAT(term_names(data), ElementsAre("c=a", "c=b", "x"));
  EXPECT_EQ(cells_of(data), Matrix({{1, 0, 1}, {1, 0, 2}, {0, 1, 4}}));
  EXPECT_THAT(data.contents().input_rows, ElementsAre(0, 2, 4));
  EXPECT_THAT(to_std(data.contents().weights), ElementsAre(1, 2, 3));
  EXPECT_EQ(data.rows_without_target(), 1);
}

TEST(Encoder, LeavesOutIdentifiersAndEmptyColumnsUnlessKept) {
  const Table table{{numbers("", {1, 2, 3}), text("name", {"a", "b", "c"}), numbers("shop_id", {7, 7, 8}),
                     numbers("age", {30, 40, 50}), numbers("blank", {gap, gap, gap}), numbers("y", {1, 2, 4})}};
  const Dataset data(table, {.target = "y"});
  EXPECT_THAT(term_names(data), ElementsAre("shop_id", "age"));
  EXPECT_THAT(data.notices(), ElementsAre(HasSubstr("'', 'name'"), HasSubstr("'blank'")));
  EXPECT_THAT(term_names(Dataset(table, {.target = "y", .keep = {"name"}})), Contains("name=c"));
}

TEST(Encoder, KnowsIdentifierNames) {
  for (const char* name :
       {"", "Unnamed: 0", "Id", "PID", "Order", "PassengerId", "userid", "Row No.", "#", "rownames"}) {
    EXPECT_NE(naming_of(name), Naming::ordinary) << name;
  }
  for (const char* name : {"x", "s", "paid", "LIPID", "year", "price index", "number of rooms", "größe", "面积"}) {
    EXPECT_EQ(naming_of(name), Naming::ordinary) << name;
  }
}

TEST(Encoder, ManyLevelsAreSparse) {
  constexpr Index rows = 2000;
  constexpr Index levels = 500;
  Table table{{text("c", {}), numbers("x", {}), numbers("y", {})}};
  Matrix expected = Matrix::Zero(rows, levels + 2);
  for (Index level = 0; level < levels; ++level) table.columns[0].levels.push_back(std::to_string(level));
  for (Index row = 0; row < rows; ++row) {
    table.columns[0].codes.push_back(static_cast<std::int32_t>(row * 7 % levels));
    table.columns[1].numbers.push_back(row % 10 == 1 ? gap : static_cast<double>(row % 3));
    table.columns[2].numbers.push_back(static_cast<double>(row));
    expected(row, row * 7 % levels) = 1;
    expected(row, levels) = row % 10 == 1 ? -1 : static_cast<double>(row % 3);
    expected(row, levels + 1) = row % 10 == 1 ? 1 : 0;
  }
  const Dataset data(table, {.target = "y", .categorical = {"c"}});
  EXPECT_TRUE(data.contents().design->is_sparse());
  EXPECT_EQ(cells_of(data, -1), expected);
}

TEST(Encoder, DerivesProductsAndTheLogTarget) {
  const Dataset data(Table{{numbers("a", {2, gap, 3}), numbers("on", {1, 1, 0}), numbers("y", {1, 10, 100})}},
                     {.target = "y"}, {.log_target = true, .squares = true, .interactions = true});
  EXPECT_THAT(term_names(data), ElementsAre("a", "on", "a^2", "a*on"));
  EXPECT_EQ(cells_of(data, -1), Matrix({{2, 1, 4, 2, 0, 0, 0}, {-1, 1, -1, -1, 1, 1, 1}, {3, 0, 9, 0, 0, 0, 0}}));
  EXPECT_EQ(data.contents().y(2, 0), std::log(100));
}

TEST(Encoder, DerivesTheSameProductsOfDenseAndSparseArrays) {
  const std::vector<double> dense{2, 1, 0, 1, 3, 0};
  const std::vector<std::int32_t> offsets{0, 3, 4, 5};
  const std::vector<std::int32_t> indices{1, 0, 0, 1, 0};
  const std::vector<double> values{1, 0.5, 1.5, 1, 3};
  const SparseMatrix sparse{SparseMatrix::Order::csr, 3, 2, offsets, indices, values};
  const std::vector<double> y{1, 2, 3};
  for (const MatrixView& x : {MatrixView(DenseMatrix::row_major(dense.data(), 3, 2)), MatrixView(sparse)}) {
    const Dataset data({.x = x, .y = y}, {.squares = true, .interactions = true});
    EXPECT_THAT(term_names(data), ElementsAre("x0", "x1", "x0^2", "x0*x1"));
    EXPECT_EQ(cells_of(data), Matrix({{2, 1, 4, 2}, {0, 1, 0, 0}, {3, 0, 9, 0}}));
    EXPECT_EQ(data.contents().design->is_sparse(), x.index() == 1);
  }
}

TEST(Encoder, NamesTheCauseOfEachRefusal) {
  const Column x = numbers("x", {1, 2, 3});
  const Column y = numbers("y", {gap, 2, 3});
  EXPECT_THAT(refusal({x, numbers("SalePrice", {1, 2, 3})}, {.target = "price"}),
              HasSubstr("nearest name is 'SalePrice'"));
  EXPECT_THAT(refusal({x, x, y}), HasSubstr("two columns are named 'x'"));
  EXPECT_THAT(refusal({numbers("x", {1, 2, -infinity}), y}), HasSubstr("'x' is infinite in row 3"));
  EXPECT_THAT(refusal({x, text("y", {"1", "two", "3"})}), HasSubstr("'two' in row 2"));
  EXPECT_THAT(refusal({x, y, numbers("w", {1, 1, -2})}, {.target = "y", .weights = "w"}),
              HasSubstr("row 3 of column 'w' is -2"));
  EXPECT_THAT(refusal({x, y, text("g", {"a", "", "b"})}, {.target = "y", .groups = "g"}),
              HasSubstr("'g' is empty in row 2"));
  EXPECT_THAT(refusal({x, numbers("y", {1, 0, 2})}, {.target = "y"}, {.log_target = true}), HasSubstr("is 0 in row 2"));
  EXPECT_THAT(refusal({x, numbers("y", {gap, gap, gap})}), HasSubstr("missing in all 3 rows"));
  EXPECT_THAT(refusal({x, y}, {.target = "y", .drop = {"y"}}), HasSubstr("cannot be dropped"));
  EXPECT_THAT(refusal({text("c", {"a", "b", "c"}), y}), AllOf(HasSubstr("no column is left"), HasSubstr("identifier")));
  EXPECT_THAT(refusal({x, numbers("short", {1}), y}), HasSubstr("'short' has 1 row"));
}

TEST(Encoder, AnUnreadableColumnMattersOnlyIfItIsUsed) {
  Column nested = numbers("list", {gap, gap});
  nested.unreadable = "it is a list";
  const std::vector<Column> columns{numbers("x", {1, 2}), nested, numbers("y", {1, 2})};
  EXPECT_EQ(refusal(columns), "it is a list");
  EXPECT_EQ(refusal(columns, {.target = "y", .drop = {"list"}}), "");
}

TEST(Encoder, AStrayCellDoesNotMakeNumbersCategories) {
  std::vector<std::string> cells;
  for (int row = 0; row < 100; ++row) cells.push_back(row == 41 ? "?" : std::to_string(row % 50));
  const std::vector<Column> columns{text("power", cells), numbers("y", std::vector<double>(100, 1))};
  EXPECT_THAT(refusal(columns), HasSubstr("'?' in row 42"));
  EXPECT_EQ(refusal(columns, {.target = "y", .categorical = {"power"}}), "");
}

TEST(Encoder, ChecksArrays) {
  const std::vector<double> x{1, 2, 3};
  const auto refused = [&](const std::vector<double>& y, const std::vector<double>& weights) {
    return error_of([&] { return Dataset({.x = DenseMatrix::row_major(x.data(), 3, 1), .y = y, .weights = weights}); });
  };
  EXPECT_THAT(refused({1, 2}, {}), HasSubstr("y has 2 values"));
  EXPECT_THAT(refused({1, gap, 3}, {}), HasSubstr("y[1] is NaN"));
  EXPECT_EQ(refused({1, gap, 3}, {1, 0, 1}), "");
  EXPECT_THAT(refused({1, 2, 3}, {1, -1, 1}), HasSubstr("weights[1] is -1"));
  EXPECT_THAT(refused({1, 2, 3}, {0, 0, 0}), HasSubstr("all weights are zero"));
}

}  // namespace
}  // namespace riata::test
