#include <algorithm>
#include <deque>
#include <limits>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "base/run.hpp"
#include "table/arrow_column.hpp"

namespace riata {
namespace {

constexpr Index cells_per_batch = 1 << 20;  // 8 MB: the cost of a batch vanishes, and memory stays small.
constexpr Index least_batch_rows = 256;

/// Owns one of the interface's structs, which may be moved by copying its bytes.
template <class T>
struct Owned : T {
  Owned() : T{} {}
  explicit Owned(T& source) : T(source) { source.release = nullptr; }
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
};

class StreamReader {
 public:
  explicit StreamReader(ArrowArrayStream& stream) : stream_(stream) {
    check(stream_.get_schema(&stream_, &schema_));
    if (std::string_view(schema_.format) != "+s") fail("the Arrow stream holds a single column, not a table");
  }

  [[nodiscard]] Index columns() const { return schema_.n_children; }

  /// Up to this many rows, and none at the end of the stream.
  Table read(Index most_rows) {
    std::vector<ArrowSlice> slices;
    Index rows = 0;
    for (std::size_t next = 0; rows < most_rows && (next < batches_.size() || fetch()); ++next) {
      const Index begin = next == 0 ? consumed_ : 0;
      const Index size = std::min(batches_[next].length - begin, most_rows - rows);
      slices.push_back({.array = &batches_[next], .begin = begin, .size = size});
      rows += size;
    }
    Table table = convert(slices, rows);
    for (const ArrowSlice& slice : slices) {
      consumed_ = slice.begin + slice.size == slice.array->length ? 0 : slice.begin + slice.size;
      if (consumed_ == 0) batches_.pop_front();
    }
    return table;
  }

 private:
  void check(int code) {
    if (code == 0) return;
    const char* message = stream_.get_last_error(&stream_);
    throw Error(message != nullptr ? message
                                   : "cannot read the Arrow stream: " + std::generic_category().message(code));
  }

  bool fetch() {
    if (ended_) return false;
    checkpoint();
    Owned<ArrowArray> batch;
    check(stream_.get_next(&stream_, &batch));
    ended_ = batch.release == nullptr;
    if (!ended_) batches_.emplace_back(static_cast<ArrowArray&>(batch));
    return !ended_;
  }

  [[nodiscard]] Table convert(std::span<const ArrowSlice> slices, Index rows) const {
    Table table{.columns = std::vector<Column>(columns())};
    const Index parts = task_count(static_cast<double>(rows * columns())) == 1 ? 1 : columns();
    parallel_ranges(columns(), parts, [&](Index, Index begin, Index end) {
      for (Index column = begin; column < end; ++column) {
        std::vector<ArrowSlice> own;
        for (const auto& [batch, first, size] : slices) {
          if (size > 0) own.push_back({.array = batch->children[column], .begin = batch->offset + first, .size = size});
        }
        table.columns[column] = import_column(*schema_.children[column], own);
      }
      checkpoint();
    });
    return table;
  }

  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
  std::deque<Owned<ArrowArray>> batches_;
  Index consumed_ = 0;  ///< Rows of the first batch that were read before.
  bool ended_ = false;
};

ArrowArrayStream& unreleased(ArrowArrayStream* stream) {
  if (stream == nullptr || stream->release == nullptr) fail("the Arrow stream has already been read");
  return *stream;
}

}  // namespace

Table import_table(ArrowArrayStream* stream) {
  return StreamReader(unreleased(stream)).read(std::numeric_limits<Index>::max());
}

Batches import_batches(ArrowArrayStream* stream) {
  const auto reader = std::make_shared<StreamReader>(unreleased(stream));
  return [reader]() -> std::optional<Table> {
    Table batch = reader->read(std::max(cells_per_batch / std::max<Index>(reader->columns(), 1), least_batch_rows));
    if (batch.rows() == 0) return std::nullopt;
    return batch;
  };
}

}  // namespace riata
