#include "table/cells.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "io/reading.hpp"

namespace riata::test {
namespace {

using testing::ElementsAre;
using Kind = Column::Kind;

/// A file with these cells in its first column, one a line from line 2.
std::string column_of(const std::vector<std::string>& cells, char separator = ';') {
  std::string text = fmt::format("x{}y\n", separator);
  for (const std::string& cell : cells) text += fmt::format("\"{}\"{}0\n", cell, separator);
  return text;
}

Column read_cells(const std::vector<std::string>& cells, const ReadOptions& options = {}) {
  return read(column_of(cells), options).columns[0];
}

TEST(Numbers, AreRoundedAsStrtodDoes) {
  std::mt19937_64 random(1);
  std::string text = "x,y\n";
  std::vector<double> expected;
  for (int row = 0; row < 20'000; ++row) {
    const double value = std::normal_distribution()(random) * std::pow(10, static_cast<int>(random() % 24) - 12);
    const int digits = static_cast<int>(random() % 20);
    const std::string cell =
        row % 2 == 0 ? fmt::format("{:.{}f}", value, digits) : fmt::format("{:.{}e}", value, digits);
    text += cell + ",0\n";
    expected.push_back(std::strtod(cell.c_str(), nullptr));
  }
  EXPECT_EQ(read(text).columns[0].numbers, expected);
  std::ranges::replace(text, ',', ';');
  std::ranges::replace(text, '.', ',');
  EXPECT_EQ(read(text).columns[0].numbers, expected);
}

TEST(Numbers, AsPeopleWriteThem) {
  EXPECT_THAT(read_cells({"+1", "2.", ".5", "1E3", "1.5D+02", "1e-999", "−3", "(4.5)", "6-"}).numbers,
              are({1, 2, 0.5, 1000, 150, 0, -3, -4.5, -6}));
  EXPECT_THAT(read_cells({"1,234", "1,234,567.5", "12,34,567"}).numbers, are({1234, 1234567.5, 1234567}));
  EXPECT_THAT(read_cells({"1.234", "1.234,5", "1 234,5", "1'234", "0,125"}).numbers,
              are({1234, 1234.5, 1234.5, 1234, 0.125}));
  EXPECT_THAT(read_cells({"$1,200.50", "-$3", "($4)", "$-5"}).numbers, are({1200.5, -3, -4, -5}));
  EXPECT_THAT(read_cells({"12,5 %", "7%"}).numbers, are({12.5, 7}));
}

TEST(Numbers, ThousandsOrDecimals) {
  EXPECT_THAT(error_in(column_of({"12", "1,234"}, ',')), mentions("line 3", "'1,234'", "'x'", "--decimal"));
  EXPECT_THAT(error_in(column_of({"12", "1.234"}, ';')), mentions("line 3", "'1.234'", "--decimal"));
  EXPECT_THAT(error_in(column_of({"12", "1.234"}, '\t')), mentions("line 3", "--decimal"));
  EXPECT_THAT(read(column_of({"12", "1.234"}, ',')).columns[0].numbers, are({12, 1.234}));
  EXPECT_THAT(read_cells({"1,234"}, {.decimal = '.'}).numbers, are({1234}));
  EXPECT_THAT(read_cells({"1,234"}, {.decimal = ','}).numbers, are({1.234}));
  EXPECT_THAT(read("x;y\n1.234;0,5\n").columns[0].numbers, are({1234}));
  EXPECT_THAT(read("x;y\n1.234;0.5\n").columns[0].numbers, are({1.234}));
  EXPECT_THAT(error_in("x;y\n" + repeated("987;0.5\n1.234;0.5\n", 20)), mentions("line 3", "--decimal"));
  EXPECT_THAT(error_in("x;y;z\n1.234;0.5;0,5\n"), mentions("'1.234'", "--decimal"));
  EXPECT_THAT(error_in(column_of({"0.5", "0,5", "0.7"})), mentions("line 3", "'0,5'", "decimal comma"));
}

TEST(Numbers, StrayCellsAreNamed) {
  EXPECT_THAT(error_in(column_of({"1", "about 2", "3"})),
              mentions("line 3", "'about 2'", "'x'", "--missing", "--categorical"));
  EXPECT_THAT(error_in(column_of({"#DIV/0!", "2", "3"})), mentions("line 2", "'#DIV/0!'"));
  EXPECT_THAT(error_in(column_of({"$1", "$2", "€3"})), mentions("line 4", "'€3'"));
  EXPECT_THAT(error_in(column_of({"1", "-Inf"})), mentions("line 3", "infinite"));
  EXPECT_THAT(error_in(column_of({"1", "1e999"})), mentions("line 3", "infinite"));
  std::vector<std::string> mostly_censored(40, "<0.1");
  std::vector<std::string> weights;
  for (int i = 1; i <= 20; ++i) {
    mostly_censored.push_back(fmt::format("{}.5", i));
    weights.push_back(fmt::format("{} kg", i));
  }
  EXPECT_THAT(error_in(column_of(mostly_censored)), mentions("line 2", "'<0.1'"));
  EXPECT_EQ(read_cells(weights).numbers.at(19), 20);
  weights.emplace_back("3 lb");
  EXPECT_THAT(error_in(column_of(weights)), mentions("line 22", "'3 lb'", "'kg'"));
}

TEST(Numbers, WithACurrency) {
  EXPECT_THAT(read_cells({"USD 1.37", "USD 1,200.00", "-USD 2", "USD -3", "4 USD"}).numbers,
              are({1.37, 1200, -2, -3, 4}));
  EXPECT_THAT(read_cells({"CHF 4.50", "CHF 1'200"}).numbers, are({4.5, 1200}));
  EXPECT_THAT(read_cells({"R$ 4,50", "R$1.200,00"}).numbers, are({4.5, 1200}));
  EXPECT_THAT(error_in(column_of({"USD 1", "USD 2", "EUR 3"})), mentions("line 4", "'EUR'", "'USD'"));
  EXPECT_THAT(error_in(column_of({"4%", "1", "5%"})), mentions("line 3", "'1'", "write the unit"));
  EXPECT_THAT(read_cells({"0", "4%", "0.00", "5.5%", "0"}).numbers, are({0, 4, 0, 5.5, 0}));
  EXPECT_EQ(read_cells({"CAD 101", "CAD 102"}).kind, Kind::text);
  for (const std::string prefix : {"SKU ", "A ", "EURO", "EUR", "CAD "}) {
    std::vector<std::string> cells(30);
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = prefix + std::to_string(100 + i);
    EXPECT_EQ(read_cells(cells).kind, prefix == "CAD " ? Kind::number : Kind::text) << prefix;
  }
}

/// 1 to 20, each between these.
std::vector<std::string> numbered(std::string_view before, std::string_view after) {
  std::vector<std::string> cells;
  for (int i = 1; i <= 20; ++i) cells.push_back(fmt::format("{}{}{}", before, i, after));
  return cells;
}

TEST(Numbers, ADashIsNotAlwaysAMinusSign) {
  for (const std::string_view after : {"-month", "- day", "–year", "-EUR", ".-", ",--", ",- €"})
    EXPECT_EQ(read_cells(numbered("", after)).numbers.at(11), 12) << after;
  for (const std::string_view after : {"-", ",00-", "- €", "-%", ".00- EUR"})
    EXPECT_EQ(read_cells(numbered("", after)).numbers.at(11), -12) << after;
  EXPECT_EQ(read_cells(numbered("CHF-", ".50")).numbers.at(11), -12.5);
  EXPECT_EQ(read_cells(numbered("CAD-", "")).kind, Kind::text);
  EXPECT_EQ(read_cells(numbered("", "-Jan")).kind, Kind::text);
}

TEST(Numbers, LongOnesKeepEveryDigitAsLabels) {
  const std::vector<std::string> ids = {"7",
                                        "9007199254740993",
                                        "1500000000000000001",
                                        "1500000000000000002",
                                        "-9223372036854775807",
                                        "18446744073709551615",
                                        "89014103211118510720123"};
  EXPECT_EQ(texts_of(to_text(read_cells(ids))), ids);
  EXPECT_THAT(texts_of(to_text(read_cells({"+1500000000000000001", "1500000000000000001.0", "1e18", ""}))),
              ElementsAre(ids[2], ids[2], "1000000000000000000", ""));
  const std::string late = "x,y\n" + repeated("1,0\n", 600'000) + ids[2] + ",0\n" + repeated("2,0\n", 600'000);
  EXPECT_THAT(to_text(read(late).columns[0]).levels, ElementsAre("1", ids[2], "2"));
}

TEST(Text, MayLookABitLikeNumbers) {
  EXPECT_THAT(texts_of(read_cells({"3G", "4G", "4G"})), ElementsAre("3G", "4G", "4G"));
  EXPECT_THAT(texts_of(read_cells({"A", "B", "7", "Inf"})), ElementsAre("A", "B", "7", "Inf"));
  EXPECT_THAT(texts_of(read_cells({"1.2.10", "1.3.11"})), ElementsAre("1.2.10", "1.3.11"));
}

TEST(Missing, Spellings) {
  EXPECT_THAT(read_cells({"1", "", "NA", "N/A", "NaN", "null", "?", " n/a "}).numbers,
              are({1, gap, gap, gap, gap, gap, gap, gap}));
  EXPECT_THAT(texts_of(read_cells({"None", "NA", "-"})), ElementsAre("None", "", "-"));
  EXPECT_THAT(texts_of(read_cells({"NA", "EU", ""}, {.usual_missing = false})), ElementsAre("NA", "EU", ""));
  EXPECT_THAT(read("x,y\n1,0\n-999,0\n-999.0,0\nn.d.,0\n", {.missing = {"-999", "n.d."}}).columns[0].numbers,
              are({1, gap, gap, gap}));
}

TEST(Missing, CodesCoverTheirValueHoweverItIsWritten) {
  EXPECT_THAT(read("x;y\n1,5;0\n-99,90;0\n", {.missing = {"-99,9"}}).columns[0].numbers, are({1.5, gap}));
  EXPECT_THAT(read_cells({"1970-01-02", "9999-12-31 00:00:00"}, {.missing = {"9999-12-31"}}).numbers, are({1, gap}));
}

TEST(Missing, InQuotesIsALabelWhereOthersAreBare) {
  EXPECT_THAT(texts_of(read("x,y\n\"NA\",0\n\"EU\",0\nNA,0\n").columns[0]), ElementsAre("NA", "EU", ""));
  EXPECT_THAT(texts_of(read("x,y\n\"NA\",0\n\"EU\",0\n,0\n").columns[0]), ElementsAre("NA", "EU", ""));
  EXPECT_THAT(texts_of(read_cells({"NA", "EU", ""})), ElementsAre("", "EU", ""));
  EXPECT_THAT(read("x,y\n\"NA\",0\n1,0\nNA,0\n").columns[0].numbers, are({gap, 1, gap}));
  const Table two_files = read_all({"x,y\n\"NA\",0\n\"EU\",0\n", "x,y\nNA,0\n\"EU\",0\n"});
  EXPECT_THAT(texts_of(two_files.columns[0]), ElementsAre("NA", "EU", "", "EU"));
}

TEST(Booleans, InAnyCase) {
  const Column column = read_cells({"T", "F", "TRUE", "false", "True", ""});
  EXPECT_EQ(column.kind, Kind::boolean);
  EXPECT_THAT(column.numbers, are({1, 0, 1, 0, 1, gap}));
  EXPECT_EQ(read_cells({"F", "F", "M"}).kind, Kind::text);
}

constexpr double last_of_january = 19'753;  // `date -ud 2024-01-31 +%s` over 86400.

TEST(Dates, Spellings) {
  for (const std::string cell :
       {"2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024", "31 Jan 2024", "31-JAN-2024",
        "Wednesday, January 31, 2024", "Wed, 31 Jan 2024", "31Jan2024", "January 31, 2024"}) {
    const Column column = read_cells({cell});
    EXPECT_EQ(column.kind, Kind::date) << cell;
    EXPECT_THAT(column.numbers, are({last_of_january})) << cell;
  }
  for (const std::string cell :
       {"2024-01-31T18:00", "2024-01-31 18:00:00.000Z", "2024-01-31T23:30:00+05:30", "2024-01-31 13:00-0500",
        "1/31/2024 6:00 PM", "Wed, 31 Jan 2024 18:00:00 GMT", "31JAN2024:18:00:00", "20240131T180000", "20240131T1800Z",
        "20240131T233000+0530", "20240131_180000", "20240131 18:00:00", "20240131T180000,000", "2024-01-31T180000",
        "2024-01-31T18", "Wed Jan 31 2024 19:00:00 GMT+0100"}) {
    EXPECT_THAT(read_cells({cell}).numbers, are({last_of_january + 0.75})) << cell;
  }
}

TEST(Dates, DigitsAloneAreNone) {
  EXPECT_THAT(read_cells({"20240131", "20240131180000"}).numbers, are({20240131, 20240131180000}));
  for (const std::string cell : {"20241331T180000", "47110131T180000", "20240131T1", "20240131T18000", "20240131_18"})
    EXPECT_EQ(read_cells({cell}).kind, Kind::text) << cell;
}

TEST(Dates, AllOrNoneHaveAZone) {
  EXPECT_EQ(read_cells({"2024-03-30 12:00+00:00", "2024-03-31 12:00+01:00"}).zone, Zone::offset);
  EXPECT_EQ(read_cells({"2024-03-30 12:00Z", "2024-03-31"}).zone, Zone::none);
  EXPECT_THAT(error_in(column_of({"2024-03-30 12:00+09:00", "2024-03-31 12:00"})), mentions("line 3", "no time zone"));
  EXPECT_THAT(error_of([] { read_all({column_of({"2024-03-30 12:00+09:00"}), column_of({"2024-03-31 12:00"})}); }),
              mentions("'x' has a time zone in", "but none in"));
}

TEST(Dates, AMonthIsItsFirstDay) {
  for (const std::string cell : {"2024-02", "2024/02", "02/2024", "Feb 2024", "February 2024"})
    EXPECT_THAT(read_cells({cell}).numbers, are({last_of_january + 1})) << cell;
  EXPECT_EQ(read_cells({"2010-11", "2011-12", "2012-13"}).kind, Kind::text);
  EXPECT_EQ(read_cells({"4711-01", "4711-02"}).kind, Kind::text);
  EXPECT_THAT(read_cells({"2024.02", "2024.1"}).numbers, are({2024.02, 2024.1}));
}

TEST(Dates, DayOrMonthFirst) {
  EXPECT_THAT(error_in(column_of({"01/01/2024", "01/02/2024"})), mentions("line 3", "'01/02/2024'", "--date-order"));
  EXPECT_THAT(read_cells({"01/02/2024", "31/01/2024"}).numbers, are({last_of_january + 1, last_of_january}));
  EXPECT_THAT(read_cells({"01/02/2024", "01/31/2024"}).numbers, are({last_of_january - 29, last_of_january}));
  EXPECT_THAT(read_cells({"01/02/2024"}, {.date_order = DateOrder::day_month_year}).numbers,
              are({last_of_january + 1}));
  EXPECT_THAT(error_in(column_of({"30/01/2024", "31/01/2024", "01/31/2024"})), mentions("line 4", "another order"));
  EXPECT_THAT(error_in(column_of({"31/01/24"})), mentions("line 2", "--date-order"));
  EXPECT_THAT(read_cells({"24/01/31"}, {.date_order = DateOrder::year_month_day}).numbers, are({last_of_january}));
  EXPECT_THAT(error_in(column_of({"2024-02-28", "2024-02-29", "2024-02-30"})), mentions("line 4", "not a date"));
}

}  // namespace
}  // namespace riata::test
