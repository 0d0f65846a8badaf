#include "report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace riata {

namespace {

constexpr double largest_in_full = 1e12;  // Beyond it, counting digits is harder than reading an exponent.

bool is_control(unsigned char byte) { return byte < 0x20 || byte == 0x7f; }

/// U+0080 to U+009F, which terminals also obey, are 0xc2 and then their own number in UTF-8.
bool starts_with_c1_control(std::string_view text) {
  return text.size() >= 2 && text[0] == '\xc2' && (static_cast<unsigned char>(text[1]) & 0xe0) == 0x80;
}

}  // namespace

std::string format_number(double value, int digits) {
  if (std::isnan(value)) return "undefined";
  if (value == 0) return "0";
  const double size = std::abs(value);
  if (size >= std::pow(10.0, digits - 1) && size < largest_in_full) return format_count(std::llround(value));
  return fmt::format("{:.{}g}", value, digits);
}

std::string format_count(Index count) {
  std::string text = std::to_string(count);
  const Index first_digit = count < 0 ? 1 : 0;
  for (Index position = std::ssize(text) - 3; position > first_digit; position -= 3) text.insert(position, ",");
  return text;
}

std::string format_value(const Summary::Value& value, int digits) {
  if (const auto* number = std::get_if<double>(&value)) return format_number(*number, digits);
  if (const auto* count = std::get_if<Index>(&value)) return format_count(*count);
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "yes" : "no";
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return "";
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (starts_with_c1_control(text.substr(i))) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    } else if (text[i] == '\n') {
      result += "\\n";
    } else if (is_control(text[i])) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[i]));
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string escape_html(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  constexpr std::string_view entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string result;
  for (const char letter : text) {
    const std::size_t which = special.find(letter);
    if (which == std::string_view::npos) {
      result += letter;
    } else {
      result += entities[which];
    }
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  // fmt pads by display width, and no character takes more columns than bytes.
  const std::size_t padding = fmt::formatted_size("{:<{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::string wrap(std::string_view text, std::size_t width, std::size_t indent) {
  std::string result;
  std::size_t column = indent;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(' ', begin), text.size());
    const std::string_view word = text.substr(begin, end - begin);
    const std::size_t word_width = display_width(word);
    if (begin > 0 && column + 1 + word_width > width) {
      result += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (begin > 0) {
      result += ' ';
      ++column;
    }
    result += word;
    column += word_width;
    begin = end + 1;
  }
  return result;
}

}  // namespace riata
