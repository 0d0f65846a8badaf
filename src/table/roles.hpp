#pragma once

// The one resolution of roles: which column the user meant by a name, and which columns are predictors.

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riata/roles.hpp"

namespace riata {

template <class T>
struct ByRole {
  std::array<T, role_fields.size()> each;

  T& operator[](Role role) { return each[std::to_underlying(role)]; }
  const T& operator[](Role role) const { return each[std::to_underlying(role)]; }
  bool operator==(const ByRole&) const = default;
};

/// The columns that say something of each row. One is absent if it has no name, as when its values are given apart.
struct RoleColumns : ByRole<std::optional<std::size_t>> {
  std::optional<std::string> event_marker;  ///< The 2 of "status=2".

  [[nodiscard]] bool has(std::size_t column) const { return std::ranges::contains(each, column); }
};

/// What becomes of one column.
struct ColumnUse {
  bool read = false;  ///< It has a role or is a predictor. Any other column need not be converted.
  bool predictor = false;
  bool keep = false;
  bool categorical = false;
};

/// Throws, with the nearest name, for a name that is not among `names`.
RoleColumns find_roles(std::span<const std::string> names, const Roles& roles);

/// A use for each of `names`. Throws also for roles that contradict each other.
std::vector<ColumnUse> column_uses(std::span<const std::string> names, const Roles& roles);

/// The same roles, for a table that has only the columns that are read.
Roles without_unread(Roles roles, std::span<const std::string> names, std::span<const ColumnUse> uses);

}  // namespace riata
