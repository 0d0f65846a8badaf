#pragma once

#include "rows/rows.hpp"

namespace riata {

/// Orthonormal columns v with X̃[:, terms]ᵀv = 0, and with √wᵀv = 0 if there is an intercept. A row that takes part in
/// no dependence has exact zeros. Only a dependence that holds to the rounding of the cells counts. It is meant for
/// more terms than rows, and the terms must not be constant.
Matrix dependences_of_rows(Rows& rows, IndexSpan terms);

}  // namespace riata
