#include "riata/notice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/names.hpp"
#include "riata/option_table.hpp"

namespace riata {
namespace {

std::atomic<Door> current_door = Door::library;

/// With each `quote` in it written as `escaped`, between two quotes.
std::string enclose(std::string_view text, char quote, std::string_view escaped) {
  std::string word(1, quote);
  for (const char byte : text) word += byte == quote ? escaped : std::string_view(&byte, 1);
  return word + quote;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  const std::string shown = in_quotes(text);
  return enclose(std::string_view(shown).substr(1, shown.size() - 2), '\'', R"('\'')");
}

/// As an item of the command's lists, which are cut at commas and trimmed.
std::string list_item(std::string_view name) {
  const bool plain = !name.contains(',') && !name.starts_with('"') && !name.starts_with(' ') && !name.ends_with(' ');
  return plain ? std::string(name) : enclose(name, '"', R"("")");
}

std::string with_value(std::string_view name, std::string_view value) {
  std::string_view sign = current_door == Door::library ? " = " : "=";
  // The command would take a value that starts with a dash for another option.
  if (current_door == Door::command && !value.starts_with('-')) sign = " ";
  return fmt::format("{}{}{}", option_name(name), sign, value);
}

bool has_type(std::string_view name, Option::Type type) {
  const Option* option = find_option(name);
  return option != nullptr && option->type == type;
}

}  // namespace

const Notice::Value* Notice::fact(std::string_view name) const {
  const auto found = std::ranges::find(facts, name, &Facts::value_type::first);
  return found == facts.end() ? nullptr : &found->second;
}

void spell_options_for(Door door) { current_door = door; }

Door option_door() { return current_door; }

std::string option_name(std::string_view name) {
  const Door door = current_door;
  if (const Option* option = find_option(name)) {
    const std::string& own = door == Door::command  ? option->flag
                             : door == Door::python ? option->keyword
                                                    : option->field;
    if (!own.empty()) return own;
  }
  std::string spelt(name);
  if (door != Door::command) return spelt;
  std::ranges::replace(spelt, '_', '-');
  return "--" + spelt;
}

std::string spell_option(std::string_view name) {
  if (current_door != Door::python) return option_name(name);
  if (!has_type(name, Option::Type::flag)) return with_value(name, "");
  return with_value(name, find_option(name)->default_value == OptionValue(true) ? "False" : "True");
}

std::string spell_option(std::string_view name, std::string_view value) {
  const bool list = has_type(name, Option::Type::names);
  if (current_door == Door::command) return with_value(name, shell_word(list ? list_item(value) : std::string(value)));
  const std::string literal = fmt::format("{:?}", value);
  if (!list) return with_value(name, literal);
  return with_value(name, current_door == Door::python ? '[' + literal + ']' : '{' + literal + '}');
}

std::string spell_option(std::string_view name, std::int64_t value) { return with_value(name, std::to_string(value)); }

}  // namespace riata
