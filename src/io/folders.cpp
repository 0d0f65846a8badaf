#include "io/folders.hpp"

#include <arrow/util/uri.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

#include "base/error.hpp"
#include "base/names.hpp"
#include "riata/io.hpp"
#include "table/cell/stored.hpp"
#include "table/levels.hpp"

namespace riata {
namespace {

namespace fs = std::filesystem;

/// What the writers of a folder leave beside the data.
bool is_marker(std::string_view name) {
  constexpr auto markers = std::to_array<std::string_view>(
      {"_SUCCESS", "_metadata", "_common_metadata", "_temporary", "_committed", "_started_", "_spark_metadata"});
  return name.ends_with(".crc") || name.ends_with("_$folder$") ||
         std::ranges::any_of(markers, [&](std::string_view marker) { return name.starts_with(marker); });
}

void add_folder(const fs::path& folder, std::vector<fs::path>& files) {
  for (const std::string_view log : {"_delta_log", ".hoodie"}) {
    if (folder.filename() != log && !fs::exists(folder / log)) continue;
    fail("{} is of a Delta Lake or Hudi table, whose files also hold deleted rows; export the table as Parquet",
         in_quotes(folder.string()));
  }
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    const std::string name = path.filename();
    if (is_marker(name) || name.starts_with('.') || (name.starts_with('_') && !name.contains('='))) continue;
    if (fs::is_directory(path)) {
      add_folder(path, files);
    } else if (fs::file_size(path) > 0) {
      files.push_back(path);
    }
  }
}

std::vector<std::pair<std::string, std::string>> partition_of(const fs::path& file) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string folder : file.lexically_normal().parent_path()) {
    const std::size_t sign = folder.find('=');
    if (sign == 0 || sign == std::string::npos) continue;
    pairs.emplace_back(arrow::util::UriUnescape(folder.substr(0, sign)),
                       arrow::util::UriUnescape(folder.substr(sign + 1)));
  }
  return pairs;
}

}  // namespace

std::vector<fs::path> list_files(const std::vector<fs::path>& paths) try {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (paths.size() > 1 && is_marker(path.filename().string())) continue;
    // The reader tells why a path cannot be looked at.
    if (std::error_code error; path != "-" && fs::is_directory(path, error)) {
      add_folder(path, files);
    } else {
      files.push_back(path);
    }
  }
  if (files.empty() && !paths.empty()) fail("{} holds no file of data", in_quotes(paths.front().string()));
  return files;
} catch (const fs::filesystem_error& error) {
  fail("cannot read {}: {}", in_quotes(error.path1().string()), error.code().message());
}

std::vector<Column> io::partition_columns(std::span<const fs::path> files) {
  std::vector<Column> columns;
  std::map<std::string, LevelIndex> levels;
  for (Index row = 0; row < std::ssize(files); ++row) {
    for (const auto& [key, value] : partition_of(files[row])) {
      if (!levels.contains(key)) columns.push_back({.name = key, .kind = Column::Kind::text});
      LevelIndex& index = levels[key];
      std::vector<std::int32_t>& codes = std::ranges::find(columns, key, &Column::name)->codes;
      codes.resize(row + 1, Column::missing_code);
      codes[row] = value == "__HIVE_DEFAULT_PARTITION__" ? Column::missing_code : index.add(value);
    }
  }
  for (Column& column : columns) {
    column.codes.resize(files.size(), Column::missing_code);
    column.levels = levels[column.name].levels();
  }
  return columns;
}

Column io::read_partition(Column key, std::optional<Column::Kind> kind, const CellOptions& options) {
  // Digits that a file stores as strings are codes, but a folder's name has no other way to hold a number.
  const auto is_number = [](const std::string& level) { return parse_cell(level, Column::Kind::number).has_value(); };
  if (!kind && std::ranges::all_of(key.levels, is_number)) kind = Column::Kind::number;
  key.unread = true;
  return read_column(std::move(key), kind, options);
}

Column io::repeated_cell(const Column& column, Index row, Index count) {
  Column cells{.kind = column.kind, .unreadable = column.unreadable};
  if (column.kind != Column::Kind::text) {
    cells.numbers.assign(count, column.numbers[row]);
    if (!column.remainders.empty()) cells.remainders.assign(count, column.remainders[row]);
  } else if (const std::int32_t code = column.codes[row]; code == Column::missing_code) {
    cells.codes.assign(count, code);
  } else {
    cells.codes.assign(count, 0);
    cells.levels = {column.levels[code]};
  }
  return cells;
}

}  // namespace riata
