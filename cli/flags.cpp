#include "flags.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata::cli {

namespace {

template <class T>
void parse_number(std::string_view text, T& value, std::string_view kind) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  if (error == std::errc::result_out_of_range) fail("{} is out of range", in_quotes(text));
  if (error != std::errc{} || stop != end || std::isnan(value)) fail("{} is not {}", in_quotes(text), kind);
}

std::string unquote(std::string_view item) {
  if (!item.starts_with('"')) return std::string(item);
  std::string text;
  bool quoted = false;
  for (std::size_t i = 0; i < item.size(); ++i) {
    if (item[i] != '"') {
      text += item[i];
    } else if (quoted && item.substr(i + 1).starts_with('"')) {
      text += item[++i];
    } else {
      quoted = !quoted;
    }
  }
  return text;
}

}  // namespace

void parse(std::string_view text, std::string& value) { value = text; }
void parse(std::string_view text, double& value) { parse_number(text, value, "a number"); }
void parse(std::string_view text, int& value) { parse_number(text, value, "a whole number"); }
void parse(std::string_view text, std::int64_t& value) { parse_number(text, value, "a whole number"); }
void parse(std::string_view text, std::uint64_t& value) { parse_number(text, value, "a whole number"); }

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  std::size_t begin = 0;
  bool quoted = false;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const std::string_view item = trim(text.substr(begin, i - begin));
    if (i == text.size() || (text[i] == ',' && !quoted)) {
      items.push_back(unquote(item));
      begin = i + 1;
    } else if (text[i] == '"' && (item.empty() || item.starts_with('"'))) {
      quoted = !quoted;
    }
  }
  return items;
}

std::size_t choose(std::string_view text, const std::vector<std::string>& names) {
  if (const auto position = find_name(text, names)) return *position;
  fail("{} is not one of {}; did you mean {}?", in_quotes(text), name_list(names),
       in_quotes(nearest_name(text, names)));
}

Flag& Flags::custom(std::string name, std::string value_name, std::function<void(const std::string&)> set,
                    std::string help) {
  return rows_.emplace_back(Flag{.name = std::move(name),
                                 .value_name = std::move(value_name),
                                 .help = std::move(help),
                                 .group = group_,
                                 .set = std::move(set)});
}

Flag& Flags::toggle(std::string name, bool& target, std::string help, bool value) {
  return custom(std::move(name), "", [&target, value](const std::string&) { target = value; }, std::move(help));
}

Flag& Flags::file(std::string name, Flag::File role, std::function<void(const std::string&)> set, std::string help) {
  Flag& flag = custom(std::move(name), "", std::move(set), std::move(help));
  flag.file = role;
  flag.required = flag.is_argument();
  if (!flag.is_argument()) flag.value_name = "FILE";
  return flag;
}

Flag& Flags::input(std::string name, std::string& path, std::string help) {
  return file(std::move(name), Flag::File::input, [&path](const std::string& text) { path = text; }, std::move(help));
}

Flag& Flags::input(std::string name, std::vector<std::string>& paths, std::string help) {
  const auto add = [&paths](const std::string& text) { paths.push_back(text); };
  Flag& flag = file(std::move(name), Flag::File::input, add, std::move(help));
  flag.repeats = true;
  return flag;
}

Flag& Flags::output(std::string name, std::string& path, std::string help) {
  const auto set = [&path](const std::string& text) { path = text == "-" ? "/dev/stdout" : text; };
  return file(std::move(name), Flag::File::output, set, std::move(help));
}

bool Flags::given(std::string_view name) const {
  return std::ranges::any_of(rows_, [&](const Flag& flag) { return flag.name == name && !flag.values.empty(); });
}

void Flags::refuse(std::string_view name, std::string_view context) const {
  if (given(name)) throw UsageError(fmt::format("{} has no effect {}", name, context));
}

}  // namespace riata::cli
