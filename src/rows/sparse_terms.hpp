#pragma once

#include "design/compressed.hpp"

namespace riata {

/// Some columns of a sparse X̃. Column k is `lines[k]` less `offsets[k]` times √w.
struct SparseTerms {
  std::vector<SparseLine> lines;  ///< They point into X itself, or where weights or a fold change them, into `own`.
  Vector offsets;
  SparseLines own;
};

}  // namespace riata
