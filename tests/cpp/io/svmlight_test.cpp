#include "io/reading.hpp"

namespace riata::test {
namespace {

using testing::ElementsAre;

SparseRows read_sparse(const std::vector<std::string>& contents, std::optional<int> first_index = {}) {
  const TextFiles files(contents);
  return SparseReader(DataFiles(files.paths), first_index).read_all();
}

std::string sparse_error(const std::string& second_line) {
  return error_of([&] { read_sparse({"1 1:1\n" + second_line}, 1); });
}

TEST(Svmlight, ReadsRows) {
  const SparseRows rows = read_sparse({"# a comment\n-1\n+1 qid:3 1:0.5\t4:-2e1 # why\r\n\n", "2.5 3:1 2:+7"});
  EXPECT_EQ(rows.cols, 4);
  EXPECT_THAT(rows.labels, are({-1, 1, 2.5}));
  EXPECT_THAT(rows.offsets, ElementsAre(0, 0, 2, 4));
  EXPECT_THAT(rows.indices, ElementsAre(0, 3, 2, 1));
  EXPECT_THAT(rows.values, are({0.5, -20, 1, 7}));
}

TEST(Svmlight, ALateZeroShiftsEveryIndex) {
  const SparseRows rows = read_sparse({"1 2:1\n", "1 0:1\n"});
  EXPECT_EQ(rows.cols, 3);
  EXPECT_THAT(rows.indices, ElementsAre(2, 0));
  EXPECT_THAT(read_sparse({"1 2:1\n"}, 0).indices, ElementsAre(2));
}

TEST(Svmlight, ManyBatches) {
  constexpr std::size_t count = 300'000;
  const SparseRows rows = read_sparse({repeated("1 1:0.125 20:0.25 300:0.375 4000:0.5\n", count) + "2 5000:9\n"});
  ASSERT_EQ(rows.rows(), count + 1);
  EXPECT_EQ(rows.cols, 5000);
  EXPECT_EQ(rows.offsets[count], 4 * count);
  EXPECT_EQ(rows.values.back(), 9);
}

TEST(Svmlight, MalformedLines) {
  EXPECT_THAT(sparse_error("1,2 1:1"), mentions("line 2", "label '1,2'"));
  for (const std::string pair : {"3", "3:", ":3", "-3:1", "3:nan", "3:1e999", "3:1x", "a:1"}) {
    EXPECT_THAT(sparse_error("1 " + pair), mentions("line 2", "'" + pair + "'"));
  }
  EXPECT_THAT(sparse_error("1 5:1 2:1 5:2"), mentions("line 2", "index 5 comes twice"));
  EXPECT_THAT(sparse_error("1 0:1"), mentions("line 2", "--first-index"));
  EXPECT_THAT(sparse_error("1 99999999999999999999:1"), mentions("line 2", "limit"));
}

}  // namespace
}  // namespace riata::test
