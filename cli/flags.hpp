#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "riata/error.hpp"

namespace riata::cli {

/// A mistake in the command line itself.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// One row of a command's table of options. The table drives parsing, help and the checks on files.
struct Flag {
  enum class File : std::uint8_t { none, input, output };

  std::string name;        ///< "--folds", or "DATA" for an argument without a flag.
  std::string value_name;  ///< "K". Empty for a switch and for an argument.
  std::string help;
  std::string group;
  std::function<void(const std::string& value)> set;  ///< Called for each use. Its `Error` gets the name in front.
  bool repeats = false;
  bool required = false;
  char letter = 0;  ///< The short form, if there is one.
  File file = File::none;
  std::vector<std::string> values;  ///< What was given.

  [[nodiscard]] bool is_argument() const { return !name.starts_with('-'); }
};

/// Each throws `Error` unless all of the text is one such value.
void parse(std::string_view text, std::string& value);
void parse(std::string_view text, double& value);
void parse(std::string_view text, int& value);
void parse(std::string_view text, std::int64_t& value);
void parse(std::string_view text, std::uint64_t& value);

std::string_view trim(std::string_view text);

/// Cuts at commas and trims each item. Double quotes protect commas and spaces, as in CSV.
std::vector<std::string> split_list(std::string_view text);

/// The position of `text` among `names`. Throws `Error`, with the nearest name, if it is none of them.
std::size_t choose(std::string_view text, const std::vector<std::string>& names);

template <class T>
void parse(std::string_view text, std::optional<T>& value) {
  parse(text, value.emplace());
}

/// Appends a comma-separated list.
template <class T>
void parse(std::string_view text, std::vector<T>& values) {
  for (const std::string& item : split_list(text)) parse(item, values.emplace_back());
}

/// Targets must outlive the table. A target that is a vector makes its flag repeatable.
class Flags {
 public:
  /// The heading in --help of the flags that follow.
  void group(std::string title) { group_ = std::move(title); }

  Flag& custom(std::string name, std::string value_name, std::function<void(const std::string&)> set, std::string help);

  template <class T>
  Flag& value(std::string name, std::string value_name, T& target, std::string help) {
    const auto set = [&target](const std::string& text) { parse(text, target); };
    Flag& flag = custom(std::move(name), std::move(value_name), set, std::move(help));
    flag.repeats = requires { target.emplace_back(); };
    return flag;
  }

  template <class T>
  Flag& choice(std::string name, T& target, const std::vector<std::pair<std::string, T>>& choices, std::string help) {
    std::vector<std::string> names;
    std::string value_name;
    for (const auto& [word, meaning] : choices) {
      names.push_back(word);
      value_name += value_name.empty() ? word : '|' + word;
    }
    const auto set = [&target, choices, names](const std::string& text) {
      target = choices[choose(text, names)].second;
    };
    return custom(std::move(name), value_name, set, std::move(help));
  }

  /// A switch, which sets the target to `value`.
  Flag& toggle(std::string name, bool& target, std::string help, bool value = true);

  /// Files to read, as a flag or as an argument ("DATA", which is required). "-" is standard input.
  Flag& input(std::string name, std::string& path, std::string help);
  Flag& input(std::string name, std::vector<std::string>& paths, std::string help);

  /// A file to write. Before the command runs, it is checked to be writable and to be no other file of the command.
  Flag& output(std::string name, std::string& path, std::string help);

  [[nodiscard]] bool given(std::string_view name) const;
  /// Throws `UsageError` if `name` was given, with "NAME has no effect " and `context` as its message.
  void refuse(std::string_view name, std::string_view context) const;

  [[nodiscard]] std::deque<Flag>& rows() { return rows_; }
  [[nodiscard]] const std::deque<Flag>& rows() const { return rows_; }

 private:
  Flag& file(std::string name, Flag::File role, std::function<void(const std::string&)> set, std::string help);

  std::string group_;
  std::deque<Flag> rows_;
};

}  // namespace riata::cli
