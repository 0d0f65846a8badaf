#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "riata/model.hpp"
#include "riata/notice.hpp"

namespace riata {

enum class Interval : std::uint8_t {
  confidence,  ///< For the mean of the target at a row.
  prediction,  ///< For one new value of it. Only for least squares.
};

struct IntervalOptions {
  Interval kind = Interval::prediction;
  double confidence = 0.95;
  Roles roles;  ///< As in `PredictOptions`.
};

/// Bounds in the target's own units, one pair for each row. They are NaN where the training rows do not determine the
/// prediction: at a missing number or an unseen level, or where the row breaks an exact dependence among the terms.
struct Intervals {
  std::vector<double> lower;
  std::vector<double> upper;
};

/// Classical intervals around the predictions of an unpenalised Gaussian, binomial, Poisson, Gamma or Tweedie model.
class IntervalPredictor {
 public:
  /// Throws, with the reason, for a model that has no intervals.
  explicit IntervalPredictor(const Model& model, const IntervalOptions& options = {});
  ~IntervalPredictor();
  IntervalPredictor(const IntervalPredictor&) = delete;
  IntervalPredictor& operator=(const IntervalPredictor&) = delete;

  /// The model's columns, with `needed` set for those that intervals need.
  [[nodiscard]] std::vector<ModelColumn> columns() const;
  /// `weights` are those of the new rows, whose noise has the variance σ²/w. Empty means all 1.
  [[nodiscard]] Intervals predict(const Table& batch, std::span<const double> weights = {}, const RunOptions& run = {});
  [[nodiscard]] Intervals predict(const MatrixView& x, std::span<const double> weights = {},
                                  const RunOptions& run = {});
  /// Of all the rows so far.
  [[nodiscard]] Notices notices() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace riata
