#include "report.hpp"

#include <filesystem>

#include "base/names.hpp"

namespace riata::cli {

void add_report_flag(Flags& flags, std::string& file) {
  flags.output("--report", file, "Write the findings, tables and figures as one HTML page that works offline.");
}

void save_report(Report report, const Input& input, const std::string& file) {
  // Without their folders, which are nothing to those who are sent the page.
  std::vector<std::string> names;
  for (const std::string& path : input.files) {
    if (path != "-") names.push_back(std::filesystem::path(path).filename().string());
  }
  if (!names.empty()) report.subtitle += " from " + name_list(names);
  report.save(file);
}

}  // namespace riata::cli
