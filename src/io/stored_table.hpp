#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "io/builder.hpp"
#include "table/cell/stored.hpp"

namespace riata::io {

/// Takes the columns of a typed file, such as Parquet, to their builders. They are read as a data frame's are.
class StoredTable {
 public:
  /// The file's name must outlive it.
  StoredTable(const ReadOptions& options, std::string_view file);

  /// The next rows, as a piece for each builder.
  void add(std::vector<Column> pieces, std::span<ColumnBuilder> builders);
  [[nodiscard]] Notices notices() const { return reader_.notices(); }

 private:
  std::string_view file_;
  StoredReader reader_;
  CellReader cells_;
};

}  // namespace riata::io
