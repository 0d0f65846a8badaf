#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "riata/conventions.hpp"
#include "riata/matrix.hpp"

struct ArrowArrayStream;

namespace riata {

/// One named column, held either as numbers or as codes into a list of levels.
struct Column {
  enum class Kind : std::uint8_t {
    number,
    boolean,  ///< 0 or 1.
    date,     ///< Days since 1970-01-01, with the time of day as a fraction.
    text,
  };
  static constexpr std::int32_t missing_code = -1;

  std::string name;
  Kind kind = Kind::number;
  std::vector<double> numbers;      ///< Every kind but text. NaN is a missing cell.
  std::vector<std::int32_t> codes;  ///< Text: a position in `levels`, or `missing_code`.
  std::vector<std::string> levels;
  /// If not empty, why the cells could not be read. They count as missing, and using the column is this error.
  std::string unreadable;
  /// The cells are as a data frame stores them. A fit or a prediction reads them as it would those of a CSV file, so
  /// text may turn out to be numbers, dates or missing cells.
  bool unread = false;
  bool categorical = false;   ///< Text that was stored as categories, and stays text whatever it spells.
  bool ordered = false;       ///< Text: the levels are in an order that means something, as months are.
  Zone zone = Zone::unknown;  ///< Of dates.
  int precision = 53;         ///< The significant bits of numbers as they were stored: 24 for float32.
  /// What `numbers` lack of each whole number past 2^53, so that long ids stay apart as labels. One for each row, or
  /// none.
  std::vector<std::int64_t> remainders;

  [[nodiscard]] Index size() const { return static_cast<Index>(kind == Kind::text ? codes.size() : numbers.size()); }
};

/// A column to read. Its kind is found from its cells unless it is given.
struct ColumnRequest {
  std::string name;
  std::optional<Column::Kind> kind;
};

/// Columns of equal length.
struct Table {
  std::vector<Column> columns;
  CellOptions options;  ///< For the columns that are `unread`.

  [[nodiscard]] Index rows() const { return columns.empty() ? 0 : columns.front().size(); }
};

/// Reads a stream of record batches through the Arrow C interface, and releases it. The columns are `unread`.
Table import_table(ArrowArrayStream* stream);

/// Gives the next rows of a table at each call, and nothing at its end.
using Batches = std::function<std::optional<Table>()>;

/// The same a few megabytes at a time. The result takes the stream over.
Batches import_batches(ArrowArrayStream* stream);

}  // namespace riata
