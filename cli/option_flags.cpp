#include "option_flags.hpp"

#include <memory>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata::cli {
namespace {

using Type = Option::Type;

/// The value so far, which is an empty one at the flag's first use.
template <class T>
T& so_far(OptionValue& value) {
  return std::holds_alternative<T>(value) ? std::get<T>(value) : value.emplace<T>();
}

/// "0" is for all terms, and "age=0,city=Paris=-1" for some.
void parse_term_values(const std::string& list, TermValues& values) {
  const std::vector<std::string> items = split_list(list);
  for (const std::string_view item : items) {
    if (const std::size_t equals = item.rfind('='); equals != std::string_view::npos) {
      parse(trim(item.substr(equals + 1)), values.named.emplace_back(trim(item.substr(0, equals)), 0).second);
      continue;
    }
    // Otherwise a decimal comma, as in age=0,5, would set every other term to 5.
    if (values.others || item.data() != items.front().data())
      fail("only the first value may lack a name; write COLUMN=VALUE, and decimals with a point");
    parse(item, values.others);
  }
}

/// "0,5" is more likely a half than a list of 0 and 5. But "0,1" is both ends of a mix.
void refuse_decimal_comma(const std::string& list, const Limits& limits) {
  const bool digits_follow = list.size() > 2 && list.find_first_not_of("0123456789", 2) == std::string::npos;
  if (list.starts_with("0,") && digits_follow && !(list == "0,1" && limits.most == 1)) {
    fail("'{0}' may hold a decimal comma; write 0.{1} for one value, or 0.0,{1} for two", list, list.substr(2));
  }
}

void parse_value(const Option& option, const std::string& text, OptionValue& value) {
  switch (option.type) {
    case Type::flag:
      value = option.default_value != OptionValue(true);
      return;
    case Type::integer:
      return text.starts_with('-') ? parse(text, so_far<std::int64_t>(value))
                                   : parse(text, so_far<std::uint64_t>(value));
    case Type::number:
      return parse(text, so_far<double>(value));
    case Type::numbers:
      refuse_decimal_comma(text, option.limits);
      return parse(text, so_far<std::vector<double>>(value));
    case Type::term_values:
      return parse_term_values(text, so_far<TermValues>(value));
    case Type::names:
      return parse(text, so_far<std::vector<std::string>>(value));
    case Type::texts:
      return so_far<std::vector<std::string>>(value).push_back(text);
    case Type::choice:
      value = option.choices[choose(text, option.choices)];
      return;
    default:
      value = text;
  }
}

}  // namespace

std::string help_of(const Option& option) {
  std::string help = option.help;
  if (option.default_value == OptionValue(true)) help = "Do not " + lower_case(help.substr(0, 1)) + help.substr(1);
  if (option.type == Type::term_values) help += " A first value without a name is for all other columns.";
  return option.usual.empty() ? help : fmt::format("{} Default: {}.", help, option.usual);
}

void add_flag(Flags& flags, const Option& option, const std::function<void(const OptionValue&)>& store) {
  const auto set = [&option, store, value = std::make_shared<OptionValue>()](const std::string& text) {
    parse_value(option, text, *value);
    try {
      store(*value);
    } catch (const Error& error) {
      throw UsageError(error.what());  // It names the flag already.
    }
  };
  flags.group(option.group);
  flags.custom(option.flag, option.value_name, set, help_of(option)).repeats =
      option.type == Type::numbers || option.type == Type::term_values || option.type == Type::names ||
      option.type == Type::texts;
}

}  // namespace riata::cli
