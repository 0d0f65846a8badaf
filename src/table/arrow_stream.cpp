// Tables from Arrow's C stream interface.

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <memory>
#include <optional>
#include <system_error>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "linalg/types.hpp"
#include "table/arrow_types.hpp"
#include "table/cells.hpp"
#include "table/levels.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr Index cells_per_batch = 1 << 20;  // 8 MB: the cost of a batch vanishes, and memory stays small.
constexpr Index least_batch_rows = 256;
constexpr std::int64_t dictionary_is_ordered = 1;  // Among a field's flags.

/// Some consecutive cells of an array. Their positions include the array's own offset.
struct Slice {
  const ArrowArray* array = nullptr;
  Index begin = 0;
  Index end = 0;
};

/// The slices, one after another. A type that holds neither numbers nor text gives an `unreadable` column.
Column import_column(const ArrowSchema& field, std::span<const Slice> slices);

/// The validity bitmap, or null where every cell is present.
const void* validity(const ArrowArray& array) {
  return array.null_count == 0 || array.n_buffers == 0 ? nullptr : array.buffers[0];
}

/// Appends a block at a time, so that each is zeroed and then written while it is in cache.
void append_numbers(const NumberType& type, const Slice& slice, Column& column) {
  std::vector<double>& numbers = column.numbers;
  constexpr Index block = 2048;
  const void* present = validity(*slice.array);
  for (Index start = slice.begin; start < slice.end; start += block) {
    const Index size = std::min(block, slice.end - start);
    numbers.resize(numbers.size() + size);
    const std::span<double> out = std::span(numbers).last(size);
    type.read(*slice.array, start, out);
    for (Index i = 0; present != nullptr && i < size; ++i) out[i] = bit(present, start + i) ? out[i] : undefined;
    if (!type.low_bits || !has_long_numbers(out)) continue;
    column.remainders.resize(numbers.size());
    const std::span<std::int64_t> remainders = std::span(column.remainders).last(size);
    for (Index i = 0; i < size; ++i)
      remainders[i] = is_long(out[i]) ? remainder_of(type.low_bits(*slice.array, start + i), out[i]) : 0;
  }
}

void append_text(TextType text, const Slice& slice, LevelIndex& levels, std::vector<std::int32_t>& codes) {
  const void* present = validity(*slice.array);
  for (Index i = slice.begin; i < slice.end; ++i)
    codes.push_back(present == nullptr || bit(present, i) ? levels.add(text(*slice.array, i)) : Column::missing_code);
}

/// A dictionary marks its column as categorical, whatever the type of its values.
Column dictionary_levels(const ArrowSchema& values, const ArrowArray& dictionary) {
  const Slice whole{.array = &dictionary, .begin = dictionary.offset, .end = dictionary.offset + dictionary.length};
  const Column column = import_column(values, {&whole, 1});
  return column.kind == Kind::text ? column : to_text(column);
}

void append_dictionary(const ArrowSchema& field, const NumberType& index_type, std::span<const Slice> slices,
                       LevelIndex& levels, std::vector<std::int32_t>& codes) {
  const ArrowArray* last = nullptr;
  std::vector<std::int32_t> entry_codes;
  Column entries;
  for (const Slice& slice : slices) {
    // Chunks often share their dictionary's memory, and it may be far longer than each of them.
    const ArrowArray& dictionary = *slice.array->dictionary;
    const auto buffers = [](const ArrowArray& array) {
      return std::span(array.buffers, std::min<Index>(array.n_buffers, 3));
    };
    if (last == nullptr || last->offset != dictionary.offset || last->length != dictionary.length ||
        !std::ranges::equal(buffers(*last), buffers(dictionary))) {
      const Column text = dictionary_levels(*field.dictionary, dictionary);
      entry_codes = text.codes;
      for (std::int32_t& code : entry_codes) code = code == Column::missing_code ? code : levels.add(text.levels[code]);
      last = &dictionary;
    }
    entries.numbers.clear();
    append_numbers(index_type, slice, entries);
    for (const double entry : entries.numbers) {
      if (entry < 0 || entry >= static_cast<double>(entry_codes.size())) {
        fail("column {} refers to entry {} of a dictionary of {}", in_quotes(field.name), entry, entry_codes.size());
      }
      codes.push_back(std::isnan(entry) ? Column::missing_code : entry_codes[static_cast<std::size_t>(entry)]);
    }
  }
}

