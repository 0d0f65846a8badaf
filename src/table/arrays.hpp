#pragma once

#include "table/dataset.hpp"
#include "table/encoding.hpp"

namespace riata {

/// Checks arrays, and gives them their terms. Classes and strata are coded as in `known` if it is given, and else by
/// those that the arrays hold.
Dataset::Contents array_contents(const Arrays& arrays, const Transforms& transforms, const Encoding* known = nullptr);

}  // namespace riata
