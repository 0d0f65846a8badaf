#pragma once

#include <memory>
#include <span>
#include <vector>

#include "design/compressed.hpp"
#include "design/design.hpp"

namespace riata {

/// Column-major room for a design, not yet initialised.
class DenseStorage {
 public:
  /// Throws if that is more than the machine has.
  DenseStorage(Index rows, Index cols);

  [[nodiscard]] std::span<double> columns(Index first, Index count = 1) const {
    return {values_.get() + first * rows_, static_cast<std::size_t>(count * rows_)};
  }
  [[nodiscard]] std::shared_ptr<const Design> design() const;

 private:
  Index rows_;
  Index cols_;
  std::shared_ptr<double> values_;
};

/// The design whose columns are those of the pieces in turn.
std::shared_ptr<const Design> join_columns(std::vector<SparseLines> pieces, Index rows);

}  // namespace riata
