#pragma once

#include <string_view>

namespace riata {

/// Whether a person would read the text as a number or a date: 1.5, <0.1, 12 kg, USD 1.37, 1 May 2015 09:00 EST.
/// Codes and names with digits in them, such as A12, store 7 or 12 High Street, are neither.
bool looks_like_value(std::string_view text);

}  // namespace riata
