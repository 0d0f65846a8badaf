#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riata/notice.hpp"
#include "table/encoding.hpp"
#include "table/reader.hpp"

namespace riata {

/// Keeps count of the new rows that lie far outside a model's training data, over any number of batches.
class Extrapolation {
 public:
  /// The encoding must outlive it. Without coefficients, or without the ranges of columns, it judges predictions alone.
  explicit Extrapolation(const Encoding& encoding, std::span<const double> coefficients = {});

  /// `predictions` are in the target's own units. `cells` are those of each column, or none.
  void see(std::span<const double> predictions, std::span<const Cells> cells = {});

  /// One notice, or none.
  [[nodiscard]] Notices notices() const;

 private:
  [[nodiscard]] std::string describe(double prediction, std::span<const Cells> cells, Index row) const;

  const Encoding* encoding_;
  Extent near_predictions_;
  std::vector<Extent> near_cells_;  ///< For each column.
  std::vector<bool> far_columns_;
  Index rows_seen_ = 0;
  Index far_rows_ = 0;
  Index first_row_ = 0;
  std::string first_;
};

}  // namespace riata
