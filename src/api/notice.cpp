#include "riata/notice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "base/names.hpp"

namespace riata {
namespace {

std::atomic<Door> current_door = Door::library;

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  const std::string shown = in_quotes(text);
  std::string word = "'";
  for (const char byte : std::string_view(shown).substr(1, shown.size() - 2)) {
    word += byte == '\'' ? R"('\'')" : std::string(1, byte);
  }
  return word + '\'';
}

std::string with_value(std::string_view name, std::string_view value) {
  // The command would take a value that starts with a dash for another option.
  const bool apart = current_door == Door::command && !value.starts_with('-');
  return fmt::format("{}{}{}", option_name(name), apart ? " " : "=", value);
}

}  // namespace

const Notice::Value* Notice::fact(std::string_view name) const {
  const auto found = std::ranges::find(facts, name, &Facts::value_type::first);
  return found == facts.end() ? nullptr : &found->second;
}

void spell_options_for(Door door) { current_door = door; }

Door option_door() { return current_door; }

std::string option_name(std::string_view name) {
  std::string spelt(name);
  if (current_door != Door::command) return spelt;
  std::ranges::replace(spelt, '_', '-');
  return "--" + spelt;
}

std::string spell_option(std::string_view name) {
  return option_name(name) + (current_door == Door::python ? "=" : "");
}

std::string spell_option(std::string_view name, std::string_view value) {
  return with_value(name, current_door == Door::command ? shell_word(value) : in_quotes(value));
}

std::string spell_option(std::string_view name, std::int64_t value) { return with_value(name, std::to_string(value)); }

}  // namespace riata
