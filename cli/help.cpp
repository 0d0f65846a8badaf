#include <fmt/core.h>

#include <algorithm>

#include "command.hpp"
#include "report/text.hpp"

namespace riata::cli {

namespace {

constexpr std::size_t flag_column = 28;
constexpr std::size_t command_column = 14;

/// A name, with its meaning wrapped beside it, or under it if the name is long.
std::string entry(const std::string& name, const std::string& meaning, std::size_t column) {
  std::string line = "  " + name;
  if (line.size() + 2 > column) {
    line += '\n' + std::string(column, ' ');
  } else {
    line.resize(column, ' ');
  }
  return line + wrap(meaning, page_width(), column) + '\n';
}

std::string synopsis(const Flag& flag) {
  if (flag.is_argument()) return flag.repeats ? flag.name + "..." : flag.name;
  return flag.value_name.empty() ? flag.name : flag.name + ' ' + flag.value_name;
}

std::string flags_text(const Flags& flags) {
  std::vector<std::string> groups;
  for (const Flag& flag : flags.rows()) {
    if (std::ranges::find(groups, flag.group) == groups.end()) groups.push_back(flag.group);
  }
  std::string text;
  for (const std::string& group : groups) {
    text += fmt::format("\n{}:\n", group.empty() ? "Options" : group);
    for (const Flag& flag : flags.rows()) {
      if (flag.group != group) continue;
      const std::string letter = flag.letter == 0 ? "" : fmt::format("-{}, ", flag.letter);
      text += entry(letter + synopsis(flag), flag.help, flag_column);
    }
  }
  return text;
}

}  // namespace

std::string help_text(const Commands& commands) {
  std::string text =
      "riata fits, selects, checks and explains linear regressions: OLS, ridge, lasso and elastic net.\n\n"
      "Usage: riata COMMAND ARGUMENTS...\n\nCommands:\n";
  for (const auto& command : commands) text += entry(command->name, command->purpose, command_column);
  text += "\nExamples:\n";
  for (const auto& command : commands) {
    if (!command->examples.empty()) text += fmt::format("  {}\n", command->examples.front());
  }
  return text + "\n'riata COMMAND --help' lists a command's options, and 'riata --version' prints the version.\n";
}

std::string help_text(const Command& command) {
  std::string text = "Usage: riata " + command.name;
  for (const Flag& flag : command.flags.rows()) {
    if (flag.required || flag.is_argument()) text += ' ' + synopsis(flag);
  }
  text += fmt::format(" [OPTIONS]\n\n{}\n\nExamples:\n", wrap(command.description, page_width()));
  for (const std::string& example : command.examples) text += fmt::format("  {}\n", example);
  return text + flags_text(command.flags);
}

}  // namespace riata::cli
