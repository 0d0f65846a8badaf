#pragma once

#include <array>
#include <memory>

#include "design/design.hpp"
#include "simd/descent.hpp"

namespace riata {

/// Some rows of a design, in any order.
struct Chunk {
  static constexpr Index capacity = 256;

  Index count = 0;
  std::array<Index, capacity + simd::rows_ahead> rows{};  ///< Then `rows_ahead` more, which will be wanted next.
  std::array<double, capacity> weights{};
  std::array<double, capacity> targets{};
};

/// Reads the centred rows x̃ of one kind of storage, on one thread.
class RowReader {
 public:
  virtual ~RowReader() = default;

  /// Starts a gradient of so many columns. The slopes have a row for each term, and stay as they are until `finish`.
  virtual void begin(const ConstMatrixRef& slopes, Index outputs);
  /// With r = x̃·β − target for each row, adds Σ w·r·x̃ to the gradient and returns Σ w·r².
  virtual double add(const Chunk& chunk) = 0;
  /// The same for any loss, in two halves. This one adds x̃·slopes to `products`, which has a row for each row.
  virtual void multiply(const Chunk& chunk, MatrixRef products) = 0;
  /// Adds Σ x̃·factors over the rows that were multiplied last.
  virtual void add_rows(const Chunk& chunk, const ConstMatrixRef& factors) = 0;
  /// The gradient, one column after another.
  virtual Vector& finish() { return gradient_; }

  /// Starts on the norms Σ_j scale_j·x̃_j².
  virtual void begin_norms(const Vector& scale) = 0;
  virtual void norms(const Chunk& chunk, double* out) = 0;

  /// The most rows that a chunk should have.
  [[nodiscard]] virtual Index height() const { return Chunk::capacity; }

 protected:
  const double* beta_ = nullptr;
  Vector gradient_;
};

}  // namespace riata
