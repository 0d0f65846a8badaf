#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/text.hpp"
#include "riata/summary.hpp"

namespace riata {
namespace {

using testing::HasSubstr;
using testing::Not;

Summary sample() {
  const Summary::Table table = {.key = "terms",
                                .columns = {{"name", "Term"}, {"value", "Value"}, {"hidden", ""}},
                                .rows = {{"größe", 12.5, true}, {"面积", -0.125, false}, {"third", 1.0 / 3, {}}},
                                .rows_shown = 2};
  return {.title = "Title",
          .sections = {{.facts = {{"rows", "Rows", Index{20640}, "in all"}, {"lambda", "λ", std::nan("")}}},
                       {.facts = {{"secret", "", "for programs"}}},
                       {.title = "Terms", .table = table, .notes = {"one two three four five"}, .notes_key = "notes"}}};
}

TEST(Text, NumbersKeepWholeDigitsAndRoundTheRest) {
  EXPECT_EQ(format_number(0.521274), "0.5213");
  EXPECT_EQ(format_number(-114863.2), "-114,863");
  EXPECT_EQ(format_number(9999.7), "10,000");
  EXPECT_EQ(format_number(999.6), "999.6");
  EXPECT_EQ(format_number(3.14e-12, 2), "3.1e-12");
  EXPECT_EQ(format_number(2.5e300), "2.5e+300");
  EXPECT_EQ(format_number(-0.0), "0");
  EXPECT_EQ(format_number(INFINITY), "inf");
  EXPECT_EQ(format_count(-123), "-123");
  EXPECT_EQ(format_count(1234567), "1,234,567");
}

TEST(Summary, TextAlignsByDisplayWidthAndDecimalPoint) {
  EXPECT_EQ(sample().to_text(22),
            "Title\n"
            "\n"
            "  Rows  20,640 in all\n"
            "  λ     undefined\n"
            "\n"
            "Terms\n"
            "  Term    Value\n"
            "  größe  12.5\n"
            "  面积   -0.125\n"
            "  ... and 1 more\n"
            "  one two three four\n"
            "  five\n");
}

TEST(Summary, JsonHasEveryRowAndDigit) {
  const auto expected = nlohmann::json::parse(R"({
    "rows": 20640, "lambda": null, "secret": "for programs", "notes": ["one two three four five"],
    "terms": [{"name": "größe", "value": 12.5, "hidden": true}, {"name": "面积", "value": -0.125, "hidden": false},
              {"name": "third", "value": 0.3333333333333333, "hidden": null}]})");
  EXPECT_EQ(nlohmann::json::parse(sample().to_json()), expected);
}

TEST(Summary, HtmlShowsWhatTheTextShows) {
  const std::string html = sample().to_html();
  EXPECT_THAT(html, HasSubstr(R"(<tr><td class="text">größe</td><td class="number">12.5</td></tr>)"));
  EXPECT_THAT(html, HasSubstr("20,640 in all"));
  EXPECT_THAT(html, HasSubstr("and 1 more"));
  EXPECT_THAT(html, Not(HasSubstr("third")));
  EXPECT_THAT(html, Not(HasSubstr("for programs")));
}

TEST(Summary, NamesStayTextEverywhere) {
  const std::string name = "<b>\x1b[2J\xc2\x9b{}\xff";
  const Summary::Table table = {.key = "rows", .columns = {{"name", name}}, .rows = {{name}}};
  const Summary summary = {
      .title = name,
      .sections = {{.title = name, .facts = {{"k", name, name, name}}, .table = table, .notes = {name}}}};
  EXPECT_THAT(summary.to_text(), HasSubstr(R"(<b>\x1b[2J\u009b{})"));
  EXPECT_THAT(summary.to_text(), Not(HasSubstr("\x1b")));
  EXPECT_THAT(summary.to_html(), Not(HasSubstr("<b>")));
  EXPECT_EQ(nlohmann::json::parse(summary.to_json())["k"], "<b>\x1b[2J\xc2\x9b{}\xef\xbf\xbd");
}

}  // namespace
}  // namespace riata
