#pragma once

#include <string>
#include <string_view>

namespace riata {

/// A `Pass`, `Answers` or an `Accumulation` as bytes, which the same version of riata reads back on any machine.
template <class T>
std::string to_bytes(const T& value);

/// Throws for bytes that are cut short, or that hold something else.
template <class T>
T from_bytes(std::string_view bytes);

}  // namespace riata
