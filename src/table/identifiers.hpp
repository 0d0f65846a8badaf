#pragma once

#include <cstdint>
#include <string_view>

namespace riata {

/// What a column's name says of it, from the least suspect to the most.
enum class Naming : std::uint8_t {
  ordinary,
  key,    ///< Such as id, customer_id or "Row No.".
  index,  ///< The blank that R and pandas put over row numbers, and what their readers make of it.
};

Naming naming_of(std::string_view name);

}  // namespace riata
