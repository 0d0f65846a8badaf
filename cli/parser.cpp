// The only file that includes CLI11, which is slow to compile.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/names.hpp"
#include "command.hpp"

namespace riata::cli {

namespace {

using Words = std::vector<std::string>;

template <class... Args>
[[noreturn]] void misuse(fmt::format_string<Args...> message, Args&&... args) {
  throw UsageError(fmt::format(message, std::forward<Args>(args)...));
}

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h"; }

Command& find_command(const Commands& commands, const std::string& word) {
  Words names;
  for (const auto& command : commands) names.push_back(command->name);
  if (const auto position = find_name(word, names)) return *commands[*position];
  misuse("{} is not a command; did you mean {}? The commands are {}", in_quotes(word),
         in_quotes(nearest_name(word, names)), name_list(names));
}

Words flag_names(const Flags& flags) {
  Words names;
  for (const Flag& flag : flags.rows()) {
    if (!flag.is_argument()) names.push_back(flag.name);
  }
  names.emplace_back("--help");
  return names;
}

void declare(CLI::App& app, Flag& flag) {
  const std::string names = flag.letter == 0 ? flag.name : fmt::format("-{},{}", flag.letter, flag.name);
  if (!flag.is_argument() && flag.value_name.empty()) {
    app.add_flag_callback(names, [&flag] { flag.values = {""}; })->disable_flag_override();
    return;
  }
  CLI::Option* option = app.add_option(names, [&flag](const Words& values) {
    flag.values = values;
    return true;
  });
  if (!flag.is_argument()) {
    option->take_all();
  } else if (flag.repeats) {
    option->expected(1, -1)->allow_extra_args();
  }
}

/// Fills each flag's `values`.
void collect(Flags& flags, const Words& words) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (Flag& flag : flags.rows()) declare(app, flag);
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    if (message.ends_with("missing")) misuse("{} needs a value", words.back());
    misuse("{}", message);
  } catch (const CLI::ParseError& error) {
    misuse("{}", error.what());
  }
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    if (!word.starts_with('-')) misuse("{} is one argument too many", in_quotes(word));
    const std::string name = word.substr(0, word.find('='));
    misuse("{} is not an option; did you mean {}?", in_quotes(name), in_quotes(nearest_name(name, flag_names(flags))));
  }
}

void set_flags(const Flags& flags) {
  const Words names = flag_names(flags);
  for (const Flag& flag : flags.rows()) {
    if (flag.values.size() > 1 && !flag.repeats) misuse("{} is given more than once", flag.name);
    for (const std::string& value : flag.values) {
      // An empty value is most often a shell variable that was not set, and ignoring it would change the fit.
      const bool absent = value.empty() || std::ranges::find(names, value) != names.end();
      if (absent && !flag.value_name.empty()) misuse("{} needs a value", flag.name);
      try {
        flag.set(value);
      } catch (const UsageError&) {
        throw;
      } catch (const Error& error) {
        misuse("{}: {}", flag.name, error.what());
      }
    }
  }
  for (const Flag& flag : flags.rows()) {
    if (flag.required && flag.values.empty()) misuse("{} is required", flag.name);
  }
}

}  // namespace

Command* parse_arguments(const Commands& commands, int count, const char* const* arguments) {
  const Words words(arguments + 1, arguments + count);
  if (words.empty()) misuse("a command is required; 'riata --help' lists them");
  if (words[0] == "--version") {
    print("riata " RIATA_VERSION "\n");
    return nullptr;
  }
  if (asks_for_help(words[0]) || words[0] == "help") {
    print(words.size() == 1 ? help_text(commands) : help_text(find_command(commands, words[1])));
    return nullptr;
  }
  Command& command = find_command(commands, words[0]);
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), asks_for_help)) {
    print(help_text(command));
    return nullptr;
  }
  try {
    collect(command.flags, Words(words.begin() + 1, words.end()));
    set_flags(command.flags);
  } catch (const UsageError& error) {
    misuse("{} (see 'riata {} --help')", error.what(), command.name);
  }
  return &command;
}

}  // namespace riata::cli
