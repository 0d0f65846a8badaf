#pragma once

#include <span>
#include <vector>

#include "io/blocks.hpp"
#include "io/builder.hpp"
#include "io/csv/cursor.hpp"
#include "io/csv/layout.hpp"
#include "io/csv/reading.hpp"

namespace riata::io {

/// The cells of one block, column after column. Each column has room for `capacity` rows.
struct ParsedBlock {
  Index rows = 0;
  Index capacity = 0;
  std::vector<double> numbers;
  std::vector<std::int32_t> codes;
  std::vector<LevelIndex> levels;  ///< For each text column. Spellings of a missing cell are still among them.
  std::vector<Index> lines;        ///< For each row.
};

/// Parses blocks of one file. The const members may run in parallel, and throw `Error` at a malformed row.
class BlockParser {
 public:
  /// `positions` are those of the wanted columns in `layout.names`. The other arguments must outlive the parser.
  BlockParser(const Layout& layout, std::span<const Index> positions, const std::string& file,
              const ReadOptions& options, bool every_row);

  void set_readings(std::vector<Reading> readings);
  [[nodiscard]] const std::vector<Reading>& readings() const { return readings_; }

  /// A tally for each column, of the block's first rows.
  [[nodiscard]] std::vector<Tally> tally(const Block& block, Index most_rows) const;
  /// False if a cell does not fit its column's reading.
  bool parse(const Block& block, ParsedBlock& parsed) const;
  void append(const ParsedBlock& parsed, Index column, ColumnBuilder& builder) const;

 private:
  static constexpr std::int32_t unwanted = -1;

  /// What to do with the cell at one position of a row.
  struct Field {
    std::int32_t column = unwanted;
    std::int32_t slot = 0;  ///< Among the text columns, or among the others.
    int mark = 0;           ///< For the fast path.
    bool is_text = false;
    bool is_plain = false;  ///< Numbers without a unit.
  };

  template <class ReadCells, class EndRow>
  void walk(const Block& block, const ReadCells& read_cells, const EndRow& end_row) const;
  Index read_plain_numbers(const Field& first, Cursor& cursor, double* row, Index capacity) const;

  const Layout& layout_;
  const std::string& file_;
  const ReadOptions& options_;
  CellReader cells_;
  bool every_row_;
  std::vector<Index> cell_of_;  ///< Each column's position in a row.
  std::vector<Field> fields_;   ///< An unwanted one follows the last.
  std::vector<Reading> readings_;
  Index text_columns_ = 0;
};

}  // namespace riata::io
