#pragma once

#include <string>
#include <vector>

#include "io/blocks.hpp"
#include "riata/notice.hpp"

namespace riata::io {

/// Above the largest genotyping arrays in common use.
inline constexpr Index most_columns = 2'000'000;

/// Where the table stands in a text file, and how its rows are cut.
struct Layout {
  char separator = ',';
  std::size_t data_start = 0;  ///< Bytes of text above the first row of data.
  Index least_width = 0;       ///< Cells in a row, up to the last that has a name.
  Index most_width = 0;
  /// Rows may end in more empty cells. Not where the last column has gaps: a cell that was cut in two looks the same.
  bool may_trail = false;
  std::string header;   ///< As written, without its last line end. Empty if a row of data could look the same.
  std::string advice;   ///< For a row that does not fit: the options that might help and were not given.
  Index row_bytes = 0;  ///< On average, in the first rows.
  std::vector<std::string> names;
  bool headerless = false;
  std::vector<Index> positions;  ///< Of the named cells in a row.
  Notices notices;
};

/// Looks at the first rows, and leaves the reader at the first row of data.
Layout find_layout(BlockReader& reader, const Source& source, const ReadOptions& options);

/// Throws if the first of these rows, which starts on this line, looks like the totals of the others.
void refuse_leading_totals(std::string_view rows, char separator, const std::string& file, Index line);

/// Takes the footer off a file's last block. Unless told how long that is, it refuses a row of totals.
void trim_footer(Block& block, const Layout& layout, const std::string& file, std::optional<int> footer_lines);

}  // namespace riata::io
