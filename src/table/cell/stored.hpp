#pragma once

// Reading the columns of a data frame or a typed file as their cells would be read in a CSV file.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riata/notice.hpp"
#include "table/cell/reading.hpp"
#include "table/cells.hpp"

namespace riata {

/// Some rows of a column, and the kind to read them as if that is not left to their cells.
struct Piece {
  Column* column = nullptr;
  std::optional<Column::Kind> kind;
};

/// What the strings or the dates of one stored column have shown, and how they are read.
struct StoredColumn {
  std::optional<Column::Kind> kind;  ///< That was asked for.
  CellTally tally;
  GapTally gaps;
  bool bare = true;          ///< Each string is a plain number, so that it was made a string on purpose.
  bool zero_padded = false;  ///< One is a code such as 007.

  std::optional<Reading> reading;  ///< Once it has had a value. Later rows must keep to it, and to the labels.
  std::vector<std::string> labels;
  bool blanked = false;  ///< What may be a label has been read as a missing cell.
};

/// Reads a table that may come in batches. Batches that can be visited twice are all surveyed, in any place and order,
/// and then decided once. Others are each read by the evidence so far.
struct StoredReader {
  CellOptions options;
  std::map<std::string, StoredColumn> columns;  ///< By name. Stored numbers need no entry.
  bool has_fractions = false;                   ///< Stored numbers have, which speaks for a decimal point.
  bool finds_labels = true;                     ///< Unless the caller does so itself, and does not `tidy`.
  Index rows = 0;

  /// `file` is for messages, and must outlive the reader.
  void survey(std::span<const Piece> pieces, const RowNumbers& numbers, std::string_view file = {});
  /// Takes in what another has surveyed or read, of the rows that follow.
  void merge(const StoredReader& later);
  /// Whether more rows could change how these are read. Plain words are text whatever follows.
  [[nodiscard]] bool open_to_doubt() const;
  /// Throws `Error` at a cell that has no reading or has two, and if earlier rows were read in another way.
  void decide();
  /// Makes values of the strings that spell them, and missing cells of the user's codes among values.
  void convert(std::span<const Piece> pieces) const;
  /// Trims what stays text, and makes missing cells of the levels that spell one.
  void tidy(std::span<const Piece> pieces) const;
  /// All four steps, for the next batch.
  void read(std::span<const Piece> pieces, const RowNumbers& numbers);

  [[nodiscard]] Notation notation(const std::string& column) const;
  [[nodiscard]] Conventions conventions() const;
  [[nodiscard]] Notices notices() const;
};

/// One whole column, if it is `unread`.
Column read_column(Column column, std::optional<Column::Kind> kind = {}, const CellOptions& options = {});

}  // namespace riata
