#pragma once

#include <functional>

#include "design/design.hpp"

namespace riata {

/// The map z_i = Bᵀ·√w_i·(x_i[terms] − centre, 1), applied a block of rows at a time, so that nothing of X's size is
/// ever held. Where B has no row beyond the terms, there is no 1. The design and the sample must outlive it.
class RowMap {
 public:
  static constexpr Index block_rows = 512;

  /// It gets the block's first position in the sample, and a column z_i for each of its rows.
  using Visitor = std::function<void(Index task, Index first, const Matrix& z)>;

  RowMap(const Design& design, const Sample& sample, Vector centre, Indices terms, const Matrix& b);

  [[nodiscard]] Index width() const { return origin_.size(); }
  /// How many tasks a pass is cut into. Each has a run of rows, so sums kept by task add up the same way every time.
  [[nodiscard]] Index tasks() const;
  void for_each_block(const Visitor& visit) const;
  /// The images of the rows at some ascending positions in the sample.
  [[nodiscard]] Matrix at(IndexSpan positions) const;

 private:
  void prepare_dense(const Matrix& b);
  void prepare_sparse(const Matrix& b);
  void add_dense(const Indices& rows, Matrix& z) const;
  void add_sparse(const Indices& rows, Matrix& z) const;

  const Design& design_;
  const Sample& sample_;
  Vector centre_;
  Indices terms_;
  Vector origin_;  ///< The image of a row before its cells are added.
  Matrix table_;   ///< What a unit in each cell that is read adds, a column for each.

  bool whole_rows_ = false;            ///< Dense: the cells are those of all columns, and not of the terms alone.
  Indices depths_;                     ///< Dense: for each panel of the table's rows, where its zeros begin.
  std::vector<std::int32_t> slots_;    ///< Sparse: each design column's place in the table, or −1.
  std::vector<std::int32_t> shifted_;  ///< Sparse: ascending places of the columns that are centred cell by cell.
};

/// Calls body(task, first, last) for each block of the positions below `rows`, in `tasks` runs on all threads.
void for_each_row_block(Index rows, Index tasks, const std::function<void(Index task, Index first, Index last)>& body);

}  // namespace riata
