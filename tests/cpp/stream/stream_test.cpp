#include <cmath>
#include <random>

#include "riata/accumulator.hpp"
#include "table/tables.hpp"

namespace riata::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// Each column does something only after many batches have gone by.
Table awkward_table(Index rows, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<std::string> colour;
  std::vector<std::string> late_text;
  std::vector<std::string> name;
  Table table{{numbers("y", {}), numbers("time", {}), numbers("gaps", {}), numbers("late", {}), numbers("flag", {}),
               numbers("id", {}), numbers("w", {}), numbers("shop", {})}};
  for (Index row = 0; row < rows; ++row) {
    const bool late = row > rows * 2 / 3;
    const double time = normal(random);
    const double gaps = normal(random);
    const auto level = random() % (late ? 5 : 3);
    const auto flag = static_cast<double>(random() % (late ? 4 : 2));
    colour.push_back(level == 4 ? "" : std::string(1, static_cast<char>('z' - level)));
    late_text.emplace_back(late ? std::array{"a", "b"}[random() % 2] : "");
    name.push_back("n" + std::to_string(row));
    const std::array cells{row % 17 == 3 ? undefined : time + gaps + flag + static_cast<double>(level) + normal(random),
                           1e6 + time,
                           late && row % 3 == 0 ? undefined : 50 + gaps,
                           late ? 1e3 + normal(random) : undefined,
                           flag,
                           static_cast<double>(row),
                           static_cast<double>(random() % 4),
                           static_cast<double>(random() % 23)};
    for (std::size_t j = 0; j < cells.size(); ++j) table.columns[j].numbers.push_back(cells[j]);
  }
  table.columns.push_back(text("colour", colour));
  table.columns.push_back(text("late_text", late_text));
  table.columns.push_back(text("name", name));
  return table;
}

Table slice(Table table, Index begin, Index end) {
  for (Column& column : table.columns) {
    if (column.kind == Column::Kind::text) {
      column.codes = {column.codes.begin() + begin, column.codes.begin() + end};
    } else {
      column.numbers = {column.numbers.begin() + begin, column.numbers.begin() + end};
    }
  }
  return table;
}

TableSource source_of(const Table& table, Index size, int* passes = nullptr) {
  return [=] {
    if (passes != nullptr) ++*passes;
    return [=, next = Index{0}]() mutable -> std::optional<Table> {
      if (next == table.rows()) return std::nullopt;
      const Index begin = std::exchange(next, std::min(next + size, table.rows()));
      return slice(table, begin, next);
    };
  };
}

void expect_same(const Fit& found, const Fit& expected) {
  ASSERT_EQ(found.model.coefficients.size(), expected.model.coefficients.size());
  for (Index term = 0; term < std::ssize(expected.model.coefficients); ++term) {
    EXPECT_EQ(found.model.term_name(term), expected.model.term_name(term));
    const double deviation = expected.validation.path.deviations[term];
    EXPECT_NEAR(found.model.coefficients[term] * deviation, expected.model.coefficients[term] * deviation, 1e-9);
    EXPECT_NEAR(found.model.fills[term], expected.model.fills[term], 1e-12 * std::abs(expected.model.fills[term]));
  }
  EXPECT_NEAR(found.model.lambda, expected.model.lambda, 1e-9 * expected.model.lambda);
  EXPECT_NEAR(found.validation.score().r2, expected.validation.score().r2, 1e-8);
  EXPECT_THAT(found.validation.score().fold_mse,
              testing::Pointwise(testing::DoubleNear(1e-8), expected.validation.score().fold_mse));
  EXPECT_EQ(found.rows, expected.rows);
  EXPECT_EQ(found.rows_without_target, expected.rows_without_target);
  EXPECT_EQ(found.notices, expected.notices);
}

const Roles roles{.target = "y", .weights = "w"};

