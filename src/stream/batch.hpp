#pragma once

#include <optional>
#include <span>

#include "table/dataset.hpp"
#include "table/encoding.hpp"
#include "table/observations.hpp"

/// One batch of rows as a dataset, in an encoding that was learnt from more than itself.
namespace riata {

/// Refuses time order, which needs all rows at hand. Here and below, a batch finds its own classes if none are given.
Observations table_batch(Table table, const Roles& roles, const Transforms& transforms, Index rows_before,
                         const Input* classes = nullptr);

/// The pieces' rows one after another. `sources` are the predictors behind the encoding's inputs.
Dataset::Contents encode_batch(std::vector<Observations> pieces, const Encoding& encoding,
                               std::span<const std::size_t> sources);

/// Checked, and without products yet. Empty if it has no row in use. Narrower sparse rows are widened to `columns`.
std::optional<Dataset::Contents> array_batch(Arrays arrays, const Transforms& transforms, Index columns = 0,
                                             const Input* classes = nullptr);

/// The rows in use of such a batch, which has no offset, in memory of their own. Throws for a value that is not finite.
Observations copy_rows(const Dataset::Contents& batch);

/// Adds the encoding's products.
void encode_batch(Dataset::Contents& batch, const Encoding& encoding);

}  // namespace riata
