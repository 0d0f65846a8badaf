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

  /// Starts a sum at these coefficients, which must stay as they are until `finish`.
  virtual void begin(const Vector& beta);
  /// With r = x̃·β − target for each row, adds Σ w·r·x̃ to the gradient and returns Σ w·r².
  virtual double add(const Chunk& chunk) = 0;
  /// The gradient.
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
