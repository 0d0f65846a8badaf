#include "table/arrow_column.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <optional>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "base/names.hpp"
#include "linalg/types.hpp"
#include "table/cells.hpp"
#include "table/levels.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

/// Arrow recommends aligned buffers but does not promise them.
template <class T>
T load(const void* buffer, Index position) {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + position * sizeof(T), sizeof(T));
  return value;
}

bool bit(const void* buffer, Index position) {
  return ((load<std::uint8_t>(buffer, position / 8) >> (position % 8)) & 1) != 0;
}

Index start_of(const ArrowSlice& slice) { return slice.array->offset + slice.begin; }

/// The validity bitmap, or null where every cell is present.
const void* validity(const ArrowArray& array) {
  return array.null_count == 0 || array.n_buffers == 0 ? nullptr : array.buffers[0];
}

/// How to read one of Arrow's fixed-width types.
struct NumberType {
  Kind kind = Kind::number;
  std::function<void(const ArrowArray& array, Index start, std::span<double> out)> read;
};

template <class T>
NumberType plain(Kind kind = Kind::number, double per_unit = 1) {
  return {kind, [per_unit](const ArrowArray& array, Index start, std::span<double> out) {
            const void* values = array.buffers[1];
            for (Index i = 0; i < std::ssize(out); ++i) out[i] = static_cast<double>(load<T>(values, start + i));
            if (per_unit == 1) return;
            for (double& value : out) value /= per_unit;
          }};
}

template <class Cell>
NumberType by_cell(Kind kind, Cell cell) {
  return {kind, [cell](const ArrowArray& array, Index start, std::span<double> out) {
            for (Index i = 0; i < std::ssize(out); ++i) out[i] = cell(array.buffers[1], start + i);
          }};
}

double half_float(const void* buffer, Index position) {
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(load<std::uint16_t>(buffer, position)));
}

/// "d:precision,scale[,bits]": a little-endian integer of that many bits, over 10^scale.
NumberType decimal(std::string_view format) {
  std::array<int, 3> fields{0, 0, 128};
  const char* next = format.data() + 1;
  for (int& field : fields) {
    if (next != format.data() + format.size())
      next = std::from_chars(next + 1, format.data() + format.size(), field).ptr;
  }
  const int scale = fields[1];
  const Index words = fields[2] / 32;
  const long double power = std::pow(10.0L, std::abs(scale));
  return by_cell(Kind::number, [=](const void* buffer, Index position) {
    long double digits = load<std::int32_t>(buffer, (position + 1) * words - 1);
    for (Index word = words - 2; word >= 0; --word)
      digits = digits * 0x1p32L + load<std::uint32_t>(buffer, position * words + word);
    if (scale < 0) return static_cast<double>(digits * power);
    // One division of exact doubles rounds as parsing the digits would.
    const bool exact = std::abs(digits) < 0x1p53L && power < 1e23L;
    return exact ? static_cast<double>(digits) / static_cast<double>(power) : static_cast<double>(digits / power);
  });
}

/// Dates, timestamps (in UTC), times of day and durations, all in days.
std::optional<NumberType> temporal(std::string_view format) {
  constexpr double seconds_per_day = 86'400;
  if (format == "tdD") return plain<std::int32_t>(Kind::date);
  const std::size_t unit = std::string_view("smun").find(format[2]);
  if (unit == std::string_view::npos) return std::nullopt;
  const double per_day = seconds_per_day * std::pow(1000.0, static_cast<double>(unit));
  if (format[1] == 'd' || format[1] == 's') return plain<std::int64_t>(Kind::date, per_day);
  if (format == "tts" || format == "ttm") return plain<std::int32_t>(Kind::number, per_day);
  if (format[1] == 't' || format[1] == 'D') return plain<std::int64_t>(Kind::number, per_day);
  return std::nullopt;
}

std::optional<NumberType> number_type(std::string_view format) {
  if (format.starts_with("d:")) return decimal(format);
  if (format.size() >= 3 && format.front() == 't') return temporal(format);
  switch (format.size() == 1 ? format.front() : '\0') {
    case 'n':
      return NumberType{Kind::number,
                        [](const ArrowArray&, Index, std::span<double> out) { std::ranges::fill(out, undefined); }};
    case 'b':
      return by_cell(Kind::boolean,
                     [](const void* buffer, Index position) { return bit(buffer, position) ? 1.0 : 0.0; });
    case 'c':
      return plain<std::int8_t>();
    case 'C':
      return plain<std::uint8_t>();
    case 's':
      return plain<std::int16_t>();
    case 'S':
      return plain<std::uint16_t>();
    case 'i':
      return plain<std::int32_t>();
    case 'I':
      return plain<std::uint32_t>();
    case 'l':
      return plain<std::int64_t>();
    case 'L':
      return plain<std::uint64_t>();
    case 'e':
      return by_cell(Kind::number, half_float);
    case 'f':
      return plain<float>();
    case 'g':
      return plain<double>();
    default:
      return std::nullopt;
  }
}

/// Appends a block at a time, so that each is zeroed and then written while it is in cache.
void append_numbers(const NumberType& type, const ArrowSlice& slice, std::vector<double>& numbers) {
  constexpr Index block = 2048;
  const void* present = validity(*slice.array);
  for (Index start = start_of(slice), end = start + slice.size; start < end; start += block) {
    const Index size = std::min(block, end - start);
    numbers.resize(numbers.size() + size);
    const std::span<double> out = std::span(numbers).last(size);
    type.read(*slice.array, start, out);
    for (Index i = 0; present != nullptr && i < size; ++i) out[i] = bit(present, start + i) ? out[i] : undefined;
  }
}

