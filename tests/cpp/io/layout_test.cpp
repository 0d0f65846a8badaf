#include "io/reading.hpp"

namespace riata::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

TEST(Layout, OneTableSavedInManyWays) {
  const std::vector<std::string> files = {
      "x,town,y\n1.5,Old Town,10\n-2,Bay,20\n3,Bay,30\n",
      "x,town,y\r\n1.5,Old Town,10\r\n-2,Bay,20\r\n3,Bay,30",
      "x,town,y\r1.5,Old Town,10\r-2,Bay,20\n3,Bay,30\r\n\r\n\n",
      "\xEF\xBB\xBFx;town;y\n1,5;Old Town;10\n-2;Bay;20\n3;Bay;30\n",
      "x\ttown\ty\n1.5\tOld Town\t10\n-2\tBay\t20\n3\tBay\t30\n",
      "x|town|y\n1.5|Old Town|10\n-2|Bay|20\n3|Bay|30\n",
      "  x   town\ty\n 1.5  \"Old Town\" 10 \n-2\tBay\t\t20\n3 Bay 30\n",
      "# x town y\n1.5 \"Old Town\" 10\n-2 Bay 20\n3 Bay 30\n",
      " x , town , y \n 1.5 , \"Old Town\" , 10\n-2,\xC2\xA0"
      "Bay\0,\t20\n3,\" Bay \",30\n"s,
      "\"x\",\"town\",\"y\"\n\"1,5\",\"Old Town\",\"10\"\n\"-2\",\"Bay\",\"20\"\n\"3\",\"Bay\",\"30\"\n",
      "Sales, by town\n\nx,town,y\n1.5,Old Town,10\n\n  \n-2,Bay,20\n,,\n3,Bay,30\n\"\",\"\",\"\"\n",
      "Sales,,\n,,\nx,town,y\n1.5,Old Town,10\n-2,Bay,20\n3,Bay,30\n",
      "# Exported: 2024-01-01\n# From a, b, c\nx,town,y\n1.5,Old Town,10\n-2,Bay,20\n3,Bay,30\n",
      "Sales, by town, 2024\n\nx,town,y\n1.5,Old\xC2\xA0Town,10\n-2,Bay,20\n3,Bay,30\n",
      "sep=;\nx;town;y\n1.5;Old Town;10\n-2;Bay;20\n3;Bay;30\n",
      "x,town,y,\n1.5,Old Town,10,\n-2,Bay,20,\n3,Bay,30\n",
      "x,town,y\n1.5,Old Town,10,\n-2,Bay,20,\n3,Bay,30,\n",
      "x,town,y\n1.5,Old Town,10\n-2,Bay,20,\n3,Bay,30\n",
      "x;town;y\n1,5;Old Town;10;;\n-2;Bay;20\n3;Bay;30; \n",
      "x,town,y\n1.5,Old Town,10\nx,town,y\n-2,Bay,20\nx,town,y\r\nx,town,y\n3,Bay,30\nx,town,y",
      "\xEF\xBB\xBF\"x\",town,y\n1.5,Old Town,10\n\xEF\xBB\xBF\"x\",town,y\n-2,Bay,20\n3,Bay,30\n",
      "x,town,y,,\n1.5,Old Town,10\n-2,Bay,20\n3,Bay,30\n",
      "x,,town,y,\n1.5,,Old Town,10,a remark\n-2,,Bay,20,\n3,,Bay,30,\n",
  };
  for (const std::string& text : files) {
    SCOPED_TRACE(text);
    const Table table = read(text);
    ASSERT_THAT(names_of(table), ElementsAre("x", "town", "y"));
    EXPECT_THAT(table.columns[0].numbers, are({1.5, -2, 3}));
    EXPECT_THAT(texts_of(table.columns[1]), ElementsAre("Old Town", "Bay", "Bay"));
    EXPECT_THAT(table.columns[2].numbers, are({10, 20, 30}));
  }
}

