#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "riata/io.hpp"
#include "table/cell/cell.hpp"

namespace riata::io {

/// One of a file's first rows, cut by some separator.
struct SampleRow {
  std::size_t start = 0;  ///< In the sampled text.
  std::size_t end = 0;
  Index line = 0;       ///< Lines above it in the sampled text.
  Index width = 0;      ///< Cells, the empty ones too.
  bool trails = false;  ///< It has more, which are empty and past the end of the table.
  Index filled = 0;
  Index last_filled = 0;  ///< The width without the empty cells at the end.
  std::string label;      ///< The first cell.
  bool label_quoted = false;
  std::vector<Shape> shapes;  ///< Of the first few hundred cells. A number with a unit counts as a word.
  Index values = 0;           ///< Numbers and dates among those.
  Index amounts = 0;          ///< Numbers with a unit among those.
  std::string punctuation;    ///< The possible separators inside its unquoted words.
  bool counts_up = true;      ///< Those are rising whole numbers, as years or wavelengths in a header are.
};

/// A file's first rows that are not empty.
struct Sample {
  char separator = ',';
  std::string text;  ///< With its escaped quotes doubled.
  std::vector<SampleRow> rows;
  Index width = 0;  ///< The commonest.
};

/// Cuts whole lines by the given separator, or else by the one that makes the most regular table of them.
Sample take_sample(std::string_view text, std::optional<char> separator, const ReadOptions& options);

}  // namespace riata::io
