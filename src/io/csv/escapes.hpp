#pragma once

#include <string>

namespace riata::io {

/// Spark writes a quote inside a quoted cell as \" and not as "". If the text, which starts a row, makes better sense
/// that way, this doubles such quotes in its whole lines. Their length stays the same.
void double_escaped_quotes(std::string& text, char separator);

}  // namespace riata::io
