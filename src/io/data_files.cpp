#include <algorithm>
#include <cctype>

#include "base/names.hpp"
#include "base/run.hpp"
#include "io/folders.hpp"
#include "io/source.hpp"

namespace riata {
namespace {

void validate(const ReadOptions& options) {
  if (const auto separator = options.separator) {
    const auto byte = static_cast<unsigned char>(*separator);
    if (byte == 0 || byte > 0x7F || std::isalnum(byte) != 0 || std::string_view("\"\r\n.+-").contains(*separator)) {
      fail("the separator is {}; it cannot be a quote, a line end, a letter or part of a number",
           in_quotes({&*separator, 1}));
    }
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    fail("the decimal mark is {}; it must be a point or a comma", in_quotes({&*options.decimal, 1}));
  }
  const auto not_negative = [](std::optional<int> count, std::string_view what) {
    if (count.value_or(0) < 0) fail("the number of {} is {}; it cannot be negative", what, *count);
  };
  not_negative(options.skip_lines, "lines to skip");
  not_negative(options.header_rows, "header rows");
  not_negative(options.skip_footer, "footer lines");
}

bool is_sparse(const io::Source& source) { return source.format() == FileFormat::svmlight; }

}  // namespace

Index io::expected_total(Index count, double share) {
  constexpr double spare = 1.05;  // Later rows may be shorter than those that the estimate rests on.
  return share > 0 && share < 1 ? static_cast<Index>(spare * static_cast<double>(count) / share) : count;
}

DataFiles::DataFiles(const std::vector<std::filesystem::path>& paths, const ReadOptions& options) {
  const Run run(options.run);
  validate(options);
  if (paths.empty()) fail("no file to read was named");
  if (std::ranges::count(paths, "-") > 1) fail("standard input is named twice; it can be read once");
  const auto contents = std::make_shared<Contents>();
  contents->options = options;
  const std::vector<std::filesystem::path> files = list_files(paths);
  contents->partitions = io::partition_columns(files);
  // Files that were named in one folder, such as runs/rate=0.1, are no partitioned table.
  const auto same_throughout = [](const Column& key) {
    return std::ranges::count(key.codes, key.codes[0]) == key.size();
  };
  if (std::ranges::contains(paths, files[0]) && std::ranges::all_of(contents->partitions, same_throughout))
    std::erase_if(contents->partitions, [&](const Column& key) { return !options.expected.contains(key.name); });
  for (const std::filesystem::path& path : files) {
    const io::Source& source = contents->sources.emplace_back(path, options);
    const io::Source& first = contents->sources.front();
    if (is_sparse(source) != is_sparse(first)) {
      fail("{} and {} cannot be read together: only one of them is in svmlight format", first.name(), source.name());
    }
    contents->starts.push_back(contents->starts.back() + source.bytes());
  }
  contents_ = contents;
}

bool DataFiles::sparse() const { return is_sparse(contents_->sources.front()); }

Index DataFiles::bytes() const { return contents_->starts.back(); }

double DataFiles::Contents::share(std::size_t file, Index position) const {
  if (starts.back() == 0) return 0;
  return std::min(static_cast<double>(starts[file] + position) / static_cast<double>(starts.back()), 1.0);
}

}  // namespace riata
