#pragma once

#include <optional>
#include <string_view>

#include "io/builder.hpp"
#include "io/csv/reading.hpp"

namespace riata::io {

/// One column of a Parquet or Feather file, on its way to a builder. The user's spellings of a missing cell apply to
/// it, and strings that spell dates or amounts are read as they would be in CSV.
class StoredColumn {
 public:
  /// The options and the file's name must outlive it. A dictionary's strings are meant as categories.
  StoredColumn(const ReadOptions& options, std::string_view file, bool is_dictionary)
      : options_(&options), file_(file), stays_text_(is_dictionary) {}

  /// The next rows. `cells` was made from the same options.
  void add(Column piece, const CellReader& cells, ColumnBuilder& builder);

 private:
  void read_strings(Column& piece, const CellReader& cells, const ColumnRequest& request);

  const ReadOptions* options_;
  std::string_view file_;
  bool stays_text_;
  Index rows_ = 0;
  Tally tally_;
  std::optional<Reading> reading_;  ///< Of strings that spell values.
};

}  // namespace riata::io
