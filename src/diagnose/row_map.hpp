#pragma once

#include <functional>

#include "data/design.hpp"

namespace riata {

/// The product Z = X̃[:, terms]·B + √w·offsetᵀ, a block of rows at a time, so that nothing of X's size is ever held.
/// The design and the sample must outlive it.
class RowMap {
 public:
  static constexpr Index block_rows = 512;

  /// It gets the block's first position in the sample, and its rows of Z.
  using Visitor = std::function<void(Index task, Index first, const Matrix& z)>;

  RowMap(const Design& design, const Sample& sample, Vector centre, Indices terms, Matrix b, Vector offset);

  [[nodiscard]] Index width() const { return b_.cols(); }
  /// How many tasks a pass is cut into. Each has a run of rows, so sums kept by task add up the same way every time.
  [[nodiscard]] Index tasks() const;
  void for_each_block(const Visitor& visit) const;
  /// The rows of Z at some ascending positions in the sample.
  [[nodiscard]] Matrix at(IndexSpan positions) const;

 private:
  void lay_out_table();
  [[nodiscard]] Matrix multiply_sparse(const Sample& block) const;

  const Design& design_;
  const Sample& sample_;
  Vector centre_;
  Indices terms_;
  Matrix b_;
  Vector offset_;

  // For sparse rows: the rows of B, each lying together, and then the image of a row of zeros.
  Matrix table_;
  std::vector<std::int32_t> slots_;  ///< Each design column's row of B, or −1.
  Indices shifted_;                  ///< Rows of B whose columns are centred before they are multiplied.
};

}  // namespace riata
