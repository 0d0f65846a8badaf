#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace riata {

/// ASCII letters in lower case; other bytes as they are.
std::string lower_case(std::string_view text);

/// A user's text for a message: in single quotes, with control characters escaped, and cut if it is very long.
std::string in_quotes(std::string_view text);

/// The first few names, in quotes and joined by commas, then how many more there are.
std::string name_list(std::span<const std::string> names);

/// "1 row", "2 rows".
std::string count_of(std::int64_t count, std::string_view noun);

/// The position of the name, or else of the only one that differs from it in letter case alone.
std::optional<std::size_t> find_name(std::string_view typed, std::span<const std::string> names);

/// The name that takes the fewest edits to reach, letter case aside. Empty if there are no names.
std::string nearest_name(std::string_view typed, std::span<const std::string> names);

}  // namespace riata
