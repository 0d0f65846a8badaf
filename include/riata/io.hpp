#pragma once

// Reading files. This part of the library is the target `riata_io`.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "riata/conventions.hpp"
#include "riata/error.hpp"
#include "riata/matrix.hpp"
#include "riata/notice.hpp"
#include "riata/options.hpp"
#include "riata/table.hpp"

namespace riata {

enum class FileFormat : std::uint8_t { automatic, csv, svmlight, parquet, feather };

/// Overrides of the readers' guesses. What is left unset is found from the file's contents, never from its name.
struct ReadOptions {
  FileFormat format = FileFormat::automatic;
  std::string encoding;              ///< A name that ICU knows.
  std::optional<char> separator;     ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal;       ///< '.' or ','. The other one may then group thousands.
  std::optional<int> skip_lines;     ///< Above the header.
  std::optional<int> header_rows;    ///< The first holds the names. With none, the columns are V1, V2, ...
  std::optional<int> skip_footer;    ///< Lines below the data, not counting blank ones.
  std::vector<std::string> missing;  ///< More spellings of a missing cell.
  bool usual_missing = true;         ///< NA, NaN, null, ? and the like are missing. An empty cell always is.
  DateOrder date_order = DateOrder::automatic;
  /// A model's. They settle what the files leave ambiguous, and a column in another unit is refused.
  Notations expected;
  bool allow_totals = false;  ///< Takes a row of totals for data, as a prediction may.
  /// Copies a pipe to a temporary file, so that it gives all that a file would. Without that it can be read once.
  bool spool = true;
  RunOptions run;
  std::string sheet;         ///< Of a workbook. Unless it is named, the first that has the target.
  bool value_labels = true;  ///< A column of Stata or SPSS whose values all have labels is read as those labels.
  std::string target;        ///< It keeps its numbers despite labels, and new rows without a header may lack it.
  int headerless_width = 0;  ///< A model's: see `Conventions`.

  [[nodiscard]] CellOptions cells() const {
    return {.missing = missing,
            .usual_missing = usual_missing,
            .decimal = decimal,
            .date_order = date_order,
            .expected = expected};
  }
};

/// The paths, with each folder's files in its place, and without markers such as _SUCCESS.
std::vector<std::filesystem::path> list_files(const std::vector<std::filesystem::path>& paths);

/// Files, and folders of them, that are read one after another as a single data set. "-" is standard input. Cheap to
/// copy.
class DataFiles {
 public:
  struct Contents;

  explicit DataFiles(const std::vector<std::filesystem::path>& paths, const ReadOptions& options = {});

  /// Whether they are for `SparseReader` or for `TableReader`.
  [[nodiscard]] bool sparse() const;
  /// Their size as stored, or once converted. A pipe that was not spooled counts as 0.
  [[nodiscard]] Index bytes() const;

  /// For the readers' own use.
  [[nodiscard]] const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

/// A late cell has shown that rows which were already handed out were read in the wrong way, as when a column of T and
/// F goes on with M. The reader now knows the right way: rewind it and start again.
class Reread : public Error {
 public:
  using Error::Error;
};

/// Calls `pass`, which must start by rewinding its reader, until it ends without a `Reread`.
template <class Pass>
auto until_settled(const Pass& pass) {
  while (true) {
    try {
      return pass();
    } catch (const Reread&) {
      continue;
    }
  }
}

/// Reads every format but svmlight, in batches of a few megabytes. Files are matched by column name.
class TableReader {
 public:
  explicit TableReader(const DataFiles& files);
  TableReader(TableReader&&) noexcept;
  TableReader& operator=(TableReader&&) noexcept;
  ~TableReader();

  /// Of the first file's columns, then of the partition columns.
  [[nodiscard]] const std::vector<std::string>& names() const;
  /// Reads these columns alone, in this order. The cells of the others are not looked at. Call it before reading.
  /// With `every_row`, a row whose cells are all empty is kept.
  void select(std::vector<ColumnRequest> columns, bool every_row = false);
  /// Keeps the cells of these columns as they are written, whether or not they are selected. Call it before reading.
  void carry(std::vector<std::string> names);
  /// By column, those of the rows that were last returned.
  [[nodiscard]] const std::vector<std::vector<std::string>>& carried() const;

  /// Nothing at the end. Each batch has its own levels, and a column with no values in it may have any kind.
  /// May throw `Reread`.
  std::optional<Table> next();
  void rewind();
  /// Every row from the first.
  Table read_all();

  /// The share of the stored bytes that this pass has been through.
  [[nodiscard]] double progress() const;
  /// How the rows of this pass were written.
  [[nodiscard]] Conventions conventions() const;
  /// The guesses that a user should know of.
  [[nodiscard]] const Notices& notices() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Labelled sparse rows, as CSR. Column j holds the file's index j + `first_index`.
struct SparseRows {
  Index cols = 0;
  std::vector<double> labels;
  std::vector<std::int64_t> offsets = {0};
  std::vector<std::int32_t> indices;
  std::vector<double> values;

  [[nodiscard]] Index rows() const { return static_cast<Index>(labels.size()); }
  [[nodiscard]] SparseMatrix matrix() const;
};

/// Reads svmlight (LIBSVM) files in batches of a few megabytes.
class SparseReader {
 public:
  /// Indices start at 1 unless `first_index` says otherwise or the files use index 0.
  explicit SparseReader(const DataFiles& files, std::optional<int> first_index = {});
  SparseReader(SparseReader&&) noexcept;
  SparseReader& operator=(SparseReader&&) noexcept;
  ~SparseReader();

  /// Nothing at the end. `cols` covers every index so far. May throw `Reread`.
  std::optional<SparseRows> next();
  void rewind();
  /// Every row from the first.
  SparseRows read_all();

  [[nodiscard]] int first_index() const;
  /// The share of the stored bytes that this pass has been through.
  [[nodiscard]] double progress() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace riata
