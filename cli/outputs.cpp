#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/names.hpp"
#include "command.hpp"
#include "riata/io.hpp"

namespace riata::cli {

namespace {

namespace fs = std::filesystem;

struct NamedFile {
  std::string description;
  fs::path path;
};

std::vector<NamedFile> files_of(const Flags& flags, Flag::File role, const fs::path& dash) {
  std::vector<NamedFile> files;
  for (const Flag& flag : flags.rows()) {
    if (flag.file != role) continue;
    for (const std::string& value : flag.values) {
      files.push_back({flag.name + ' ' + in_quotes(value), value == "-" ? dash : fs::path(value)});
    }
  }
  return files;
}

/// Also through links and other spellings. A terminal or /dev/null may serve twice, as it has no contents to lose.
bool same_file(const fs::path& one, const fs::path& other) {
  std::error_code error;
  if (fs::exists(one, error)) return fs::is_regular_file(one, error) && fs::equivalent(one, other, error);
  const auto resolve = [&](const fs::path& path) { return fs::weakly_canonical(fs::absolute(path, error), error); };
  return resolve(one) == resolve(other) && !error;
}

void refuse_overlap(const NamedFile& output, const std::vector<NamedFile>& others) {
  for (const NamedFile& other : others) {
    if (std::error_code error; fs::is_directory(other.path, error)) {
      for (const fs::path& file : list_files({other.path}))
        refuse_overlap(output, {{in_quotes(file.string()) + " of " + other.description, file}});
    }
    if (!same_file(output.path, other.path)) continue;
    throw UsageError(
        fmt::format("{} is the same file as {}; write to another one", output.description, other.description));
  }
}

/// An argument is opened first, so its reader's message comes soon enough. A flag's file may be opened last.
void check_present(const Flag& flag) {
  if (flag.file != Flag::File::input || flag.is_argument()) return;
  for (const std::string& path : flag.values) {
    if (path == "-" || access(path.c_str(), R_OK) == 0) continue;
    fail("{}: cannot read {}: {}", flag.name, in_quotes(path), std::strerror(errno));
  }
}

}  // namespace

void check_files(const Flags& flags) {
  for (const Flag& flag : flags.rows()) check_present(flag);
  std::vector<NamedFile> taken = files_of(flags, Flag::File::input, "/dev/stdin");
  const NamedFile standard_output = {"standard output", "/dev/stdout"};
  refuse_overlap(standard_output, taken);
  for (const NamedFile& output : files_of(flags, Flag::File::output, standard_output.path)) {
    refuse_overlap(output, taken);
    if (output.path != standard_output.path) refuse_overlap(output, {standard_output});
    check_replaceable(output.path);
    taken.push_back(output);
  }
}

}  // namespace riata::cli
