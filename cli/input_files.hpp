#pragma once

#include "console.hpp"
#include "input.hpp"

namespace riata::cli {

/// For a fit or its checks, where the same rows must not count twice.
DataFiles open_files(const Input& input, const RunOptions& run);
void refuse_repeats(const std::vector<std::string>& files);

/// A reader of the columns that a fit uses. Its notices are shown however the work ends, since a guess that went wrong
/// often explains an error.
class TableInput {
 public:
  explicit TableInput(const DataFiles& files) : reader(files) {}
  TableInput(const TableInput&) = delete;
  TableInput& operator=(const TableInput&) = delete;
  ~TableInput() { show_notices(reader.notices()); }

  /// Checks the names, and selects all but the dropped columns. Returns the roles of what is left.
  Roles select(Roles roles);

  TableReader reader;
};

/// Refuses the roles that an svmlight file has no columns for.
void refuse_roles(const Roles& roles);

/// Columns are named x1, x2, ... by the file's own indices.
Arrays arrays_of(const SparseRows& rows, int first_index);

Data read_data(TableInput& table, const Roles& roles, const Transforms& transforms);
Data read_data(SparseReader& reader, const Transforms& transforms);

}  // namespace riata::cli
