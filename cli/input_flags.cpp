#include "base/error.hpp"
#include "base/names.hpp"
#include "input.hpp"
#include "option_flags.hpp"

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
  flags.group("Data");
  flags.input("DATA", input.files,
              "CSV, svmlight, Parquet, Feather, Excel, Stata, SPSS or SAS files, or folders; - is standard input.");
  add_options(flags, input.roles);
}

void add_reading_flags(Flags& flags, Input& input) {
  ReadOptions& read = input.read;
  add_options(flags, read);
  const auto set_separator = [&read](const std::string& text) {
    read.separator =
        parse_character(text, {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}});
  };
  const Option& separator = option_of<ReadOptions>("separator");
  flags.custom(separator.flag, separator.value_name, set_separator, help_of(separator));
  flags.value("--first-index", "0|1", input.first_index, "Where the indices of an svmlight file start.");
}

}  // namespace riata::cli
