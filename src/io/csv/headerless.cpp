#include "io/csv/headerless.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata::io {
namespace {

/// 3 for V3, and 0 for a name of another form.
int number_in(std::string_view name) {
  int number = 0;
  const bool is_numbered = (name.starts_with('V') || name.starts_with('v')) &&
                           std::from_chars(name.begin() + 1, name.end(), number).ptr == name.end();
  return is_numbered ? number : 0;
}

}  // namespace

Index headerless_width(const ReadOptions& options) {
  if (options.headerless_width > 0 || options.expected.empty()) return options.headerless_width;
  // A model of format 1 has only its names to tell by.
  const auto [least, most] =
      std::ranges::minmax(options.expected | std::views::keys | std::views::transform(number_in));
  return least > 0 ? most : 0;
}

std::vector<std::string> numbered_names(Index width, const std::string& file, const ReadOptions& options,
                                        Notices& notices) {
  const Index trained = options.expected.empty() ? 0 : headerless_width(options);
  const int absent = width + 1 == trained ? number_in(options.target) : 0;
  if (absent == 0 && (width < trained || (trained > 0 && width > trained && options.headerless_width > 0))) {
    fail(
        "{} has no header and {}, but the model's training rows had {}, so they cannot be paired; give all {}, or all "
        "but the target, or add a header with names such as V2",
        file, count_of(width, "column"), trained, trained);
  }
  if (absent > 0) {
    notices.push_back({"no_target",
                       fmt::format("{} has no header and one column fewer than the training rows, so it is taken to "
                                   "lack the target, V{}",
                                   file, absent),
                       {{"file", file}}});
  } else if (!options.header_rows && headerless_width(options) == 0) {
    notices.push_back({"no_header",
                       fmt::format("{} seems to have no header, so its columns are V1, V2, ... ({} overrides this)",
                                   file, spell_option("header_rows", 1)),
                       {{"file", file}}});
  }
  std::vector<std::string> names;
  for (Index number = 1; std::ssize(names) < width; ++number) {
    if (number != absent) names.push_back(fmt::format("V{}", number));
  }
  return names;
}

}  // namespace riata::io
