#pragma once

#include "design/moments.hpp"

namespace riata {

/// Some rows of a design, with their weights. A fold is a Sample, not a copy.
struct Sample {
  Index size = 0;
  Indices rows;    ///< Strictly ascending. Empty means the first `size` rows.
  Vector weights;  ///< Positive, one for each of the sample's rows. Empty means all 1.

  /// The given rows (all of them if `rows` is null), less those of weight 0. `weights` covers the whole design.
  /// The rows may come in any order, and a repeated one has its weight multiplied.
  static Sample of(Index design_rows, const Vector& weights, const Indices* rows = nullptr);

  [[nodiscard]] Index row(Index i) const { return rows.empty() ? i : rows[i]; }
  [[nodiscard]] double weight(Index i) const { return weights.size() == 0 ? 1 : weights[i]; }
  [[nodiscard]] double total_weight() const { return weights.size() == 0 ? static_cast<double>(size) : weights.sum(); }
  /// √w for each row.
  [[nodiscard]] Vector roots() const;

  /// The positions [begin, end) of this sample.
  [[nodiscard]] Sample slice(Index begin, Index end) const;
  /// The position in [begin, end) with the most weight.
  [[nodiscard]] Index heaviest(Index begin, Index end) const;

  /// √w·(y − shift) over these rows.
  [[nodiscard]] Matrix shifted(const ConstMatrixRef& y, const ConstVectorRef& shift) const;
  /// The same, followed by a column of √w.
  [[nodiscard]] Matrix shifted_with_ones(const ConstMatrixRef& y, const ConstVectorRef& shift) const;
  /// √w·r placed at these rows of a design, with zeros elsewhere.
  [[nodiscard]] Matrix spread(Index design_rows, const Matrix& r) const;
  /// Marginals of [X y] for X of `columns`, with only y's part filled in.
  [[nodiscard]] Marginals marginals_of_targets(Index columns, const Matrix& y) const;

 private:
  void write_shifted(const ConstMatrixRef& y, const ConstVectorRef& shift, MatrixRef out) const;
};

}  // namespace riata
