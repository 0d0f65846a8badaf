#pragma once

#include <memory>
#include <span>
#include <vector>

#include "riata/notice.hpp"
#include "table/dataset.hpp"
#include "table/observations.hpp"
#include "table/reader.hpp"

namespace riata {

/// A design that owns its memory, with what the solvers need to know of its columns.
struct Encoded {
  std::shared_ptr<const Design> design;
  Terms terms;
  Indices filled_rows;  ///< Left for the caller to set.
};

/// Moves the predictors at `sources` out of the observations, and reads each with its reader.
std::vector<Cells> take_cells(std::span<const InputReader> readers, std::span<const std::size_t> sources,
                              Observations& observations);

/// Writes the terms of `cells`, one for each input, densely or as compressed columns where levels are many.
/// Without `fills`, a missing number is NaN with an indicator column (see `Terms`), and an unknown level is all zeros.
/// With a fill for each term, both take those and there are no indicators.
Encoded encode(const Encoding& encoding, std::vector<Cells> cells, Index rows, std::span<const double> fills = {});

/// Ascending: the rows with a missing number or an unknown level.
Indices filled_rows(std::span<const Cells> cells, Index rows);

Dataset::Contents assemble(Observations observations, Encoded encoded, std::shared_ptr<const Encoding> encoding,
                           Notices notices);

}  // namespace riata
