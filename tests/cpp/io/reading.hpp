#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "riata/io.hpp"

namespace riata::test {

inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// The readers' messages are checked as the command words them.
inline const bool as_the_command = (spell_options_for(Door::command), true);

/// Files with these contents, for as long as it lives.
class TextFiles {
 public:
  explicit TextFiles(const std::vector<std::string>& contents) {
    static int count = 0;
    for (const std::string& text : contents) {
      const std::string name = "riata-" + std::to_string(::getpid()) + "-" + std::to_string(++count);
      std::ofstream(paths.emplace_back(std::filesystem::temp_directory_path() / name), std::ios::binary) << text;
    }
  }
  TextFiles(const TextFiles&) = delete;
  TextFiles& operator=(const TextFiles&) = delete;
  ~TextFiles() {
    for (const std::filesystem::path& path : paths) std::filesystem::remove(path);
  }

  std::vector<std::filesystem::path> paths;
};

inline Table read_all(const std::vector<std::string>& contents, const ReadOptions& options = {}) {
  const TextFiles files(contents);
  return TableReader(DataFiles(files.paths, options)).read_all();
}

inline Table read(const std::string& text, const ReadOptions& options = {}) { return read_all({text}, options); }

/// The message of the Error that the call throws, or else a text that no test expects.
template <class Call>
std::string error_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

inline std::string error_in(const std::string& text, const ReadOptions& options = {}) {
  return error_of([&] { read(text, options); });
}

inline std::vector<std::string> names_of(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

/// A text column's cells, with the missing ones empty.
inline std::vector<std::string> texts_of(const Column& column) {
  std::vector<std::string> texts;
  texts.reserve(column.codes.size());
  for (const std::int32_t code : column.codes) texts.push_back(code == Column::missing_code ? "" : column.levels[code]);
  return texts;
}

inline auto are(const std::vector<double>& numbers) {
  return testing::Pointwise(testing::NanSensitiveDoubleEq(), numbers);
}

template <class... Parts>
auto mentions(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  all.reserve(text.size() * times);
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace riata::test
