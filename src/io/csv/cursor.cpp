#include "io/csv/cursor.hpp"

#include <algorithm>

namespace riata::io {
namespace {

constexpr bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

}  // namespace

bool starts_cell(std::string_view text, std::size_t position, char separator) {
  for (; position > 0; --position) {
    const char before = text[position - 1];
    if (before == separator || is_line_end(before)) return true;
    if (!is_blank(before)) return false;
    if (separator == blank_run) return true;
  }
  return true;
}

std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t close = text.find('"', open + 1);
  while (close < text.size() - 1 && text[close + 1] == '"') close = text.find('"', close + 2);
  return close;
}

bool Cursor::row_is_empty() const {
  const char* at = at_;
  while (*at == separator_ || is_blank(*at) || (at[0] == '"' && at[1] == '"' && at[2] != '"')) at += *at == '"' ? 2 : 1;
  return is_line_end(*at);
}

void Cursor::skip_line() { end_row_at(std::find_if(at_, end_, is_line_end)); }

std::string_view Cursor::cell() { return trimmed(padded_cell()); }

std::string_view Cursor::padded_cell() {
  quoted_ = *at_ == '"';
  return quoted_ ? quoted_cell() : plain_cell();
}

std::string_view Cursor::plain_cell() {
  const char* start = at_;
  const char* stop = start;
  const char other = separator_ == blank_run ? '\t' : separator_;
  while (*stop != separator_ && *stop != other && !is_line_end(*stop)) ++stop;
  end_cell_at(stop);
  return {start, stop};
}

std::string_view Cursor::quoted_cell() {
  const std::size_t close = closing_quote(rest(), 0);
  if (close == std::string_view::npos) {
    fault_ = "a quote is opened and never closed";
    end_row_at(end_ - 1);
    return {};
  }
  const std::string_view inside = rest().substr(1, close - 1);
  if (!end_cell_at(at_ + close + 1)) {
    fault_ = "text follows a closing quote; a quote inside a quoted cell must be doubled";
    return plain_cell();
  }
  if (std::ranges::none_of(inside, [](char byte) { return byte == '"' || is_line_end(byte); })) return inside;
  line_ += count_lines(inside);
  unescaped_.clear();
  for (std::size_t i = 0; i < inside.size(); ++i) {
    unescaped_ += inside[i] == '\r' ? '\n' : inside[i];
    if (inside[i] == '"' || inside.substr(i).starts_with("\r\n")) ++i;
  }
  return unescaped_;
}

}  // namespace riata::io
