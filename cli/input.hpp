#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "flags.hpp"
#include "riata/dataset.hpp"
#include "riata/fit.hpp"
#include "riata/io.hpp"

namespace riata::cli {

/// Which files to read, how, and what their columns are for.
struct Input {
  std::vector<std::string> files;
  ReadOptions read;
  std::optional<int> first_index;  ///< Of svmlight files.
  Roles roles;
};

/// DATA..., then --target and the other roles.
void add_data_flags(Flags& flags, Input& input);
/// The overrides of the readers' guesses. They are rarely needed, so they go last in the help.
void add_reading_flags(Flags& flags, Input& input);

/// The first of `files` that is also one of `others`, under whatever name.
std::optional<std::string> shared_file(const std::vector<std::string>& files, const std::vector<std::string>& others);

/// A Dataset with the memory that it borrows.
struct Data {
  std::shared_ptr<const SparseRows> storage;
  Dataset dataset;
  Conventions conventions;
};

/// Reads all rows into memory. Here and below, the readers' notices are shown at once; the Dataset's are not.
Data read_data(const Input& input, const Transforms& transforms, const RunOptions& run);

enum class Streaming : std::uint8_t {
  automatic,    ///< Where it is faster, or the rows would not fit in memory.
  last_resort,  ///< Only where they would not fit.
  always,
  never,
};

struct FileFit {
  Fit fit;
  std::optional<Data> data;  ///< Absent if the files were streamed.
};

/// Fits rows in memory. Here and below, the model keeps the conventions of the files.
FileFit fit_in_memory(Data data, const Options& options);

/// Fits in memory or by streaming, whichever the size of the files, the options and the free memory call for.
FileFit fit_files(const Input& input, const Transforms& transforms, const Options& options, Streaming streaming);

}  // namespace riata::cli
