#pragma once

#include <functional>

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

/// Parameters, with their weighted mean loss and its gradient.
struct EvaluatedPoint {
  Vector beta;
  Vector gradient;
  double loss = 0;
  double pearson = infinity;  ///< As in `Loss::Sums`, of any loss but the squared one.
};

/// A sample's centred rows and targets, to be summed over in any order on all threads.
class RowSums {
 public:
  /// Writes the weighted derivatives of a loss, with a column for each output, over the first columns of a chunk's
  /// x̃·slopes. Calls that run side by side have different tasks, which are fewer than the run's threads.
  using Derivatives = std::function<void(Index task, const Chunk& chunk, Matrix& products)>;

  /// All but `y_centre` must outlive it. `y`, and `offset` unless it is null, have a value for every row of the design.
  RowSums(const Design& design, const Sample& sample, const Vector& centre, const double* y, double y_centre,
          const double* offset = nullptr);

  [[nodiscard]] Index size() const { return sample_.size; }
  [[nodiscard]] double weight() const { return weight_; }
  /// Values that reading a row costs.
  [[nodiscard]] double width() const { return width_; }
  [[nodiscard]] Index terms() const { return design_.cols(); }
  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const double* y() const { return y_; }
  [[nodiscard]] const double* offset() const { return offset_; }
  /// All the rows, once.
  [[nodiscard]] std::span<const Visit> in_order() const { return in_order_; }
  /// Rows read so far, over their number.
  [[nodiscard]] double passes() const { return rows_read_ / static_cast<double>(size()); }

  /// Σ w·(x̃·β − ỹ)·x̃ over the first `count` visits, which lasts until the next call. Later ones are fetched ahead.
  const Vector& gradient(std::span<const Visit> visits, Index count, const Vector& beta);
  /// The same without ỹ: the product with the Hessian.
  const Vector& curve(std::span<const Visit> visits, Index count, const Vector& direction);
  /// Σ x̃·derivatives over the same rows, one output after another.
  const Vector& gradient(std::span<const Visit> visits, Index count, const Matrix& slopes, Index outputs,
                         const Derivatives& derivatives);

  /// x̃·slopes for each row, in one pass.
  Matrix multiply(const Matrix& slopes);
  /// X̃ᵀX̃·direction/W, in one pass.
  Vector hessian_times(const Vector& direction) { return curve(in_order_, std::ssize(in_order_), direction) / weight_; }
  /// The squared loss, in one pass. One that is not finite comes back as infinity.
  EvaluatedPoint evaluate(Vector beta);
  /// (w/w̄)·(constant + Σ_j scale_j·x̃_j²) for each row, in one pass.
  Vector norms(const Vector& scale, double constant);

 private:
  struct Worker {
    std::unique_ptr<RowReader> reader;
    Chunk chunk;
    Matrix products;
    double squares = 0;
    const Vector* gradient = nullptr;
  };
  class Cursor;

  Index start_workers(Index visits, Index length);
  /// Calls add(task, worker) for each chunk, and adds up the workers' gradients.
  template <class Add>
  const Vector& sum(std::span<const Visit> visits, Index count, const ConstMatrixRef& slopes, Index outputs,
                    bool with_targets, const Add& add);
  const Vector& sum_squares(std::span<const Visit> visits, Index count, const Vector& beta, bool with_targets);

  const Design& design_;
  const Sample& sample_;
  const Vector& centre_;
  const double* y_;
  double y_centre_;
  const double* offset_;
  double weight_;
  double width_;
  std::vector<Visit> in_order_;
  std::vector<Worker> workers_;
  Vector total_;
  double squares_ = 0;
  double rows_read_ = 0;
};

}  // namespace riata