template <class Offset>
std::string_view offset_text(const ArrowArray& array, Index position) {
  const auto begin = load<Offset>(array.buffers[1], position);
  const auto end = load<Offset>(array.buffers[1], position + 1);
  return {static_cast<const char*>(array.buffers[2]) + begin, static_cast<std::size_t>(end - begin)};
}

/// A view is four 32-bit words: the length, then either the text itself or its prefix, buffer and offset.
std::string_view view_text(const ArrowArray& array, Index position) {
  constexpr std::size_t longest_inline = 12;
  const char* view = static_cast<const char*>(array.buffers[1]) + 16 * position;
  const std::size_t length = load<std::uint32_t>(view, 0);
  if (length <= longest_inline) return {view + 4, length};
  return {static_cast<const char*>(array.buffers[2 + load<std::int32_t>(view, 2)]) + load<std::int32_t>(view, 3),
          length};
}

using TextType = std::string_view (*)(const ArrowArray&, Index);

TextType text_type(std::string_view format) {
  if (format == "u") return offset_text<std::int32_t>;
  if (format == "U") return offset_text<std::int64_t>;
  return format == "vu" ? view_text : nullptr;
}

void append_text(TextType text, const ArrowSlice& slice, LevelIndex& levels, std::vector<std::int32_t>& codes) {
  const void* present = validity(*slice.array);
  for (Index i = start_of(slice), end = i + slice.size; i < end; ++i) {
    codes.push_back(present == nullptr || bit(present, i) ? levels.add(text(*slice.array, i)) : Column::missing_code);
  }
}

Column import_cells(const ArrowSchema& field, std::span<const ArrowSlice> slices);

/// A dictionary marks its column as categorical, whatever the type of its values.
Column dictionary_levels(const ArrowSchema& values, const ArrowArray& dictionary) {
  const ArrowSlice whole{.array = &dictionary, .size = dictionary.length};
  const Column column = import_cells(values, {&whole, 1});
  return column.kind == Kind::text ? column : to_text(column.numbers, column.kind);
}

void append_dictionary(const ArrowSchema& field, const NumberType& index_type, std::span<const ArrowSlice> slices,
                       LevelIndex& levels, std::vector<std::int32_t>& codes) {
  const ArrowArray* last = nullptr;
  std::vector<std::int32_t> entry_codes;
  std::vector<double> entries;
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
    entries.clear();
    append_numbers(index_type, slice, entries);
    for (const double entry : entries) {
      if (entry < 0 || entry >= static_cast<double>(entry_codes.size())) {
        fail("column {} refers to entry {} of a dictionary of {}", in_quotes(field.name), entry, entry_codes.size());
      }
      codes.push_back(std::isnan(entry) ? Column::missing_code : entry_codes[static_cast<std::size_t>(entry)]);
    }
  }
}

/// A data frame holds numbers as strings where its reader met a word for a missing value that it did not know.
void recover_numbers(Column& column) {
  std::vector<double> values;
  bool has_gap = false;
  bool has_number = false;
  for (const std::string& level : column.levels) {
    const bool gap = level.find_first_not_of(' ') == std::string::npos || spells_missing(level);
    const bool padded_code = level.size() > 1 && level[0] == '0' && level[1] >= '0' && level[1] <= '9';
    const std::optional<double> value = gap ? undefined : parse_cell(level, Kind::number);
    if (!value || padded_code) return;
    (gap ? has_gap : has_number) = true;
    values.push_back(*value);
  }
  if (!has_gap || !has_number) return;
  Column numbers{.name = std::move(column.name)};
  numbers.numbers.reserve(column.codes.size());
  for (const std::int32_t code : column.codes)
    numbers.numbers.push_back(code == Column::missing_code ? undefined : values[code]);
  column = std::move(numbers);
}

std::string_view type_name(std::string_view format) {
  if (format.starts_with('+')) return "nested values (lists, structs or the like)";
  return format.starts_with('t') ? "intervals" : "bytes";
}

Column import_cells(const ArrowSchema& field, std::span<const ArrowSlice> slices) {
  Column column{.name = field.name == nullptr ? "" : field.name};
  std::size_t rows = 0;
  for (const ArrowSlice& slice : slices) rows += slice.size;
  const std::string_view value_format = (field.dictionary == nullptr ? field : *field.dictionary).format;
  const std::optional<NumberType> numbers = number_type(field.format);
  const TextType text = text_type(value_format);
  if (text == nullptr && !number_type(value_format)) {
    column.unreadable = fmt::format("column {} holds {}, which are neither numbers nor text; convert it or drop it",
                                    in_quotes(column.name), type_name(value_format));
    column.numbers.assign(rows, undefined);
  } else if (numbers && field.dictionary == nullptr) {
    column.kind = numbers->kind;
    reserve_large(column.numbers, rows);
    for (const ArrowSlice& slice : slices) append_numbers(*numbers, slice, column.numbers);
  } else {
    column.kind = Kind::text;
    reserve_large(column.codes, rows);
    LevelIndex levels;
    if (numbers) {
      append_dictionary(field, *numbers, slices, levels, column.codes);
    } else {
      for (const ArrowSlice& slice : slices) append_text(text, slice, levels, column.codes);
    }
    column.levels = std::move(levels).levels();
  }
  return column;
}

}  // namespace

Column import_column(const ArrowSchema& field, std::span<const ArrowSlice> slices) {
  Column column = import_cells(field, slices);
  if (column.kind == Kind::text && field.dictionary == nullptr) recover_numbers(column);
  return column;
}

}  // namespace riata
