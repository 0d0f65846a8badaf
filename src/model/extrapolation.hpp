#pragma once

#include <span>
#include <string>
#include <vector>

#include "riata/model.hpp"
#include "table/encoding.hpp"
#include "table/reader.hpp"

namespace riata {

/// Keeps count of the new rows that lie far outside a model's training data, over any number of batches.
class Extrapolation {
 public:
  /// The model's encoding must outlive it. Without the ranges of columns, it judges predictions alone.
  explicit Extrapolation(const Model& model);

  /// `links` has each row's first linear predictor. `cells` are those of each column, or none.
  void see(std::span<const double> links, std::span<const Cells> cells = {});

  /// One notice, or none.
  [[nodiscard]] Notices notices() const;

 private:
  [[nodiscard]] std::string describe(double link, std::span<const Cells> cells, Index row) const;

  const Encoding* encoding_;
  bool logarithmic_;     ///< A prediction is the exponential of its link.
  Extent target_range_;  ///< Empty unless predictions can be judged by it.
  Extent near_links_;
  std::vector<Extent> near_cells_;  ///< For each column.
  std::vector<bool> far_columns_;
  Index rows_seen_ = 0;
  Index far_rows_ = 0;
  Index first_row_ = 0;
  std::string first_;
};

}  // namespace riata
