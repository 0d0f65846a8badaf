#pragma once

#include <map>
#include <memory>

#include "io/builder.hpp"
#include "io/source.hpp"

namespace riata::io {

using Builders = std::span<ColumnBuilder* const>;

/// One file of a table.
class TableFile {
 public:
  TableFile() = default;
  TableFile(const TableFile&) = delete;
  TableFile& operator=(const TableFile&) = delete;
  virtual ~TableFile() = default;

  /// Starts a pass over the columns at these positions in `names`, which are the same in every pass.
  virtual void start(std::vector<Index> positions, Builders columns, bool every_row) = 0;
  /// Adds the next rows to the same columns, if there are any, and returns whether the file goes on.
  virtual bool read(Builders columns) = 0;
  /// In the bytes as stored.
  [[nodiscard]] virtual Index position() const = 0;

  std::vector<std::string> names;
  bool headerless = false;
  Notices notices;  ///< The reader takes them away.
  /// By position in `names`, set before `start`: where each `read` adds the cells as they are written.
  std::multimap<Index, std::vector<std::string>*> carried;
};

/// Each reads as far as the names of the columns. The arguments must outlive the result.
std::unique_ptr<TableFile> open_csv(const Source& source, const ReadOptions& options);
std::unique_ptr<TableFile> open_columnar(const Source& source, const ReadOptions& options);

}  // namespace riata::io
