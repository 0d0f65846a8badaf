#pragma once

#include "design/compressed.hpp"
#include "design/sample.hpp"
#include "linalg/operand.hpp"

namespace riata {

/// The marginals of [X y] for sparse X that lies by rows, without its transpose. It takes one pass, and a second if a
/// column's mean dwarfs its spread.
Marginals row_marginals(const Compressed& rows, const Sample& sample, const Matrix& y);

/// The cells of each row lie together and need no filling, so kernels can read them in place.
inline bool has_plain_rows(const Operand& x) { return x.cols.stride == 1 && x.cols.fill == nullptr; }

/// The same for one target and dense X with plain rows, in one pass.
Marginals row_marginals(const Operand& x, const Sample& sample, const Matrix& y);

}  // namespace riata
