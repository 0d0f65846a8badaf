#pragma once

// Arrow's types as riata's: numbers, booleans, dates or text.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "riata/table.hpp"
#include "table/arrow_abi.hpp"

namespace riata {

/// Bit number `position` of a bitmap.
inline bool bit(const void* buffer, Index position) {
  return ((static_cast<const std::uint8_t*>(buffer)[position / 8] >> (position % 8)) & 1) != 0;
}

/// How to read a type of fixed width. Positions include the array's offset.
struct NumberType {
  Column::Kind kind = Column::Kind::number;
  std::function<void(const ArrowArray& array, Index start, std::span<double> out)> read;
  /// A cell's whole part modulo 2^64. Null for a type whose integers all fit a double.
  std::function<std::uint64_t(const ArrowArray& array, Index position)> low_bits;
  Zone zone = Zone::unknown;
  int precision = Column().precision;
};

/// For a dictionary, that of its indices.
std::optional<NumberType> number_type(const ArrowSchema& field);

using TextType = std::string_view (*)(const ArrowArray& array, Index position);

/// Null unless the field holds strings.
TextType text_type(const ArrowSchema& field);

}  // namespace riata
