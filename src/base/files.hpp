#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace riata {

/// Replaces a file whole or not at all, also on a full disk or a kill. A symbolic link stays a link, and an existing
/// file keeps its permissions. What cannot be replaced (a pipe, a device, /dev/stdout) is written to.
void replace_file(const std::filesystem::path& file, std::string_view contents);

/// The same for contents that come in pieces. If `produce` throws, the file stays as it was.
using Write = std::function<void(std::string_view piece)>;
void replace_file(const std::filesystem::path& file, const std::function<void(const Write&)>& produce);

/// Throws what `replace_file` would for a path that cannot be written, so that long work is not done in vain.
void check_replaceable(const std::filesystem::path& file);

std::string read_file(const std::filesystem::path& file);

}  // namespace riata
