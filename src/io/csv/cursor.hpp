#pragma once

#include <string>
#include <string_view>

#include "io/blocks.hpp"
#include "table/cell/cell.hpp"

namespace riata::io {

/// As a separator, it stands for any run of spaces and tabs.
inline constexpr char blank_run = ' ';

/// Whether only padding lies between the start of a cell and this position. A quote anywhere else is plain text.
bool starts_cell(std::string_view text, std::size_t position, char separator);

/// The position of the quote that closes the one at `open`, past any doubled ones, or npos.
std::size_t closing_quote(std::string_view text, std::size_t open);

/// Walks through rows of cells (RFC 4180, with padding and any line end). The text must end with a line end.
class Cursor {
 public:
  Cursor(std::string_view text, char separator, Index first_line = 1)
      : at_(text.data()), end_(at_ + text.size()), separator_(separator), line_(first_line) {}

  [[nodiscard]] bool at_end() const { return at_ == end_; }
  [[nodiscard]] const char* position() const { return at_; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }
  [[nodiscard]] Index line() const { return line_; }
  [[nodiscard]] bool row_ended() const { return row_ended_; }
  /// Whether `cell` last read a quoted one.
  [[nodiscard]] bool quoted() const { return quoted_; }
  /// What was wrong with the quotes of this row, if anything.
  [[nodiscard]] std::string_view fault() const { return fault_; }

  void start_row() {
    row_ended_ = false;
    fault_ = {};
    at_ = after_padding(at_);
  }

  /// At the start of a row: whether its line holds nothing at all, and whether it holds nothing but empty cells.
  [[nodiscard]] bool row_is_blank() const { return is_line_end(*at_); }
  [[nodiscard]] bool row_is_empty() const;
  void skip_line();

  /// The next cell, unquoted and trimmed. It is valid until the next call.
  std::string_view cell();
  /// The same with the padding inside its quotes, or else with that after it.
  std::string_view padded_cell();

  /// For a caller that has read past whole cells and their separators.
  void resume_at(const char* cell) { at_ = after_padding(cell); }

  /// Moves on to the next cell if the present one ends at `stop`, for a caller that has read it from `position()`.
  bool end_cell_at(const char* stop) {
    const char* next = stop;
    if (*next != separator_ || separator_ == blank_run) {
      next = after_padding(stop);
      if (is_line_end(*next)) return end_row_at(next);
      if (separator_ == blank_run && next != stop) {
        at_ = next;
        return true;
      }
      if (*next != separator_) return false;
    }
    at_ = after_padding(next + 1);
    return true;
  }

 private:
  [[nodiscard]] const char* after_padding(const char* at) const {
    while (*at == ' ' || (*at == '\t' && separator_ != '\t')) ++at;
    return at;
  }

  bool end_row_at(const char* line_end) {
    at_ = line_end + 1;
    if (*line_end == '\r' && at_ != end_ && *at_ == '\n') ++at_;
    ++line_;
    row_ended_ = true;
    return true;
  }

  std::string_view plain_cell();
  std::string_view quoted_cell();

  const char* at_;
  const char* end_;
  char separator_;
  Index line_;
  bool row_ended_ = true;
  bool quoted_ = false;
  std::string_view fault_;
  std::string unescaped_;
};

}  // namespace riata::io
