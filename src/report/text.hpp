#pragma once

#include <string>
#include <string_view>

#include "riata/summary.hpp"

namespace riata {

/// For people: 0.5213, 20,640 or 3.1e-12. Whole digits are kept up to a trillion, and NaN is "undefined".
std::string format_number(double value, int digits = 4);

/// With thousands separated: 20,640.
std::string format_count(Index count);

std::string format_value(const Summary::Value& value, int digits);

/// Spells out control characters, so that a name from a file cannot drive a terminal or break a line.
std::string printable(std::string_view text);

/// Safe in an element's content and in a quoted attribute.
std::string escape_html(std::string_view text);

/// The terminal columns that UTF-8 text takes.
std::size_t display_width(std::string_view text);

/// Breaks at spaces, so that no line is wider than `width` unless one word is. The first line is taken to start in
/// column `indent`, and the others are indented to it.
std::string wrap(std::string_view text, std::size_t width, std::size_t indent = 0);

}  // namespace riata
