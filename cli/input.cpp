#include "input.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "base/error.hpp"
#include "base/names.hpp"
#include "input_files.hpp"
#include "input_memory.hpp"
#include "riata/option_table.hpp"
#include "table/roles.hpp"

namespace riata::cli {
namespace {

using FileId = std::pair<dev_t, ino_t>;

/// The same through links and other spellings. Nothing for a pipe or an absent file.
std::optional<FileId> identify(const std::string& file) {
  struct stat status{};
  if (::stat(file == "-" ? "/dev/stdin" : file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

}  // namespace

std::optional<std::string> shared_file(const std::vector<std::string>& files, const std::vector<std::string>& others) {
  std::set<FileId> known;
  for (const std::string file : list_files({others.begin(), others.end()})) {
    if (const std::optional<FileId> id = identify(file)) known.insert(*id);
  }
  for (std::string file : list_files({files.begin(), files.end()})) {
    if (const std::optional<FileId> id = identify(file); id && known.contains(*id)) return file;
  }
  return std::nullopt;
}

void refuse_repeats(const std::vector<std::string>& files) {
  std::map<FileId, std::string> seen;
  for (const std::string file : list_files({files.begin(), files.end()})) {
    const std::optional<FileId> id = identify(file);
    if (!id || seen.emplace(*id, file).second) continue;
    throw UsageError(fmt::format("{} is the same file as {}, so each row would count twice; name it once",
                                 in_quotes(file), in_quotes(seen.at(*id))));
  }
}

DataFiles open_files(const Input& input, const RunOptions& run) {
  refuse_repeats(input.files);
  ReadOptions options = input.read;
  options.run = run;
  options.target = input.roles.target;
  return DataFiles({input.files.begin(), input.files.end()}, options);
}

Roles TableInput::select(Roles roles) {
  const std::vector<std::string>& names = reader.names();
  if (roles.target.empty()) throw UsageError("--target is needed; the columns are " + name_list(names));
  const std::vector<ColumnUse> uses = column_uses(names, roles);
  std::vector<ColumnRequest> columns;
  for (const auto& [name, use] : std::views::zip(names, uses)) {
    if (use.read)
      columns.push_back({.name = name, .kind = use.categorical ? std::optional(Column::Kind::text) : std::nullopt});
  }
  roles = without_unread(std::move(roles), names, uses);
  reader.select(std::move(columns));
  return roles;
}

void refuse_roles(const Roles& roles) {
  for (const OptionOf<Roles>& option : options_of<Roles>()) {
    if (option.name != "target" && option.get(roles) != option.default_value)
      throw UsageError("an svmlight file has no named columns for " + option.flag);
  }
  if (!roles.target.empty())
    show_notices(
        {{"unused_target", "--target is not used: the target of an svmlight file is the label that starts each line"}});
}

Arrays arrays_of(const SparseRows& rows, int first_index) {
  if (std::ranges::any_of(rows.labels, [](double label) { return std::isnan(label); }))
    fail("each line of an svmlight file needs a label for a fit, but some start with index:value");
  return {.x = rows.matrix(), .y = rows.labels, .first_index = first_index};
}

Data read_data(TableInput& table, const Roles& roles, const Transforms& transforms) {
  return {.dataset = Dataset(table.reader.read_all(), roles, transforms), .conventions = table.reader.conventions()};
}

Data read_data(SparseReader& reader, const Transforms& transforms) {
  const auto rows = std::make_shared<const SparseRows>(reader.read_all());
  return {.storage = rows, .dataset = Dataset(arrays_of(*rows, reader.first_index()), transforms)};
}

Data read_data(const Input& input, const Transforms& transforms, const RunOptions& run) {
  constexpr std::string_view way_out =
      "this needs them all at once, so use fewer rows or columns; a plain 'riata fit' streams them";
  const DataFiles files = open_files(input, run);
  if (files.sparse()) {
    refuse_roles(input.roles);
    SparseReader reader(files, input.first_index);
    footprint(files, reader).refuse_if_hopeless(way_out);
    return read_data(reader, transforms);
  }
  TableInput table(files);
  const Roles roles = table.select(input.roles);
  footprint(files, table.reader).refuse_if_hopeless(way_out);
  return read_data(table, roles, transforms);
}

}  // namespace riata::cli
