#pragma once

#include <span>
#include <vector>

#include "io/blocks.hpp"
#include "io/builder.hpp"
#include "io/csv/cursor.hpp"
#include "io/csv/layout.hpp"
#include "table/cell/reading.hpp"

namespace riata::io {

/// The cells of one block, column after column. Each column has room for `capacity` rows.
struct ParsedBlock {
  Index rows = 0;
  Index capacity = 0;
  std::vector<double> numbers;
  std::vector<std::int64_t> remainders;  ///< Beside `numbers`, or empty if none is long.
  std::vector<std::int32_t> codes;       ///< Twice the position among the levels, and one more for a cell in quotes.
  std::vector<LevelIndex> levels;        ///< For each text column. Spellings of a missing cell are still among them.
  std::vector<Index> lines;              ///< For each row.

  /// Keeps what one of `numbers`, which is long, lacks of its text.
  void keep_remainder(const double& number, std::string_view text);
};

/// Parses blocks of one file. The const members may run in parallel, and throw `Error` at a malformed row.
class BlockParser {
 public:
  /// `positions` are those of the wanted columns in `layout.names`. The other arguments must outlive the parser.
  BlockParser(const Layout& layout, std::span<const Index> positions, const std::string& file,
              const ReadOptions& options, bool every_row);

  [[nodiscard]] const CellOptions& options() const { return cells_.options(); }
  void set_readings(std::vector<Reading> readings);
  [[nodiscard]] const std::vector<Reading>& readings() const { return readings_; }

  /// A tally for each column, of the block's first rows.
  [[nodiscard]] std::vector<CellTally> tally(const Block& block, Index most_rows) const;
  /// False if a cell does not fit its column's reading.
  bool parse(const Block& block, ParsedBlock& parsed) const;
  void append(const ParsedBlock& parsed, Index column, ColumnBuilder& builder) const;

 private:
  static constexpr std::int32_t unwanted = -1;

  /// What to do with the cell at one position of a row.
  struct Field {
    std::int32_t column = unwanted;
    std::int32_t slot = 0;  ///< Among the text columns, or among the others.
    char mark = 0;          ///< For the fast path.
    bool is_text = false;
    bool is_plain = false;  ///< Numbers without a unit.
  };

  template <class ReadCells, class EndRow>
  void walk(const Block& block, const ReadCells& read_cells, const EndRow& end_row) const;
  Index read_plain_numbers(const Field& first, Cursor& cursor, const char* end, ParsedBlock& parsed, Index row) const;
  void append_text(const ParsedBlock& parsed, Index slot, ColumnBuilder& builder) const;

  const Layout& layout_;
  const std::string& file_;
  CellReader cells_;
  bool every_row_;
  std::vector<Index> cell_of_;  ///< Each column's position in a row.
  std::vector<Field> fields_;   ///< An unwanted one follows the last.
  std::vector<Reading> readings_;
  Index text_columns_ = 0;
};

}  // namespace riata::io