std::string_view type_name(std::string_view format) {
  if (format.starts_with('+')) return "nested values (lists, structs or the like)";
  if (format == "l") return "periods of an unknown frequency";
  return format.starts_with('t') ? "intervals" : "bytes";
}

Column import_column(const ArrowSchema& field, std::span<const Slice> slices) {
  Column column{.name = std::string(trimmed(field.name == nullptr ? "" : field.name)), .unread = true};
  std::size_t rows = 0;
  for (const Slice& slice : slices) rows += slice.end - slice.begin;
  const ArrowSchema& values = field.dictionary == nullptr ? field : *field.dictionary;
  const std::optional<NumberType> numbers = number_type(field);
  const TextType text = text_type(values);
  if (text == nullptr && !number_type(values)) {
    column.unreadable = fmt::format("column {} holds {}, which are neither numbers nor text; convert it or drop it",
                                    in_quotes(column.name), type_name(values.format));
    column.numbers.assign(rows, undefined);
  } else if (numbers && field.dictionary == nullptr) {
    column.kind = numbers->kind;
    column.zone = numbers->zone;
    column.precision = numbers->precision;
    reserve_large(column.numbers, rows);
    for (const Slice& slice : slices) append_numbers(*numbers, slice, column);
    if (!column.remainders.empty()) column.remainders.resize(rows);
  } else {
    column.kind = Kind::text;
    reserve_large(column.codes, rows);
    LevelIndex levels;
    if (numbers) {
      column.categorical = true;
      column.ordered = (field.flags & dictionary_is_ordered) != 0;
      append_dictionary(field, *numbers, slices, levels, column.codes);
    } else {
      for (const Slice& slice : slices) append_text(text, slice, levels, column.codes);
    }
    column.levels = std::move(levels).levels();
  }
  return column;
}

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
    std::vector<Slice> slices;
    Index rows = 0;
    while (rows < most_rows && ((!batches_.empty() && consumed_ < batches_.back().length) || fetch())) {
      const ArrowArray& batch = batches_.back();
      const Index size = std::min(batch.length - consumed_, most_rows - rows);
      if (size > 0) slices.push_back({&batch, batch.offset + consumed_, batch.offset + consumed_ + size});
      consumed_ += size;
      rows += size;
    }
    Table table = convert(slices, rows);
    while (!batches_.empty() && (batches_.size() > 1 || consumed_ == batches_.back().length)) batches_.pop_front();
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
    if (ended_) return false;
    batches_.emplace_back(static_cast<ArrowArray&>(batch));
    consumed_ = 0;
    return true;
  }

  [[nodiscard]] Table convert(std::span<const Slice> slices, Index rows) const {
    Table table{.columns = std::vector<Column>(columns())};
    const Index parts = task_count(static_cast<double>(rows * columns())) == 1 ? 1 : columns();
    parallel_ranges(columns(), parts, [&](Index, Index begin, Index end) {
      for (Index column = begin; column < end; ++column) {
        std::vector<Slice> own;
        for (const auto& [batch, first, last] : slices) {
          const ArrowArray* cells = batch->children[column];
          own.push_back({.array = cells, .begin = cells->offset + first, .end = cells->offset + last});
        }
        table.columns[column] = import_column(*schema_.children[column], own);
      }
      checkpoint();
    });
    return table;
  }

  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
  std::deque<Owned<ArrowArray>> batches_;  ///< Those that the rows at hand lie in.
  Index consumed_ = 0;                     ///< Rows of the last one that have been taken.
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