TEST(Layout, QuotedCells) {
  const Table table = read("\"a\nb\",y\n\"say \"\"hi\"\", twice\",1\n\"two\r\nlines\",2\n5\" pipe,3\n");
  EXPECT_EQ(table.columns[0].name, "a\nb");
  EXPECT_THAT(texts_of(table.columns[0]), ElementsAre("say \"hi\", twice", "two\nlines", "5\" pipe"));
}

TEST(Layout, QuotesAfterBackslashes) {
  const std::vector<std::pair<std::string, std::string>> cells = {
      {R"("32\" panel, flat")", R"(32" panel, flat)"},
      {R"("32\", flat")", R"(32", flat)"},
      {R"("32\"")", R"(32")"},
      {R"("\"a\",\"b\"")", R"("a","b")"},
      {"\"a\\\"\nb\"", "a\"\nb"},
      {R"("C:\")", R"(C:\)"},
      {R"("{""a"": ""\""b\""""}")", R"({"a": "\"b\""})"},
      {R"(a\"b)", R"(a\"b)"},
  };
  for (const auto& [written, meant] : cells) {
    for (const std::size_t earlier : {0, 20'000}) {
      const Table table = read("x,note,y\n" + repeated("1,plain text of some length,2\n", earlier) +
                               repeated("3," + written + ",4\n", 3));
      EXPECT_EQ(table.rows(), earlier + 3) << written;
      EXPECT_EQ(table.columns.at(1).levels.back(), meant);
    }
    EXPECT_THAT(names_of(read(written + ",y\n1,2\n")), ElementsAre(meant, "y"));
  }
}

TEST(Layout, ATrailingSeparatorIsRefusedWhereItMayBeACutCell) {
  EXPECT_THAT(error_in("x,y\n1,2\n3,\n4,5,\n6,7\n"), mentions("line 4", "cut in two"));
  EXPECT_THAT(read("x,y\n1,2,\n3,,\n4,5,\n").columns.at(1).numbers, are({2, gap, 5}));
  EXPECT_THAT(read("1.5,2,\n3,4\n5,6\n").columns.at(0).numbers, are({1.5, 3, 5}));
}

TEST(Layout, ARowLikeTheHeaderIsDataWhereItMayBe) {
  EXPECT_EQ(read("1,2\n1,2\n3,4\n").rows(), 2);
  EXPECT_EQ(read("name\nage\nname\n").rows(), 2);
  EXPECT_EQ(read("x\n1\nx\n2\n").rows(), 2);
  EXPECT_EQ(read("x,y\nkg,m\n1,2\nx,y\nkg,m\n3,4\n", {.header_rows = 2}).rows(), 2);
}

TEST(Layout, LaterFilesHaveNoHeaderIfTheFirstHasNone) { EXPECT_EQ(read_all({"1.5,2\n", "3,4\n5,6\n"}).rows(), 3); }

TEST(Layout, AdviceLeavesOutWhatWasGiven) {
  EXPECT_THAT(error_in("x,y\n1,2\n3\n5,6\n", {.separator = ',', .skip_lines = 0}),
              testing::EndsWith("or see --skip-footer"));
  EXPECT_THAT(error_in("x,x\n1,2\n", {.skip_lines = 0, .header_rows = 1}), testing::EndsWith("rename one"));
  EXPECT_THAT(error_in("x\0,\0y\0\n\0"s, {.encoding = "UTF-8"}), testing::EndsWith("is not UTF-8"));
}

TEST(Layout, RowNamesOfR) {
  const Table table = read("\"x\" \"y\"\n\"7\" 0.5 10\n\"3\" 0.25 20\n");
  ASSERT_THAT(names_of(table), ElementsAre("", "x", "y"));
  EXPECT_THAT(table.columns[2].numbers, are({10, 20}));
  EXPECT_THAT(names_of(read(",x\n0,5\n1,6\n")), ElementsAre("", "x"));
  // Unquoted decimal commas and a forgotten name must not pass for row names.
  EXPECT_THAT(error_in("x,y\n4,5,10\n7,25,20\n"), mentions("line 2", "3 cells", "2 columns"));
  EXPECT_THAT(error_in("x,y\n0.5,1,10\n0.7,2,20\n"), mentions("line 2", "3 cells"));
}

TEST(Layout, HeaderOfNumbersOrNone) {
  EXPECT_THAT(names_of(read("y,900,902\n1.5,2.5,3.5\n")), ElementsAre("y", "900", "902"));
  EXPECT_THAT(names_of(read("0,1,2\n1.5,2.5,3.5\n")), ElementsAre("0", "1", "2"));
  const Table bare = read("1.5,a\n2.5,b\n");
  ASSERT_THAT(names_of(bare), ElementsAre("V1", "V2"));
  EXPECT_THAT(bare.columns[0].numbers, are({1.5, 2.5}));
  EXPECT_EQ(read("1,2\n3,4\n", {.header_rows = 0}).rows(), 2);
  EXPECT_THAT(names_of(read("2.5,1.5\n3,4\n", {.header_rows = 1})), ElementsAre("2.5", "1.5"));
}

TEST(Layout, SingleColumn) {
  EXPECT_THAT(texts_of(read("town\nOld Town\nNew Bay\n").columns.at(0)), ElementsAre("Old Town", "New Bay"));
  EXPECT_THAT(read("x\n1.5\n2\n").columns.at(0).numbers, are({1.5, 2}));
}

TEST(Layout, UnitsAndTotalsNeedAWord) {
  const std::string units = "x,y\nkg,m\n1,2\n3,4\n";
  EXPECT_THAT(error_in(units), mentions("line 2", "--header-rows 2"));
  EXPECT_THAT(read(units, {.header_rows = 2}).columns[0].numbers, are({1, 3}));
  EXPECT_THAT(names_of(read(units, {.skip_lines = 1})), ElementsAre("kg", "m"));
  const std::string totals = "who,y\na,1\nb,2\nTotal,3\n,\n";
  EXPECT_THAT(error_in(totals), mentions("line 4", "'Total'", "--skip-footer 1"));
  EXPECT_EQ(read(totals, {.skip_footer = 1}).rows(), 2);
  EXPECT_EQ(read(totals, {.skip_footer = 0}).rows(), 3);
  EXPECT_EQ(read("grade,y\naverage,1\ngood,2\naverage,3\n").rows(), 3);
}

TEST(Layout, TotalsAboveFootnotesOrFirst) {
  const std::string rows = "N,1,2\nS,2,4.1\nN,3,6.2\n";
  const std::string noted = "r,a,y\n" + rows + "Total,6,12.3\n\nSource: ONS 2024,,\nProvisional\n";
  EXPECT_THAT(error_in(noted), mentions("line 5", "'Total'", "--skip-footer 3"));
  EXPECT_EQ(read(noted, {.skip_footer = 3}).rows(), 3);
  EXPECT_THAT(error_in("r,a,y\n" + rows + "All,6,12.3\n"), mentions("line 5", "'All'", "--skip-footer 1"));
  const std::string first = "r,a,y\nTotal,6,12.3\n" + rows;
  EXPECT_THAT(error_in(first), mentions("line 2", "'Total'", "--header-rows 2"));
  EXPECT_EQ(read(first, {.header_rows = 2}).rows(), 3);
  EXPECT_EQ(read(first, {.header_rows = 1}).rows(), 4);
  EXPECT_EQ(read(first + "Total,1,1\n").rows(), 5);
}

TEST(Layout, BlanksInsideCellsDoNotSeparate) {
  for (const std::string header : {"rooms,area,rent\n", "room count,area,rent\n"}) {
    for (const std::string row : {"2 bed,North,700\n", "5 kg,7%,9\n", "5 €,red,10\n", "2 bed flat,North,high\n"}) {
      for (const char separator : {',', ';', '\t', '|'}) {
        std::string text = header + repeated(row, 40);
        std::ranges::replace(text, ',', separator);
        EXPECT_THAT(names_of(read(text)), ElementsAre(header.substr(0, header.find(',')), "area", "rent")) << text;
      }
    }
  }
  EXPECT_THAT(names_of(read("a;b;c\n" + repeated("1,5;red;big\n", 40))), ElementsAre("a", "b", "c"));
  EXPECT_THAT(names_of(read("a tags\n" + repeated("1 red,big\n", 40))), ElementsAre("a", "tags"));
  EXPECT_THAT(read("price\n2,5 €\n3 €\n4 €\n").columns.at(0).numbers, are({2.5, 3, 4}));
  EXPECT_THAT(read("day\n2 Jan 1970\n3 Jan 1970\n").columns.at(0).numbers, are({1, 2}));
  EXPECT_THAT(names_of(read("net weight\n2 kg\n3 kg\n", {.expected = {{"net weight", {}}}})),
              ElementsAre("net weight"));
}

TEST(Layout, MonthsMayHeadColumns) {
  EXPECT_THAT(names_of(read("town,2015-01,Feb 2015\nBay,1,2\nCove,3,4\n")), ElementsAre("town", "2015-01", "Feb 2015"));
}

TEST(Layout, MalformedFiles) {
  EXPECT_THAT(error_in(""), mentions("is empty"));
  EXPECT_THAT(error_in(" \n\n"), mentions("is empty"));
  EXPECT_THAT(error_in("x,y\n1,2\n3\n5,6\n"), mentions("line 3", "1 cell,", "2 columns"));
  EXPECT_THAT(error_in("x,y\n\"a\nb\",2\nc,4,5\nd,6\n"), mentions("line 4", "3 cells"));
  EXPECT_THAT(error_in("x,y,x\n1,2,3\n"), mentions("two columns named 'x'", "1 and 3"));
  EXPECT_THAT(error_in("x,y\n1,2\n3,4\n\"5,6\n7,8\n"), mentions("line 4", "never closed"));
  EXPECT_THAT(error_in("x,y\na,1\n\"b\"c,2\nd,3\n"), mentions("line 3", "closing quote"));
  EXPECT_THAT(error_in("PK\x03\x04 and so on"), mentions("Excel workbook", "damaged"));
  EXPECT_THAT(error_in("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), mentions("Excel workbook"));
  EXPECT_THAT(error_in("x\0,\0y\0\n\0"s), mentions("--encoding UTF-16LE"));
  EXPECT_THAT(error_in("x,y\n1,2\n", {.separator = '"'}), mentions("separator"));
}

TEST(Layout, Limits) {
  EXPECT_THAT(error_in("x,y\n" + repeated("1,2\n", 20'000) + std::string(65U << 20U, 'a')),
              mentions("line 20002", "limit of 64 MB"));
  EXPECT_THAT(error_in(repeated("a,", 2'000'000) + "y\n"), mentions("2000001 columns", "limit is 2000000"));
}

TEST(Encodings, AccentsHaveOneSpelling) {
  const Column column = read("e\u0301,y\nJose\u0301,1\nJos\u00E9,2\n").columns[0];
  EXPECT_EQ(column.name, "\u00E9");
  EXPECT_THAT(column.levels, ElementsAre("Jos\u00E9"));
}

TEST(Encodings, AreFoundOrGiven) {
  EXPECT_EQ(read("town,y\nJos\xE9,1\nBern,2\n").columns[0].levels[0], "José");
  EXPECT_EQ(read("town,y\n\x80 O\x92"
                 "Brien,1\nBern,2\n")
                .columns[0]
                .levels[0],
            "€ O’Brien");
  EXPECT_THAT(names_of(read("\xFF\xFE\xE9\0,\0y\0\n\0"
                            "1\0,\0"
                            "2\0"s)),
              ElementsAre("é", "y"));
  EXPECT_THAT(names_of(read("\xFE\xFF\0\xE9\0,\0y\0\n\0"
                            "1\0,\0"
                            "2"s)),
              ElementsAre("é", "y"));
  EXPECT_THAT(names_of(read("\xE4\xE0,y\n1,2\n", {.encoding = "windows-1251"})), ElementsAre("да", "y"));
  EXPECT_THAT(error_in("x,y\na,1\n\xE9,2\n", {.encoding = "UTF-8"}),
              mentions("line 3", "not UTF-8", "another encoding"));
  EXPECT_THAT(error_in("x,y\n", {.encoding = "klingon"}), mentions("'klingon'"));
}

}  // namespace
}  // namespace riata::test
