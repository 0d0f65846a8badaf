#pragma once

#include "design/row_readers.hpp"

namespace riata {

/// Consecutive positions in a sample, whose weights count `share` times.
struct Visit {
  Index begin = 0;
  std::int32_t size = 0;
  float share = 1;
};

/// The positions [0, size), cut into visits of this length.
std::vector<Visit> visits_of(Index size, Index length);

/// Coefficients, with half their weighted mean squared error and its gradient.
struct EvaluatedPoint {
  Vector beta;
  Vector gradient;
  double loss = 0;
};

/// A sample's centred rows and targets, to be summed over in any order on all threads.
class RowSums {
 public:
  /// All but `y_centre` must outlive it. `y` has a value for every row of the design.
  RowSums(const Design& design, const Sample& sample, const Vector& centre, const double* y, double y_centre);

  [[nodiscard]] Index size() const { return sample_.size; }
  [[nodiscard]] double weight() const { return weight_; }
  /// Values that reading a row costs.
  [[nodiscard]] double width() const { return width_; }
  [[nodiscard]] Index terms() const { return design_.cols(); }
  /// Rows read so far, over their number.
  [[nodiscard]] double passes() const { return rows_read_ / static_cast<double>(size()); }

  /// Σ w·(x̃·β − ỹ)·x̃ over the first `count` visits, which lasts until the next call. Later ones are fetched ahead.
  const Vector& gradient(std::span<const Visit> visits, Index count, const Vector& beta);
  /// The same without ỹ: the product with the Hessian.
  const Vector& curve(std::span<const Visit> visits, Index count, const Vector& direction);

  /// X̃ᵀX̃·direction/W, in one pass.
  Vector hessian_times(const Vector& direction) { return curve(in_order_, std::ssize(in_order_), direction) / weight_; }
  /// One pass. A loss that is not finite comes back as infinity.
  EvaluatedPoint evaluate(Vector beta);
  /// (w/w̄)·Σ_j scale_j·x̃_j² for each row, in one pass.
  Vector norms(const Vector& scale);

 private:
  struct Worker {
    std::unique_ptr<RowReader> reader;
    Chunk chunk;
    double squares = 0;
    const Vector* gradient = nullptr;
  };
  class Cursor;

  Index start_workers(Index visits, Index length);
  const Vector& sum(std::span<const Visit> visits, Index count, const Vector& beta, bool with_targets);

  const Design& design_;
  const Sample& sample_;
  const Vector& centre_;
  const double* y_;
  double y_centre_;
  double weight_;
  double width_;
  std::vector<Visit> in_order_;
  std::vector<Worker> workers_;
  Vector total_;
  double squares_ = 0;
  double rows_read_ = 0;
};

}  // namespace riata
