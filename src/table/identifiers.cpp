#include "table/identifiers.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/names.hpp"

namespace riata {
namespace {

bool is_letter_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'); }

/// The lower-case words of snake_case, camelCase or plain text. Bytes beyond ASCII count as letters.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  const auto in_word = [](char c) { return is_letter_or_digit(c) || static_cast<unsigned char>(c) > 0x7F; };
  for (const char c : name) {
    const bool hump = previous >= 'a' && previous <= 'z' && c >= 'A' && c <= 'Z';
    if (in_word(c) && (!in_word(previous) || hump)) words.emplace_back();
    if (in_word(c)) words.back() += lower_case({&c, 1});
    previous = c;
  }
  return words;
}

bool is_one_of(std::string_view word, std::span<const std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool is_key_name(std::string_view name) {
  using Words = std::string_view;
  static constexpr auto keys = std::to_array<Words>({"id", "ids", "uid", "pid", "uuid", "guid", "identifier"});
  static constexpr auto counters = std::to_array<Words>(
      {"", "id", "no", "nr", "num", "number", "index", "idx", "key", "code", "name", "names", "label", "seq"});
  static constexpr auto things = std::to_array<Words>(
      {"",        "row",      "line",   "record",     "obs",         "observation", "case",    "serial",  "s",
       "sl",      "sr",       "order",  "sample",     "subject",     "patient",     "person",  "student", "employee",
       "emp",     "customer", "client", "user",       "member",      "account",     "item",    "product", "transaction",
       "invoice", "instance", "entry",  "respondent", "participant", "passenger",   "listing", "parcel"});
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || words.front() == "unnamed" || name == "X.1") return true;
  if (is_one_of(words.front(), keys) || is_one_of(words.back(), keys)) return true;
  std::string joined;
  for (const std::string& word : words) joined += word;
  if (joined == "s") return false;
  return std::ranges::any_of(things, [&](std::string_view thing) {
    return joined.starts_with(thing) && is_one_of(std::string_view(joined).substr(thing.size()), counters);
  });
}

}  // namespace

Naming naming_of(std::string_view name) {
  if (name.empty() || name.starts_with("Unnamed: 0") || name == "level_0" || name == "...1") return Naming::index;
  // readr numbers every blank name in this way.
  return name.starts_with("...") || is_key_name(name) ? Naming::key : Naming::ordinary;
}

}  // namespace riata
