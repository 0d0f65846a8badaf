#include "splits.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/names.hpp"

namespace riata::cli {

namespace {

using nlohmann::json;

bool has_rows(const json& split, const char* key) {
  return split.contains(key) && split[key].is_array() && std::ranges::all_of(split[key], &json::is_number_unsigned);
}

bool is_split(const json& split) { return has_rows(split, "train") && has_rows(split, "test"); }

}  // namespace

std::vector<Split> read_splits(const std::string& file) {
  const json list = json::parse(read_file(file == "-" ? "/dev/stdin" : file), nullptr, /*allow_exceptions=*/false);
  if (!list.is_array() || list.empty() || !std::ranges::all_of(list, is_split)) {
    fail(R"(--splits: {} is not JSON of the form [{{"train": [0, 1, 2], "test": [3]}}, ...])", in_quotes(file));
  }
  std::vector<Split> splits;
  for (const json& split : list) splits.push_back({.train = split["train"], .test = split["test"]});
  return splits;
}

}  // namespace riata::cli
