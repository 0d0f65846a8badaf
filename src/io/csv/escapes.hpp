#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace riata::io {

/// Spark writes a quote inside a quoted cell as \" and not as "". If these whole lines, which start a row, make better
/// sense that way, the result is the same lines with such quotes doubled. Their length is the same.
std::optional<std::string> with_doubled_quotes(std::string_view lines, char separator);

}  // namespace riata::io
