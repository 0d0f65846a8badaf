#pragma once

// The table of roles, for code that treats them all alike. `Roles` and `Arrays` have their fields.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "riata/dataset.hpp"

namespace riata {

/// What a column may say of each row, in place of being a predictor.
enum class Role : std::uint8_t { target, weights, groups, time, offset, exposure, event, strata };

struct RoleField {
  Role role;
  std::string_view option;   ///< Its row in the table of options.
  std::string_view unnamed;  ///< What a message calls values that have no name.
  std::string Roles::* name;
  std::optional<Column> Roles::* values;
  std::span<const double> Arrays::* numbers;

  [[nodiscard]] bool given(const Roles& roles) const { return !(roles.*name).empty() || (roles.*values).has_value(); }
};

/// In the order of `Role`.
inline constexpr auto role_fields = std::to_array<RoleField>({
    {Role::target, "target", "y", &Roles::target, &Roles::target_values, &Arrays::y},
    {Role::weights, "sample_weight", "weights", &Roles::weights, &Roles::weight_values, &Arrays::weights},
    {Role::groups, "groups", "groups", &Roles::groups, &Roles::group_values, &Arrays::groups},
    {Role::time, "time", "time", &Roles::time, &Roles::time_values, &Arrays::times},
    {Role::offset, "offset", "offset", &Roles::offset, &Roles::offset_values, &Arrays::offset},
    {Role::exposure, "exposure", "exposure", &Roles::exposure, &Roles::exposure_values, &Arrays::exposure},
    {Role::event, "event", "event", &Roles::event, &Roles::event_values, &Arrays::event},
    {Role::strata, "strata", "strata", &Roles::strata, &Roles::strata_values, &Arrays::strata},
});

constexpr const RoleField& field_of(Role role) { return role_fields[std::to_underlying(role)]; }

/// Cells of any kind as the numbers that `Arrays` takes for the role. A missing cell is NaN.
std::vector<double> role_numbers(Role role, Column cells);

/// The same rows in strata whose labels may be text, which `Arrays::strata` cannot hold. A model keeps the labels.
Dataset with_strata(const Dataset& data, Column labels);

}  // namespace riata
