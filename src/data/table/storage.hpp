#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "data/design.hpp"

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

/// Compressed columns, written one after another.
struct SparseStorage {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<double> values;

  void add(Index row, double value) {
    if (value == 0) return;
    indices.push_back(static_cast<std::int32_t>(row));
    values.push_back(value);
  }
  void end_column() { offsets.push_back(std::ssize(indices)); }
};

/// The design whose columns are those of the pieces in turn.
std::shared_ptr<const Design> join_columns(std::vector<SparseStorage> pieces, Index rows);

}  // namespace riata
