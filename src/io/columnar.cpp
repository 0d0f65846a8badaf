// Parquet and Feather. Arrow decodes them, and their batches come in by the same door as a data frame's.

#include <arrow/array/array_binary.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/exec.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/iterator.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/names.hpp"
#include "base/run.hpp"
#include "io/arrow_status.hpp"
#include "io/table_files.hpp"
#include "table/cell/stored.hpp"

namespace riata::io {
namespace {

using Reader = std::shared_ptr<arrow::RecordBatchReader>;

constexpr Index batch_cells = 1 << 20;
constexpr Index least_batch_rows = 64;
constexpr Index least_cells_per_reader = 200'000;  // Less is decoded before a second reader has started.

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
}

class ColumnarFile final : public TableFile {
 public:
  ColumnarFile(const Source& source, const ReadOptions& options)
      : source_(source), options_(options), file_(source.open_stored()) {
    if (source.format() == FileFormat::parquet) {
      const auto reader = open_parquet(1);
      check(reader->GetSchema(&schema_), source.name());
      metadata_ = reader->parquet_reader()->metadata();
      rows_ = metadata_->num_rows();
      for (int leaf = 0; leaf < metadata_->num_columns(); ++leaf) {
        const parquet::ColumnDescriptor& column = *metadata_->schema()->Column(leaf);
        if (column.physical_type() == parquet::Type::INT96) instants_.insert(column.path()->ToDotString());
      }
    } else {
      schema_ = open_feather({})->schema();
    }
    names = schema_->field_names();
    // pandas stores its row labels under this name, and under a blank one in CSV.
    std::ranges::replace(names, std::string("__index_level_0__"), std::string());
    if (names.empty()) fail("{} has no columns", source.name());
    std::unordered_set<std::string_view> seen;
    for (const std::string& name : names) {
      if (!seen.insert(name).second) fail("{} has two columns named {}; rename one", source.name(), in_quotes(name));
    }
  }

  void start(std::vector<Index> positions, Builders /*columns*/, bool /*every_row*/) override {
    if (!file_) file_ = source_.open_stored();
    stored_ = {.options = options_.cells(), .finds_labels = false};
    positions_ = positions;
    // Arrow gives columns in the file's order.
    order_.resize(positions.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](Index column) { return positions[column]; });
    std::ranges::sort(positions);
    const std::vector<int> fields(positions.begin(), positions.end());
    const Index width = std::ssize(fields);
    const Index parts =
        metadata_ ? std::clamp<Index>(rows_ * width / least_cells_per_reader, 1, std::min<Index>(thread_count(), width))
                  : 1;
    readers_.assign(parts, {});
    rows_read_ = 0;
    const auto open = [&](const std::vector<int>& some) {
      return metadata_ ? read_parquet(some, std::max(batch_cells / width, least_batch_rows)) : open_feather(some);
    };
    parallel_ranges(width, parts, [&](Index part, Index begin, Index end) {
      readers_[part] = open({fields.begin() + begin, fields.begin() + end});
    });
    carried_readers_.clear();
    for (const Index position : std::views::keys(carried))
      carried_readers_.push_back(open({static_cast<int>(position)}));
  }

  bool read(Builders columns) override {
    std::vector<Index> rows(readers_.size());
    std::vector<Column> pieces(columns.size());
    parallel_ranges(std::ssize(columns), std::ssize(readers_), [&](Index part, Index begin, Index end) {
      std::optional<Table> table = next_table(*readers_[part]);
      rows[part] = table ? table->rows() : -1;
      for (Index j = begin; table && j < end; ++j) pieces[order_[j]] = std::move(table->columns.at(j - begin));
    });
    if (std::ranges::count(rows, rows[0]) != std::ssize(rows))
      fail("{} is damaged: its columns differ in length", source_.name());
    rows_read_ += rows[0];
    if (rows[0] >= 0) {
      deliver(pieces, columns);
      carry(rows[0]);
      return true;
    }
    notices.append_range(stored_.notices());
    if (!numbered_.empty()) notices.push_back(ValueLabels::notice({numbered_.begin(), numbered_.end()}));
    readers_.clear();
    carried_readers_.clear();
    file_.reset();
    return false;
  }

