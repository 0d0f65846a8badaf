#include "table/arrow_column.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "base/names.hpp"
#include "linalg/types.hpp"
#include "table/arrow_types.hpp"
#include "table/cells.hpp"
#include "table/levels.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr std::int64_t dictionary_is_ordered = 1;  // Among a field's flags.

Index start_of(const ArrowSlice& slice) { return slice.array->offset + slice.begin; }

/// The validity bitmap, or null where every cell is present.
const void* validity(const ArrowArray& array) {
  return array.null_count == 0 || array.n_buffers == 0 ? nullptr : array.buffers[0];
}

/// Appends a block at a time, so that each is zeroed and then written while it is in cache.
void append_numbers(const NumberType& type, const ArrowSlice& slice, Column& column) {
  std::vector<double>& numbers = column.numbers;
  constexpr Index block = 2048;
  const void* present = validity(*slice.array);
  for (Index start = start_of(slice), end = start + slice.size; start < end; start += block) {
    const Index size = std::min(block, end - start);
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

void append_text(TextType text, const ArrowSlice& slice, LevelIndex& levels, std::vector<std::int32_t>& codes) {
  const void* present = validity(*slice.array);
  for (Index i = start_of(slice), end = i + slice.size; i < end; ++i) {
    codes.push_back(present == nullptr || bit(present, i) ? levels.add(text(*slice.array, i)) : Column::missing_code);
  }
}

/// A dictionary marks its column as categorical, whatever the type of its values.
Column dictionary_levels(const ArrowSchema& values, const ArrowArray& dictionary) {
  const ArrowSlice whole{.array = &dictionary, .size = dictionary.length};
  const Column column = import_column(values, {&whole, 1});
  return column.kind == Kind::text ? column : to_text(column);
}

void append_dictionary(const ArrowSchema& field, const NumberType& index_type, std::span<const ArrowSlice> slices,
                       LevelIndex& levels, std::vector<std::int32_t>& codes) {
  const ArrowArray* last = nullptr;
  std::vector<std::int32_t> entry_codes;
  Column entries;
  for (const ArrowSlice& slice : slices) {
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

}  // namespace

Column import_column(const ArrowSchema& field, std::span<const ArrowSlice> slices) {
  Column column{.name = std::string(trimmed(field.name == nullptr ? "" : field.name)), .unread = true};
  std::size_t rows = 0;
  for (const ArrowSlice& slice : slices) rows += slice.size;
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
    for (const ArrowSlice& slice : slices) append_numbers(*numbers, slice, column);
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
      for (const ArrowSlice& slice : slices) append_text(text, slice, levels, column.codes);
    }
    column.levels = std::move(levels).levels();
  }
  return column;
}

}  // namespace riata
