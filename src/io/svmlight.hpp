#pragma once

#include <string_view>

namespace riata::io {

/// Whether the start of a text has a line of the form "label index:value ..." before any other.
bool looks_like_svmlight(std::string_view text);

}  // namespace riata::io