  [[nodiscard]] Index position() const override {
    const double share = rows_ > 0 ? static_cast<double>(rows_read_) / static_cast<double>(rows_) : 0;
    return static_cast<Index>(share * static_cast<double>(source_.bytes()));
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> open_parquet(Index batch_rows) const {
    parquet::ReaderProperties stored(arrow::system_memory_pool());
    stored.enable_buffered_stream();
    stored.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties decoded(/*use_threads=*/false);
    decoded.set_pre_buffer(false);
    decoded.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);  // Nanoseconds overflow past the year 2262.
    decoded.set_batch_size(batch_rows);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file_, stored, metadata_), source_.name());
    return checked(builder.memory_pool(arrow::system_memory_pool())->properties(decoded)->Build(), source_.name());
  }

  Reader read_parquet(const std::vector<int>& fields, Index batch_rows) const {
    struct Both {
      std::unique_ptr<parquet::arrow::FileReader> file;
      std::unique_ptr<arrow::RecordBatchReader> batches;  ///< Borrows from `file`.
    };
    const auto both = std::make_shared<Both>();
    both->file = open_parquet(batch_rows);
    std::vector<int> leaves;
    for (const int field : fields) add_leaves(both->file->manifest().schema_fields[field], leaves);
    std::vector<int> row_groups(metadata_->num_row_groups());
    std::iota(row_groups.begin(), row_groups.end(), 0);
    both->batches = checked(both->file->GetRecordBatchReader(row_groups, leaves), source_.name());
    return {both, both->batches.get()};
  }

  /// Arrow's file format, or its stream format. No fields means all.
  Reader open_feather(const std::vector<int>& fields) {
    arrow::ipc::IpcReadOptions options;
    options.memory_pool = arrow::system_memory_pool();
    options.use_threads = false;
    options.included_fields = fields;
    const std::string& name = source_.name();
    if (std::string_view(*checked(file_->ReadAt(0, 1), name)) != "A") {
      const auto stream = checked(arrow::io::RandomAccessFile::GetStream(file_, 0, source_.bytes()), name);
      return checked(arrow::ipc::RecordBatchStreamReader::Open(stream, options), name);
    }
    const auto file = checked(arrow::ipc::RecordBatchFileReader::Open(file_, options), name);
    rows_ = checked(file->CountRows(), name);
    auto next = [file, position = 0]() mutable -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
      if (position == file->num_record_batches()) return nullptr;
      return file->ReadRecordBatch(position++);
    };
    return checked(arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(next), file->schema()), name);
  }

  /// The strings of a typed file are read as a data frame's are.
  void deliver(std::span<Column> cells, Builders columns) {
    std::vector<Piece> pieces;
    for (auto&& [piece, column, position] : std::views::zip(cells, columns, positions_)) {
      // INT96, in which Spark and Impala store instants in UTC, has no place to say so.
      if (instants_.contains(piece.name)) piece.zone = Zone::utc;
      if (!source_.labels().empty()) source_.labels()[position].apply(piece, column->request(), options_, numbered_);
      piece.name = column->request().name;
      pieces.push_back({.column = &piece, .kind = column->request().kind});
    }
    stored_.survey(pieces, {.before = stored_.rows}, source_.name());
    stored_.decide();
    stored_.convert(pieces);
    const CellReader reader(stored_.options);
    const Index parts = task_count(work_per_cell * static_cast<double>(std::ssize(cells) * cells.front().size()));
    parallel_ranges(std::ssize(cells), parts, [&](Index, Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        const Notation notation = stored_.notation(cells[j].name);
        columns[j]->add(
            cells[j], reader,
            {.file = source_.name(), .stored = true, .notation = notation, .precision = cells[j].precision});
      }
    });
  }

  void carry(Index rows) {
    arrow::compute::ExecContext context(arrow::system_memory_pool());
    for (const auto& [reader, key] : std::views::zip(carried_readers_, carried)) {
      const std::shared_ptr<arrow::RecordBatch> batch = next_batch(*reader);
      if (!batch || batch->num_rows() != rows) fail("{} is damaged: its columns differ in length", source_.name());
      const auto text =
          checked(arrow::compute::Cast(*batch->column(0), arrow::utf8(), arrow::compute::CastOptions::Safe(), &context),
                  fmt::format("column {} of {} as text", in_quotes(names[key.first]), source_.name()));
      for (const auto cell : arrow::StringArray(text->data())) key.second->emplace_back(cell.value_or(""));
    }
  }

  std::shared_ptr<arrow::RecordBatch> next_batch(arrow::RecordBatchReader& reader) const {
    std::shared_ptr<arrow::RecordBatch> batch = checked(reader.Next(), source_.name());
    // Arrow's kernels and its C interface trust offsets, so damaged ones must be caught here.
    if (batch) check(batch->ValidateFull(), source_.name());
    return batch;
  }

  std::optional<Table> next_table(arrow::RecordBatchReader& reader) const {
    const std::shared_ptr<arrow::RecordBatch> batch = next_batch(reader);
    if (!batch) return std::nullopt;
    ArrowArrayStream stream{};
    check(arrow::ExportRecordBatchReader(checked(arrow::RecordBatchReader::Make({batch}), source_.name()), &stream),
          source_.name());
    return import_table(&stream);
  }

  const Source& source_;
  const ReadOptions& options_;
  std::shared_ptr<arrow::Schema> schema_;
  StoredReader stored_;
  std::unordered_set<std::string> instants_;
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;  ///< Null for Feather.
  std::vector<Reader> readers_;                      ///< Each decodes a range of the columns, on its own thread.
  std::vector<Reader> carried_readers_;
  std::set<std::string> numbered_;  ///< Columns that have value labels, but are read as numbers.
  std::vector<Index> positions_;
  std::vector<Index> order_;  ///< The wanted columns, in the file's order.
  Index rows_ = 0;            ///< 0 if the file does not say.
  Index rows_read_ = 0;
};

}  // namespace

std::unique_ptr<TableFile> open_columnar(const Source& source, const ReadOptions& options) {
  return std::make_unique<ColumnarFile>(source, options);
}

}  // namespace riata::io
