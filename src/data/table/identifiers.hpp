#pragma once

#include <string_view>

namespace riata {

/// Names such as id, customer_id or "Row No.", and the blank one that R and pandas put over row numbers.
bool is_identifier_name(std::string_view name);

}  // namespace riata
