#include "table/arrow_types.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "linalg/types.hpp"
#include "table/cell/date.hpp"
#include "table/periods.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

/// Arrow recommends aligned buffers but does not promise them.
template <class T>
T load(const void* buffer, Index position) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(buffer) + position * sizeof(T), sizeof(T));
  return value;
}

template <class Value>
NumberType by_cell(Kind kind, const Value& value) {
  return {.kind = kind, .read = [value](const ArrowArray& array, Index start, std::span<double> out) {
            const void* cells = array.buffers[1];
            for (Index i = 0; i < std::ssize(out); ++i) out[i] = static_cast<double>(value(cells, start + i));
          }};
}

template <class T>
NumberType plain() {
  NumberType type = by_cell(Kind::number, [](const void* cells, Index position) { return load<T>(cells, position); });
  if constexpr (!std::numeric_limits<T>::is_integer) {
    type.precision = std::numeric_limits<T>::digits;
  } else if constexpr (sizeof(T) == sizeof(std::uint64_t)) {
    type.low_bits = [](const ArrowArray& array, Index position) {
      return load<std::uint64_t>(array.buffers[1], position);
    };
  }
  return type;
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
  NumberType type = by_cell(Kind::number, [=](const void* cells, Index position) {
    long double digits = load<std::int32_t>(cells, (position + 1) * words - 1);
    for (Index word = words - 2; word >= 0; --word)
      digits = digits * 0x1p32L + load<std::uint32_t>(cells, position * words + word);
    if (scale < 0) return static_cast<double>(digits * power);
    // One division of exact doubles rounds as parsing the digits would.
    const bool exact = std::abs(digits) < 0x1p53L && power < 1e23L;
    return exact ? static_cast<double>(digits) / static_cast<double>(power) : static_cast<double>(digits / power);
  });
  if (scale < 0 || words == 1) return type;
  type.low_bits = [=](const ArrowArray& array, Index position) {
    const void* cells = array.buffers[1];
    __int128 digits = words == 2 ? load<std::int64_t>(cells, position) : load<__int128>(cells, position * words / 4);
    for (int place = 0; place < scale; ++place) digits /= 10;
    return static_cast<std::uint64_t>(digits);
  };
  return type;
}

template <class T, std::int64_t per_second>
NumberType ticks() {
  return by_cell(Kind::number,
                 [](const void* cells, Index at) { return ticks_in_days(load<T>(cells, at), per_second); });
}

Zone zone_named(std::string_view name) {
  static constexpr auto utc =
      std::to_array<std::string_view>({"UTC", "utc", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"});
  if (name.empty()) return Zone::none;
  return std::ranges::contains(utc, name) ? Zone::utc : Zone::offset;
}

/// Dates ("td"), timestamps ("ts", always counted in UTC), times of day ("tt") and durations ("tD"), all in days.
std::optional<NumberType> temporal(std::string_view format) {
  static constexpr std::string_view units = "Dsmun";
  static constexpr std::array types = {plain<std::int32_t>, ticks<std::int64_t, 1>, ticks<std::int64_t, 1000>,
                                       ticks<std::int64_t, 1'000'000>, ticks<std::int64_t, 1'000'000'000>};
  if (format == "tts") return ticks<std::int32_t, 1>();
  if (format == "ttm") return ticks<std::int32_t, 1000>();
  if (format.starts_with("ti") || !units.contains(format[2])) return std::nullopt;
  NumberType type = types.at(units.find(format[2]))();
  if (format.starts_with("tt") || format.starts_with("tD")) return type;
  type.kind = Kind::date;
  type.zone = zone_named(format.substr(std::min(format.size(), std::string_view("tss:").size())));
  return type;
}

/// A field's metadata is a count, and then each key and each value after its length.
std::string_view metadata(const ArrowSchema& field, std::string_view key) {
  if (field.metadata == nullptr) return {};
  const char* next = field.metadata + sizeof(std::int32_t);
  const auto take = [&] {
    const std::string_view text(next + sizeof(std::int32_t), load<std::int32_t>(next, 0));
    next = text.data() + text.size();
    return text;
  };
  for (auto left = load<std::int32_t>(field.metadata, 0); left > 0; --left) {
    const bool found = take() == key;
    if (const std::string_view value = take(); found) return value;
  }
  return {};
}

/// Its frequency is given as {"freq": "M"}.
std::optional<NumberType> period(const ArrowSchema& field) {
  std::string_view frequency = metadata(field, "ARROW:extension:metadata");
  frequency = frequency.substr(0, frequency.rfind('"'));
  const PeriodStart start = period_start(frequency.substr(frequency.rfind('"') + 1));
  if (!start) return std::nullopt;
  NumberType type = by_cell(
      Kind::date, [start](const void* cells, Index position) { return start(load<std::int64_t>(cells, position)); });
  type.zone = Zone::none;
  return type;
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

}  // namespace

std::optional<NumberType> number_type(const ArrowSchema& field) {
  const std::string_view format = field.format;
  if (format == "l" && metadata(field, "ARROW:extension:name") == "pandas.period") return period(field);
  if (format.starts_with("d:")) return decimal(format);
  if (format == "_pli128") return decimal("d:39,0");  // polars reads integers past 64 bits as these.
  if (format.size() >= 3 && format.front() == 't') return temporal(format);
  if (format == "b") return by_cell(Kind::boolean, [](const void* cells, Index at) { return bit(cells, at); });
  if (format == "n") return NumberType{.read = [](auto&, Index, auto out) { std::ranges::fill(out, undefined); }};
  static constexpr std::string_view letters = "cCsSiIlLefg";
  static constexpr std::array types = {plain<std::int8_t>,   plain<std::uint8_t>,  plain<std::int16_t>,
                                       plain<std::uint16_t>, plain<std::int32_t>,  plain<std::uint32_t>,
                                       plain<std::int64_t>,  plain<std::uint64_t>, plain<Eigen::half>,
                                       plain<float>,         plain<double>};
  if (format.size() != 1 || !letters.contains(format)) return std::nullopt;
  return types.at(letters.find(format))();
}

TextType text_type(const ArrowSchema& field) {
  const std::string_view format = field.format;
  if (format == "u") return offset_text<std::int32_t>;
  if (format == "U") return offset_text<std::int64_t>;
  return format == "vu" ? view_text : nullptr;
}

}  // namespace riata
