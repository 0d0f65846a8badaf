#pragma once

#include <array>
#include <vector>

#include "table/dataset.hpp"
#include "table/observations.hpp"

namespace riata {

/// A number that each row may have beside its target, in the two places that hold it. Either is empty without its role.
struct RowField {
  Role role;
  std::vector<double> Observations::* observed;
  Vector Dataset::Contents::* held;
};

/// The exposure has none, since its logarithm joins the offset.
inline constexpr auto row_fields = std::to_array<RowField>({
    {Role::weights, &Observations::weights, &Dataset::Contents::weights},
    {Role::groups, &Observations::groups, &Dataset::Contents::groups},
    {Role::time, &Observations::times, &Dataset::Contents::times},
    {Role::offset, &Observations::offset, &Dataset::Contents::offset},
    {Role::event, &Observations::event, &Dataset::Contents::event},
    {Role::strata, &Observations::strata, &Dataset::Contents::strata},
});

}  // namespace riata
