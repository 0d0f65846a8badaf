#pragma once

#include <span>
#include <string>
#include <vector>

#include "table/profile.hpp"

namespace riata {

/// What a user should know of how these columns are used. The levels of each are in their final order.
std::vector<std::string> column_notices(std::span<const Profile> columns);

}  // namespace riata
