#pragma once

#include <variant>

#include "linalg/types.hpp"
#include "simd/products.hpp"

namespace riata {

/// One direction of an Operand. Each array has a value per position on the axis, or is null.
struct Axis {
  Index size = 0;
  Index stride = 0;
  const Index* pick = nullptr;  ///< Where each position is in storage.
  const double* fill = nullptr;
  const double* shift = nullptr;
  const double* scale = nullptr;

  [[nodiscard]] Index offset(Index position) const { return (pick != nullptr ? pick[position] : position) * stride; }
};

/// A stretch of an axis.
struct Range {
  Index begin = 0;
  Index size = 0;
};

/// Borrowed storage seen through a choice of rows and columns, a fill for NaN, a shift and a scale, in that order.
/// Nothing is computed until a tile of it is loaded.
struct Operand {
  std::variant<const double*, const float*> values;
  Axis rows;
  Axis cols;
  bool by_columns = true;  ///< Columns are the lines that lie together in memory, and in a tile.

  /// The whole of a matrix, as it is.
  static Operand of(const ConstMatrixRef& matrix);

  [[nodiscard]] Operand transposed() const { return {values, cols, rows, !by_columns}; }

  /// The tile in the storage itself, if loading it would change nothing; else null.
  [[nodiscard]] simd::Block in_place(Range row_range, Range col_range) const;

  /// Writes line after line, `stride` apart.
  void load(Range row_range, Range col_range, double* out, Index stride) const;

  /// Where `load` would read, for a product to fetch ahead. It is valid until this thread asks again.
  [[nodiscard]] simd::Upcoming locate(Range row_range, Range col_range) const;
};

/// Writes all of an operand to a column-major matrix, on all threads.
void load_whole(const Operand& from, MatrixRef out);

/// Scratch memory for a tile, aligned to cache lines.
class Tile {
 public:
  /// Room for `lines` of `length`, zeroed.
  Tile(Index lines, Index length);

  [[nodiscard]] double* data() const { return data_; }
  [[nodiscard]] Index stride() const { return stride_; }
  [[nodiscard]] simd::Block block() const { return {data_, stride_}; }

 private:
  Index stride_;
  Vector storage_;
  double* data_;
};

}  // namespace riata
