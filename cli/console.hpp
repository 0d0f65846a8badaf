#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "riata/notice.hpp"
#include "riata/summary.hpp"

namespace riata::cli {

/// Writes results to standard output. Throws `Error` if they cannot be written, as on a full disk.
void print(std::string_view text);

/// Prints the summary as text that fits the terminal, or as JSON with all the notices that were shown.
void show(Summary summary, bool json);

/// Writes "riata: KIND: MESSAGE" to standard error, with control characters spelt out.
void tell(std::string_view kind, std::string_view message);

void show_notices(const Notices& notices);

/// For `RunOptions::progress`. It draws a bar if standard error is a terminal and the work is taking a while.
bool show_progress(std::string_view stage, double done);

/// The width to which text is wrapped.
int page_width();

/// Makes Ctrl-C erase the bar as it ends the process. Outputs are replaced by a rename, so nothing needs undoing.
void handle_signals();

}  // namespace riata::cli
