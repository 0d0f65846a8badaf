#pragma once

#include <string>

#include "input.hpp"
#include "riata/report.hpp"

namespace riata::cli {

/// --report.
void add_report_flag(Flags& flags, std::string& file);

/// Names the input files under the title, and writes the page.
void save_report(Report report, const Input& input, const std::string& file);

}  // namespace riata::cli
