#pragma once

#include <span>

#include "riata/table.hpp"
#include "table/arrow_abi.hpp"

namespace riata {

/// Some consecutive cells of an Arrow array. `begin` is counted from the array's own offset.
struct ArrowSlice {
  const ArrowArray* array = nullptr;
  Index begin = 0;
  Index size = 0;
};

/// The slices, one after another. A type that holds neither numbers nor text gives an `unreadable` column.
Column import_column(const ArrowSchema& field, std::span<const ArrowSlice> slices);

}  // namespace riata
