#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riata/notice.hpp"
#include "table/reader.hpp"

namespace riata {

/// Reads tables by the columns of a model, and keeps count of the cells that the model has no term for.
class Matcher {
 public:
  /// Only the `wanted` columns are read, and only they must be present. The encoding has named columns.
  /// A cell that is one of the `missing` spellings counts as empty.
  Matcher(const Encoding& encoding, const std::vector<bool>& wanted, std::vector<std::string> missing);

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

  const Encoding* encoding_;
  std::vector<Wanted> wanted_;
  std::vector<std::string> missing_;
};

}  // namespace riata
