#include "input_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "base/error.hpp"

namespace riata::cli {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr double megabyte = 1e6;
constexpr double small_file = 32 * megabyte;  // Read in less time than a second look would save.
constexpr double most_expansion = 40;         // From a compressed file of short cells to doubles.
constexpr double copies_in_a_fit = 2.5;       // The rows as read, the design made of them, and the folds' vectors.
constexpr double bytes_per_sparse_column = 64;

/// The number after this key in one of the kernel's tables, or else the file's first word if the key is empty.
std::optional<double> kernel_value(const fs::path& file, std::string_view key = {}) {
  std::ifstream stream(file);
  for (std::string word; word != key;) {
    if (!(stream >> word)) return std::nullopt;
  }
  double value = 0;
  return stream >> value ? std::optional(value) : std::nullopt;
}

double left_by_limit(int resource, std::string_view usage) {
  rlimit limit{};
  if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur) - 1024 * kernel_value("/proc/self/status", usage).value_or(0);
}

/// A limit may stand on the process's own group or on any above it. Cached files do not count, as they give way.
double left_by_control_groups() {
  double left = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && !line.contains(":memory:")) continue;
    const fs::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (fs::path group = fs::path(line.substr(line.find(':', line.find(':') + 1) + 1)).relative_path();;
         group = group.parent_path()) {
      const double limit =
          kernel_value(root / group / (unified ? "memory.max" : "memory.limit_in_bytes")).value_or(unlimited);
      left = std::min(left,
                      limit - kernel_value(root / group / "memory.stat", unified ? "anon" : "total_rss").value_or(0));
      if (group.empty()) break;
    }
  }
  return left;
}

bool plainly_small(const DataFiles& files) {
  const auto bytes = static_cast<double>(files.bytes());
  return bytes < small_file && Footprint{.bytes = most_expansion * bytes}.fits();
}

template <class Reader>
auto first_batch(Reader& reader) {
  return until_settled([&] {
    reader.rewind();
    return reader.next();
  });
}

double scaled_to_whole(double bytes, double progress, const DataFiles& files) {
  return progress > 0 ? bytes / progress : static_cast<double>(files.bytes());
}

}  // namespace

double free_memory() {
  const double installed =
      static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  const double available = 1024 * kernel_value("/proc/meminfo", "MemAvailable:").value_or(installed / 1024);
  return std::min({available, left_by_limit(RLIMIT_AS, "VmSize:"), left_by_limit(RLIMIT_DATA, "VmData:"),
                   left_by_control_groups()});
}

bool Footprint::fits() const { return copies_in_a_fit * bytes < free_memory(); }

void Footprint::refuse_if_hopeless(std::string_view way_out) const {
  if (const double free = free_memory(); bytes > std::max(free, 0.0)) {
    fail("the rows would take about {:.0f} MB, and {:.0f} MB of memory is free; {}", bytes / megabyte, free / megabyte,
         way_out);
  }
}

Footprint footprint(const DataFiles& files, TableReader& reader) {
  const std::optional<Table> batch = plainly_small(files) ? std::nullopt : first_batch(reader);
  if (!batch) return {};
  Footprint found;
  for (const Column& column : batch->columns) {
    found.bytes +=
        static_cast<double>(column.numbers.size() * sizeof(double) + column.codes.size() * sizeof(std::int32_t));
    // Text that is all different is an identifier: it takes memory and makes no terms.
    const bool identifier = column.levels.size() == column.codes.size();
    found.bytes += identifier ? static_cast<double>(column.levels.size() * sizeof(std::string)) : 0;
    found.terms += identifier ? 1 : static_cast<double>(column.levels.size());
  }
  found.bytes = scaled_to_whole(found.bytes, reader.progress(), files);
  return found;
}

Footprint footprint(const DataFiles& files, SparseReader& reader) {
  const std::optional<SparseRows> batch = plainly_small(files) ? std::nullopt : first_batch(reader);
  if (!batch) return {};
  const std::size_t stored =
      batch->values.size() * (sizeof(double) + sizeof(std::int32_t)) + batch->labels.size() * 2 * sizeof(double);
  const auto terms = static_cast<double>(batch->cols);
  return {
      .bytes = scaled_to_whole(static_cast<double>(stored), reader.progress(), files) + bytes_per_sparse_column * terms,
      .terms = terms};
}

}  // namespace riata::cli
