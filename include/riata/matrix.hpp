#pragma once

#include <cstdint>
#include <span>
#include <variant>

namespace riata {

using Index = std::int64_t;

/// Borrowed dense storage: element (i, j) is values[i * row_stride + j * col_stride].
struct DenseMatrix {
  std::variant<const double*, const float*> values;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;

  template <class T>
  static DenseMatrix row_major(const T* values, Index rows, Index cols) {
    return {values, rows, cols, cols, 1};
  }

  template <class T>
  static DenseMatrix column_major(const T* values, Index rows, Index cols) {
    return {values, rows, cols, 1, rows};
  }
};

/// Borrowed compressed storage. Indices may be unsorted, and repeated ones add up.
struct SparseMatrix {
  enum class Order : std::uint8_t { csr, csc };
  using Indices = std::variant<std::span<const std::int32_t>, std::span<const std::int64_t>>;

  Order order = Order::csc;
  Index rows = 0;
  Index cols = 0;
  Indices offsets;  ///< Where each row (CSR) or column (CSC) starts, then the end of the last.
  Indices indices;
  std::variant<std::span<const double>, std::span<const float>> values;
};

/// Predictors, a row per observation. They are read in place and never changed.
using MatrixView = std::variant<DenseMatrix, SparseMatrix>;

}  // namespace riata
