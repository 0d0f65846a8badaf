#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace riata {

/// Replaces a file whole or not at all, also on a full disk or a kill. A symbolic link stays a link, and an existing
/// file keeps its permissions. What cannot be replaced (a pipe, a device, /dev/stdout) is written to.
void replace_file(const std::filesystem::path& file, std::string_view contents);

/// Throws what `replace_file` would for a path that cannot be written, so that long work is not done in vain.
void check_replaceable(const std::filesystem::path& file);

std::string read_file(const std::filesystem::path& file);

}  // namespace riata