TEST(Streaming, GivesTheFitInMemoryWhateverTheBatchSize) {
  const Table table = awkward_table(900, 1);
  const Roles unnamed{.target = "y", .weights = "w", .drop = {"name"}};
  for (const Roles& own : {roles, unnamed}) {
    for (const Options& options :
         {Options{}, Options{.penalty = {.l1_ratio = 0}, .validation = {.folds = 3, .repeats = 2}},
          Options{.grid = {.lambdas = {0}}, .run = {.seed = 5}}}) {
      const Fit expected = fit(Dataset(table, own), options);
      for (const Index size : {7, 200, 900})
        expect_same(fit(digest(source_of(table, size), own, options), options), expected);
    }
  }
}

TEST(Streaming, FollowsProductsThatAppearLate) {
  const Table table = awkward_table(3000, 2);
  const Roles own{.target = "y", .drop = {"name", "time", "shop", "w"}};
  const Transforms transforms{.squares = true, .interactions = true};
  const Options options{.penalty = {.l1_ratio = 0.5}, .grid = {.lambdas = {0.3, 0.1}}};
  expect_same(fit(digest(source_of(table, 250), own, options, transforms), options),
              fit(Dataset(table, own, transforms), options));
}

TEST(Streaming, BalancesGroupsAsInMemory) {
  const Table table = awkward_table(900, 3);
  const Roles grouped{.target = "y", .groups = "shop", .drop = {"name"}};
  const Fit expected = fit(Dataset(table, grouped));
  expect_same(fit(digest(source_of(table, 130), grouped)), expected);
  Accumulator accumulator;
  for (const Batches next = source_of(table, 130)(); auto batch = next();) accumulator.add(*batch, grouped);
  expect_same(fit(accumulator.digest()), expected);
}

