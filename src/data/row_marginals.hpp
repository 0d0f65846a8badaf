#pragma once

#include "data/compressed.hpp"
#include "data/sample.hpp"

namespace riata {

/// The marginals of [X y] for sparse X that lies by rows, in one pass and without its transpose.
Marginals row_marginals(const Compressed& rows, const Sample& sample, const Matrix& y);

}  // namespace riata
