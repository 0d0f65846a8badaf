#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text.hpp"

namespace riata::io {

/// Above a row of two million numbers at full precision.
inline constexpr std::size_t longest_line = 64U << 20U;

constexpr bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/// A line ends with LF, CR LF or CR.
Index count_lines(std::string_view text);
/// The length of the whole lines at the start of the text. CR LF is not cut in two, unless the text ends between them.
std::size_t whole_lines(std::string_view text);

/// Whole rows of a text file. The last byte is a line end, so a scan for one needs no other bound.
struct Block {
  std::string text;
  Index first_line = 1;
  Index lines = 0;
  bool last = false;  ///< It ends the file, and holds at least `BlockReader::tail_bytes` of it.
};

/// Cuts a text file into blocks that can be parsed in parallel.
class BlockReader {
 public:
  static constexpr std::size_t tail_bytes = 1U << 14U;

  explicit BlockReader(const Source& source);

  /// The text ahead: at least this many bytes, unless the file ends first.
  std::string_view peek(std::size_t bytes);
  void skip(std::size_t bytes);
  /// From here on, a line end inside a quoted cell does not end a row, and blocks are sized for rows like this.
  void expect_cells(char separator, Index width, Index row_bytes);

  /// Reads the next few megabytes into `blocks()`, and calls `work` in parallel with the position of each. Of several
  /// failures, it throws the first in the file. Returns how many blocks there are, which is 0 at the end.
  Index read_batch(const std::function<void(Index block)>& work);
  [[nodiscard]] std::vector<Block>& blocks() { return blocks_; }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  /// The most blocks in a batch.
  [[nodiscard]] Index batch_size() const;

  [[nodiscard]] const TextStream& stream() const { return stream_; }
  /// The line on which the text ahead starts.
  [[nodiscard]] Index line() const { return line_; }

 private:
  void fill(std::string& text, std::size_t bytes);
  bool read_block(Block& block);

  std::string file_;
  TextStream stream_;
  std::optional<char> separator_;
  Index block_cells_;
  Index cell_bytes_;
  std::string ahead_;
  Index line_ = 1;
  std::vector<Block> blocks_;
};

}  // namespace riata::io
