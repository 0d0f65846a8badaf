#pragma once

// The one resolution of roles: which column the user meant by a name, and which columns are predictors.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riata/dataset.hpp"

namespace riata {

/// The columns that say something of each row. One is absent if it has no name, as when its values are given apart.
struct RoleColumns {
  std::optional<std::size_t> target;
  std::optional<std::size_t> weights;
  std::optional<std::size_t> groups;
  std::optional<std::size_t> time;

  [[nodiscard]] bool has(std::size_t column) const {
    return column == target || column == weights || column == groups || column == time;
  }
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