TEST(Streaming, AnIdentifierLongerThanTheLimitOnTermsIsLeftOut) {
  Table table{{numbers("y", {}), numbers("x", {}), text("name", {})}};
  for (int row = 0; row < 12'000; ++row) {
    table.columns[0].numbers.push_back(row % 7 + row % 3);
    table.columns[1].numbers.push_back(row % 7);
    table.columns[2].levels.push_back("n" + std::to_string(row));
    table.columns[2].codes.push_back(row);
  }
  int passes = 0;
  expect_same(fit(digest(source_of(table, 1500, &passes), {.target = "y"})), fit(Dataset(table, {.target = "y"})));
  EXPECT_EQ(passes, 1);
  for (int row = 0; row < 12'000; ++row) table.columns[2].codes[row] = row % 8000;
  EXPECT_FALSE(summed_digest(source_of(table, 1500), {.target = "y"}));
  const Options options{.grid = {.lambdas = {0.5}}, .validation = {.folds = 2}};
  expect_same(fit(digest(source_of(table, 1500), {.target = "y"}, options), options),
              fit(Dataset(table, {.target = "y"}), options));
}

TEST(Streaming, JudgesAKeyWithRepeatsAsInMemory) {
  constexpr int rows = 40'000;
  // Either side of nine in ten, where the count of different values is an estimate.
  for (const int different : {30'000, 35'800, 36'000, 36'200, 39'999}) {
    Table table{{numbers("y", {}), numbers("x", {}), numbers("id", {}), text("user_id", {})}};
    for (int row = 0; row < rows; ++row) {
      table.columns[0].numbers.push_back(row % 7 + row % 3);
      table.columns[1].numbers.push_back(row % 7);
      table.columns[2].numbers.push_back(row % different);
      table.columns[3].levels.push_back("u" + std::to_string(row));
      table.columns[3].codes.push_back(row == 20'000 ? 0 : row);
    }
    const Dataset data(table, {.target = "y"});
    expect_same(fit(digest(source_of(table, 3000), {.target = "y"})), fit(data));
    if (different == 30'000 || different == 39'999) {
      EXPECT_EQ(data.terms(), different == 30'000 ? 2 : 1);
    }
  }
}

TEST(Accumulator, MergesInAnyOrderAfterSerialising) {
  const Table table = awkward_table(1200, 4);
  const Roles own{.target = "y", .weights = "w", .drop = {"name"}};
  std::vector<std::string> saved;
  Index first = 0;
  for (const auto& [begin, end] : {std::pair(0, 500), {500, 500}, {500, 520}, {520, 1200}}) {
    Accumulator part({}, {}, first);
    part.add(slice(table, begin, end), own);
    first += part.rows();
    saved.push_back(part.serialize());
  }
  Accumulator all = Accumulator::deserialize(saved[2]);
  for (const int k : {0, 3, 1}) all.merge(Accumulator::deserialize(saved[k]));
  expect_same(fit(all.digest()), fit(Dataset(table, own)));

  saved[0][saved[0].size() / 2] ^= 1;
  EXPECT_THAT(error_of([&] { return Accumulator::deserialize(saved[0]); }), HasSubstr("damaged"));
  EXPECT_THAT(error_of([&] { all.merge(Accumulator({.run = {.seed = 1}})); }), HasSubstr("same folds"));
}

TEST(Accumulator, ARefusedBatchChangesNothing) {
  const Table table = awkward_table(300, 5);
  Accumulator accumulator;
  accumulator.add(table, roles);
  const std::string before = accumulator.serialize();
  Table bad = slice(table, 0, 2);
  bad.columns[0].numbers = bad.columns[6].numbers = {1, 1};
  bad.columns[1].numbers[1] = infinity;
  EXPECT_THAT(error_of([&] { accumulator.add(bad, roles); }), HasSubstr("'time' is infinite in row 302"));
  bad.columns[1] = text("time", {"noon", "dusk"});
  EXPECT_THAT(error_of([&] { accumulator.add(bad, roles); }),
              HasSubstr("kind number in one batch and text in another"));
  bad.columns[1].name = "hour";
  EXPECT_THAT(error_of([&] { accumulator.add(bad, roles); }), HasSubstr("'hour' where earlier ones have 'time'"));
  EXPECT_EQ(accumulator.serialize(), before);
}

TEST(Streaming, IllConditionedRowsAreReadAgainOrVouchedFor) {
  // y = 1 + x + ... + x⁵ exactly, so every coefficient is 1.
  Table table{{numbers("y", {})}};
  for (int power = 1; power <= 5; ++power) table.columns.push_back(numbers("x" + std::to_string(power), {}));
  for (int x = 100; x < 400; ++x) {
    double sum = 1;
    for (int power = 1; power <= 5; ++power) sum += table.columns[power].numbers.emplace_back(std::pow(x, power));
    table.columns[0].numbers.push_back(sum);
  }
  const Options ols{.grid = {.lambdas = {0}}, .validation = {.folds = 0}};
  const Fit again = fit(digest(source_of(table, 64), {.target = "y"}, ols), ols);
  EXPECT_THAT(again.model.coefficients, testing::Each(testing::DoubleNear(1, 1e-9)));
  EXPECT_THAT(again.notices, Not(Contains(HasSubstr("digits"))));
  Accumulator once(ols);
  once.add(table, {.target = "y"});
  EXPECT_THAT(fit(once.digest(), ols).notices, Contains(HasSubstr("digits")));
}

TEST(Streaming, AllFoldsShareAFurtherPass) {
  Table table = awkward_table(900, 8);
  table.columns.push_back(numbers("twice", table.columns[2].numbers));
  const Options ols{.grid = {.lambdas = {0}}};
  const Roles own{.target = "y", .weights = "w", .drop = {"name", "late"}};
  int passes = 0;
  expect_same(fit(digest(source_of(table, 200, &passes), own, ols), ols), fit(Dataset(table, own), ols));
  EXPECT_LE(passes, 4);

  // The errors of a nearly exact fit are lost in the rounding of moments.
  Table exact{{table.columns[4], table.columns[7], numbers("y", {})}};
  for (int row = 0; row < 900; ++row) {
    exact.columns[2].numbers.push_back(3 + exact.columns[0].numbers[row] - exact.columns[1].numbers[row] +
                                       1e-8 * (row % 7));
  }
  passes = 0;
  const double expected = fit(Dataset(exact, {.target = "y"}), ols).validation.score().mse;
  EXPECT_NEAR(fit(digest(source_of(exact, 200, &passes), {.target = "y"}, ols), ols).validation.score().mse, expected,
              1e-5 * expected);
  EXPECT_LE(passes, 4);
}

TEST(Streaming, NoticesASourceThatChanges) {
  const Table table = awkward_table(300, 6);
  const TableSource shrinking = [&, rows = table.rows()]() mutable {
    return source_of(slice(table, 0, rows -= 50), 100)();
  };
  EXPECT_THAT(error_of([&] { return digest(shrinking, {.target = "y", .groups = "shop"}); }),
              HasSubstr("changed between two passes"));
}

/// Rows of 10 values among `columns`, with a target that follows the first five columns.
struct SparseBatches {
  struct Rows {
    std::vector<std::int32_t> offsets{0};
    std::vector<std::int32_t> indices;
    std::vector<double> values;
    std::vector<double> y;

    [[nodiscard]] Arrays arrays() const {
      const Index cols = std::ranges::max(indices) + 1;
      return {.x = SparseMatrix{SparseMatrix::Order::csr, std::ssize(y), cols, offsets, indices, values}, .y = y};
    }
  };

  Rows all;
  std::vector<Rows> batches{4};

  SparseBatches(int rows, int columns) {
    std::mt19937 random(7);
    std::normal_distribution<double> normal;
    for (int row = 0; row < rows; ++row) {
      Rows& batch = batches[4 * row / rows];
      double y = 2 + 0.5 * normal(random);
      for (int k = 0; k < 10; ++k) {
        const auto column = static_cast<std::int32_t>(random() % (k < 3 ? 10 : row < rows / 2 ? columns / 2 : columns));
        const double value = normal(random);
        y += column < 5 ? value : 0;
        for (Rows* own : {&all, &batch}) own->indices.push_back(column), own->values.push_back(value);
      }
      for (Rows* own : {&all, &batch}) own->offsets.push_back(std::ssize(own->values)), own->y.push_back(y);
    }
  }

  [[nodiscard]] ArraySource source() const {
    return [this] {
      return [this, next = std::size_t{0}]() mutable {
        return next == batches.size() ? std::nullopt : std::optional(batches[next++].arrays());
      };
    };
  }
};

TEST(Streaming, NarrowSparseRowsAreExact) {
  const SparseBatches rows(1000, 40);
  expect_same(fit(rows.source()), fit(Dataset(rows.all.arrays())));
}

TEST(Streaming, WideSparseRowsAreExactAndTheirFoldsShareEachPass) {
  const SparseBatches rows(2000, 6000);
  Options options{.standardize = false,
                  .grid = {.lambdas = {0.1, 0.03, 0.01, 0.003}},
                  .validation = {.folds = 5, .rule = Rule::one_standard_error}};
  const Fit expected = fit(Dataset(rows.all.arrays()), options);
  Index passes = 0;
  const ArraySource counted = [&] { return ++passes, rows.source()(); };
  const Fit found = fit(counted, options);
  expect_same(found, expected);
  EXPECT_EQ(found.validation.path.passes, passes);
  EXPECT_LE(passes, 14);

  options.solver.method = Solver::minibatch;
  const Fit instead = fit(counted, options);
  EXPECT_EQ(instead.model.coefficients, found.model.coefficients);
  EXPECT_THAT(instead.notices, Contains(HasSubstr("fitted exactly")));
}

TEST(Cluster, DamagedBytesAreRefusedWithoutRoomBeingMadeForThem) {
  const Table table = awkward_table(20, 9);
  std::string last;
  const Cluster cluster = [&](const std::string& request) { return last = answer(request, 0, table, roles); };
  static_cast<void>(digest(cluster, {.validation = {.folds = 0}}));
  const auto merge = [](std::string_view bytes) { return merge_answers({&bytes, 1}); };
  EXPECT_EQ(merge(last), last);
  EXPECT_THAT(error_of([&] { return merge(last.substr(0, last.size() - 1)); }), HasSubstr("cut short"));
  EXPECT_THAT(error_of([&] { return merge(last.substr(1)); }), HasSubstr("version"));
  // After the first line comes a byte for the byte order, and then the number of batches.
  last[last.find('\n') + 7] = 1;
  EXPECT_THAT(error_of([&] { return merge(last); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace riata::test
