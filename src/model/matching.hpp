#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riata/notice.hpp"
#include "table/reader.hpp"

namespace riata {

/// The options for new rows: those given, and what a model knows of its training rows.
CellOptions with_conventions(CellOptions given, const Conventions& training);

/// Reads tables by the columns of a model, and keeps count of the cells that the model has no term for.
class Matcher {
 public:
  /// Only the `wanted` columns are read, and only they must be present. The encoding has named columns.
  /// Cells are read by the conventions, where the table and its options leave that open.
  Matcher(const Encoding& encoding, const std::vector<bool>& wanted, const Conventions& conventions);

  /// The position in `names` of each wanted column.
  [[nodiscard]] std::vector<std::size_t> locate(std::span<const std::string> names) const;
  /// Cells for each of the encoding's columns, empty for those not wanted. They may borrow from the table.
  std::vector<Cells> read(const Table& table, const RowNumbers& rows);
  /// Of all the tables so far.
  [[nodiscard]] Notices notices() const;

 private:
  struct Wanted {
    Index column = 0;
    InputReader reader;
    Index missing = 0;
    Index unseen = 0;
    std::string first_unseen;
  };

  /// Copies of those wanted columns whose cells have to be read.
  std::vector<std::optional<Column>> read_stored(const Table& table, std::span<const std::size_t> positions,
                                                 const RowNumbers& rows);
  void check_notation(const std::string& name, const Column& values, const Notation& notation, bool were_strings);

  const Encoding* encoding_;
  std::vector<Wanted> wanted_;
  Conventions conventions_;
  Notices unit_notices_;
};

}  // namespace riata
