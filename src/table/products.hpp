#pragma once

#include <memory>
#include <vector>

#include "design/design.hpp"
#include "table/encoding.hpp"

namespace riata {

/// The columns of `x`, then the encoding's products of them. Sparse stays sparse.
std::shared_ptr<const Design> with_products(const Design& x, const Encoding& encoding);

/// Whether each column holds only 0 and 1 in the sample's rows.
std::vector<bool> binary_columns(const Design& x, const Sample& sample);

}  // namespace riata
