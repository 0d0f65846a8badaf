#include "base/error.hpp"
#include "base/names.hpp"
#include "input.hpp"

namespace riata::cli {
namespace {

/// A single character, or one of the names that spare the user quoting it for the shell.
char parse_character(const std::string& text, const std::vector<std::pair<std::string, char>>& named) {
  if (text.size() == 1) return text.front();
  if (text == "\\t") return '\t';
  std::vector<std::string> names;
  names.reserve(named.size());
  for (const auto& [name, character] : named) names.push_back(name);
  return named[choose(text, names)].second;
}

}  // namespace

void add_data_flags(Flags& flags, Input& input) {
  Roles& roles = input.roles;
  flags.group("Data");
  flags.input("DATA", input.files,
              "CSV, svmlight, Parquet, Feather, Excel, Stata, SPSS or SAS files, or folders; - is standard input.");
  flags.value("--target", "COL", roles.target, "The column to predict. An svmlight file needs none.");
  flags.value("--drop", "COL,...", roles.drop, "Columns to leave out.");
  flags.value("--keep", "COL,...", roles.keep, "Columns to use although they look like identifiers.");
  flags.value("--categorical", "COL,...", roles.categorical, "Columns of digits or dates to treat as categories.");
  flags.value("--weights", "COL", roles.weights, "The column of row weights.");
  flags.value("--groups", "COL", roles.groups, "Rows with the same value in this column stay in one fold.");
  flags.value("--time", "COL", roles.time, "Order rows by this column, and predict each period from those before it.");
}

void add_reading_flags(Flags& flags, Input& input) {
  ReadOptions& read = input.read;
  flags.group("Reading (each is found from the file unless given)");
  flags.choice("--format", read.format,
               {{"csv", FileFormat::csv},
                {"svmlight", FileFormat::svmlight},
                {"parquet", FileFormat::parquet},
                {"feather", FileFormat::feather}},
               "The kind of file; csv covers any separator.");
  flags.value("--encoding", "NAME", read.encoding, "Such as UTF-8, UTF-16LE or windows-1252.");
  flags.value("--sheet", "NAME", read.sheet, "Of an Excel workbook; by default the first that has the target.");
  flags.toggle("--no-value-labels", read.value_labels, "Read the numbers behind Stata's and SPSS's labels.", false);
  const auto set_separator = [&read](const std::string& text) {
    read.separator =
        parse_character(text, {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}});
  };
  flags.custom("--separator", "CHAR", set_separator,
               "A character, or comma, semicolon, tab, bar, or space for any run of blanks.");
  const auto set_decimal = [&read](const std::string& text) {
    read.decimal = parse_character(text, {{"point", '.'}, {"comma", ','}});
  };
  flags.custom("--decimal", "point|comma", set_decimal, "The decimal mark; the other one may group thousands.");
  flags.choice(
      "--date-order", read.date_order,
      {{"dmy", DateOrder::day_month_year}, {"mdy", DateOrder::month_day_year}, {"ymd", DateOrder::year_month_day}},
      "How to read dates such as 01/02/2024.");
  // Not a list, because a spelling may hold a comma.
  const auto add_missing = [&read](const std::string& text) { read.missing.push_back(text); };
  flags.custom("--missing", "TEXT", add_missing, "Another spelling of a missing cell, such as -999; may be repeated.")
      .repeats = true;
  flags.toggle("--no-usual-missing", read.usual_missing, "Read NA, null, ? and the like as text.", false);
  flags.value("--skip-lines", "N", read.skip_lines, "Lines above the header.");
  flags.value("--header-rows", "N", read.header_rows,
              "Rows of the header, names first; with 0 the columns are V1, V2 and so on.");
  flags.value("--skip-footer", "N", read.skip_footer, "Lines below the data, such as totals.");
  flags.value("--first-index", "0|1", input.first_index, "Where the indices of an svmlight file start.");
}

}  // namespace riata::cli
