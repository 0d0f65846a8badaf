// What a cell means must not depend on where in a file, or in which of several files, it stands.

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "io/reading.hpp"

namespace riata::test {
namespace {

using testing::ElementsAre;
using Kind = Column::Kind;

constexpr Index early_rows = 45'000;

/// More than a batch of rows with one cell in column x, then the late cells.
std::string long_file(const std::string& early, const std::vector<std::string>& late, char separator = ',') {
  const auto row = [&](const std::string& cell) { return cell + separator + std::string(200, 'p') + '\n'; };
  std::string text = fmt::format("x{}padding\n", separator) + repeated(row(early), early_rows);
  for (const std::string& cell : late) text += row(cell);
  return text;
}

std::vector<double> ends_of(const std::string& text) {
  const Column column = read(text).columns[0];
  EXPECT_GT(std::ssize(column.numbers), early_rows);
  return {column.numbers.at(0), column.numbers.back()};
}

TEST(LateCells, ChangeHowNumbersAndDatesAreRead) {
  EXPECT_THAT(ends_of(long_file("7", {"0.5"})), are({7, 0.5}));
  EXPECT_THAT(ends_of(long_file("7", {"0,5"}, ';')), are({7, 0.5}));
  EXPECT_THAT(ends_of(long_file("", {"$5"})), are({gap, 5}));
  EXPECT_THAT(ends_of(long_file("1.234", {"0,5"}, ';')), are({1234, 0.5}));
  EXPECT_THAT(ends_of(long_file("1.234", {"\"0,5\""})), are({1234, 0.5}));
  EXPECT_THAT(ends_of(long_file("02/01/1970", {"13/01/1970"})), are({1, 12}));
  EXPECT_THAT(ends_of(long_file("02/01/1970", {"01/13/1970"})), are({31, 12}));
}

TEST(LateCells, MakeAColumnText) {
  for (const std::string early : {"", "F"}) {
    const std::vector<std::string> cells = texts_of(read(long_file(early, {"M"})).columns[0]);
    ASSERT_EQ(std::ssize(cells), early_rows + 1);
    EXPECT_EQ(cells.front(), early);
    EXPECT_EQ(cells.back(), "M");
  }
}

TEST(LateCells, DecideTheEncoding) {
  const std::string rows = "x,note\n" + repeated("1,this is one of the many rows that have nothing to tell\n", 20'000);
  EXPECT_EQ(read(rows + "2,Jos\xE9\n").columns[1].levels.back(), "José");
  EXPECT_THAT(error_in(long_file("a", {"Jos\xE9"})), mentions("line 45002", "--encoding windows-1252"));
}

TEST(LateCells, KeepThePunctuationOfWindows) {
  // By their first 8 kB, ICU takes the first two for ISO-8859-1 and the last for ISO-8859-2.
  for (const std::string early : {"Z\xFCrich,Gen\xE8ve", "Jos\xE9,Ana", "caf\xE9,tea"}) {
    const std::string text = "from,to\n" + repeated(early + "\n", 5000) + "5 \x80,\x93O\x92Neil\x94\n";
    const Table table = read(text);
    EXPECT_EQ(table.columns[0].levels.back(), "5 €");
    EXPECT_EQ(table.columns[1].levels.back(), "“O’Neil”");
  }
}

TEST(LateCells, GetTheMessagesOfASmallFile) {
  const std::string line = fmt::format("line {}:", early_rows + 2);
  EXPECT_THAT(error_in(long_file("7", {"oops"})), mentions(line, "'oops'"));
  EXPECT_THAT(error_in(long_file("7", {"\"1,234\""})), mentions(line, "--decimal"));
  EXPECT_THAT(error_in(long_file("7", {"1,2"})), mentions(line, "3 cells"));
  EXPECT_THAT(error_in(long_file("7", {"Total"})), mentions(line, "totals"));
  EXPECT_THAT(error_in(long_file("é", {"\xE9"})), mentions(line, "not UTF-8"));
  std::vector<std::string> numbers(20);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::to_string(i);
  EXPECT_THAT(error_in(long_file("unknown", numbers)), mentions("line 2:", "'unknown'"));
}

TEST(Batches, AskToBeReadAgainOnce) {
  const TextFiles files({long_file("F", {"M"})});
  TableReader reader{DataFiles(files.paths)};
  EXPECT_EQ(reader.next()->columns[0].kind, Kind::boolean);
  EXPECT_THROW(reader.next(), Reread);
  reader.rewind();
  Index rows = 0;
  while (const std::optional<Table> batch = reader.next()) {
    EXPECT_EQ(batch->columns[0].kind, Kind::text);
    EXPECT_LT(batch->rows(), early_rows);
    rows += batch->rows();
  }
  EXPECT_EQ(rows, early_rows + 1);
}

TEST(Batches, CutNoRowOrCharacterInTwo) {
  const std::vector<std::pair<std::string, std::string>> cells = {{"\"a\nb\"", "a\nb"},
                                                                  {"5\" pipe", "5\" pipe"},
                                                                  {" \"\"\"\r\n,\"\"\"", "\"\n,\""},
                                                                  {"日本語", "日本語"},
                                                                  {"\"\"", ""}};
  const std::vector<std::string> line_ends = {"\n", "\r\n", "\r"};
  std::mt19937 random(2);
  std::string text = "x,row\n";
  std::vector<std::string> expected;
  Index lines = 1;
  for (int row = 0; row < 600'000; ++row) {
    const auto& [written, meant] = cells[random() % cells.size()];
    text += written + "," + std::to_string(row) + line_ends[random() % line_ends.size()];
    expected.push_back(meant);
    lines += 1 + std::ranges::count(meant, '\n');
  }
  for (const int threads : {1, 3})
    EXPECT_TRUE(texts_of(read(text, {.run = {.threads = threads}}).columns[0]) == expected);
  EXPECT_THAT(error_in(text + "ragged\n"), mentions(fmt::format("line {}:", lines + 1)));
}

TEST(Batches, WideRows) {
  constexpr int width = 100'000;
  std::string text;
  for (int row = -1; row < 3; ++row) {
    for (int j = 0; j < width; ++j)
      text += (row < 0 ? "g" : "") + std::to_string(j + row) + (j + 1 < width ? ',' : '\n');
  }
  const Table table = read(text);
  ASSERT_EQ(table.columns.size(), width);
  EXPECT_THAT(table.columns.back().numbers, are({width - 1, width, width + 1}));
}

TEST(SeveralFiles, AreMatchedByName) {
  const Table table = read_all({"x,town\n0.5,\n", "x,town\n", "town;x\nBay;1,5\n", "x\ttown\n2\t7\n3\tCove\n"});
  EXPECT_THAT(table.columns[0].numbers, are({0.5, 1.5, 2, 3}));
  EXPECT_THAT(texts_of(table.columns[1]), ElementsAre("", "Bay", "7", "Cove"));
  EXPECT_THAT(texts_of(read_all({"x,y\n01,0\n", "x,y\nA,0\nB,0\n"}).columns[0]), ElementsAre("01", "A", "B"));
  EXPECT_THAT(error_of([] { read_all({"x,y\n1,0\n2,0\n", "x,y\noops,0\n"}); }), mentions("line 2", "'oops'"));
  EXPECT_THAT(error_of([] { read_all({"price,y\n1,0\n", "prize,y\n1,0\n"}); }),
              mentions("no column 'price'", "'prize'"));
  EXPECT_THAT(error_of([] { read_all({"x,y\n1,0\n", "1 1:0.5\n"}); }), mentions("svmlight"));
}

TEST(Selection, ReadsOnlyWhatIsAskedAndAsAsked) {
  const TextFiles files({"zip,junk,x\n02134,1,5\n,,\n10001,oops,6\n\n10001,3,7\n"});
  TableReader reader{DataFiles(files.paths)};
  reader.select({{.name = "x"}, {.name = "zip", .kind = Kind::text}}, /*every_row=*/true);
  const Table table = reader.read_all();
  EXPECT_THAT(table.columns[0].numbers, are({5, gap, 6, 7}));
  EXPECT_THAT(texts_of(table.columns[1]), ElementsAre("02134", "", "10001", "10001"));
}

}  // namespace
}  // namespace riata::test
