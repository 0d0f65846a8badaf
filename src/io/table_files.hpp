#pragma once

#include <map>
#include <memory>

#include "io/builder.hpp"
#include "io/source.hpp"

namespace riata::io {

/// One file of a table.
class TableFile {
 public:
  TableFile() = default;
  TableFile(const TableFile&) = delete;
  TableFile& operator=(const TableFile&) = delete;
  virtual ~TableFile() = default;

  /// Starts a pass over the columns at these positions in `names`, which are the same in every pass.
  virtual void start(std::vector<Index> positions, std::span<const ColumnBuilder> columns, bool every_row) = 0;
  /// Adds the next rows, if there are any, and returns whether the file goes on.
  virtual bool read(std::span<ColumnBuilder> columns) = 0;
  /// In the bytes as stored.
  [[nodiscard]] virtual Index position() const = 0;

  std::vector<std::string> names;
  bool headerless = false;
  Notices notices;  ///< The reader takes them away.
  /// By position in `names`, set before `start`. Each `read` adds their cells as written, and the reader takes them
  /// away.
  std::map<Index, std::vector<std::string>> carried;
};

/// Each reads as far as the names of the columns. The arguments must outlive the result.
std::unique_ptr<TableFile> open_csv(const Source& source, const ReadOptions& options);
std::unique_ptr<TableFile> open_columnar(const Source& source, const ReadOptions& options);

}  // namespace riata::io
