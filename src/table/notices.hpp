#pragma once

#include <span>
#include <string>
#include <vector>

#include "riata/notice.hpp"
#include "table/profile.hpp"

namespace riata {

/// What a user should know of how these columns are used. The levels of each are in their final order.
Notices column_notices(std::span<const Profile> columns);

}  // namespace riata
