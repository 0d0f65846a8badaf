#pragma once

#include <vector>

#include "loss/metrics.hpp"
#include "rows/memory_rows.hpp"

/// What any loss gives on some rows of a stream, in forms that add up over its batches.
namespace riata {

/// sum += factor·part, but for the peak, which is the greater.
void add_scaled(std::vector<Rows::Evaluation>& sum, const std::vector<Rows::Evaluation>& part, double factor);

/// The errors of a path.
struct ErrorSums {
  double weight = 0;
  Matrix totals;         ///< A row for each solution: its MSE, deviance and metric, times the weight.
  Vector class_weights;  ///< Empty with one output.
  /// For the AUC: the rows by their score, for each solution and output. Many rows are pooled with their neighbours.
  std::vector<std::vector<Tier>> rankings;

  static ErrorSums of(MemoryRows& batch, const Path& path, Metric metric);
  ErrorSums& operator+=(const ErrorSums& other);
  /// With one output, the target's mean and variance are left to the caller.
  [[nodiscard]] Rows::Errors errors(Index solutions, Metric metric) const;
};

}  // namespace riata
