#pragma once

// Whether predictors give the target away, judged by a sample of the rows.

#include <span>
#include <vector>

#include "table/profile.hpp"
#include "table/row_sample.hpp"

namespace riata {

/// The target is a monotone function of this column, such as its logarithm or a threshold of it.
bool determines_target(const RowSample& sample, Index column);

/// Columns in use that give the target exactly, or none: a linear combination of some, one that ranks the rows as the
/// target does, or one of labels with a single value of the target for each.
std::vector<Index> leaking_columns(const RowSample& sample, std::span<const Profile> columns, bool log_target);

}  // namespace riata
