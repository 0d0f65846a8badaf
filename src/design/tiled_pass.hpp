#pragma once

#include <functional>

#include "design/design.hpp"

namespace riata {

/// Changes, in place, the rows from `first` on of a product. Each task has rows of its own.
using RowTransform = std::function<void(Index task, Index first, MatrixRef rows)>;

/// How many tasks share a pass that has this many products.
Index pass_tasks(const Design& design, const Sample& sample, Index products);

/// X̃ᵀ·R. Dense X is read as it lies and the centres come off afterwards, unless `large_offsets` forbids that.
Matrix correlate_centred(const Design& design, const Sample& sample, const Vector& centre, bool large_offsets,
                         const Matrix& r);

/// X̃ᵀ·f(X̃[:, columns]·B) for a sample without weights, where f takes each row alone. Where a tile of whole rows fits
/// in cache, X is read once and the product is never held whole.
Matrix correlate_transformed(const Design& design, const Sample& sample, const Vector& centre, bool large_offsets,
                             IndexSpan columns, const Matrix& b, const RowTransform& f);

}  // namespace riata
