#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "data/moments.hpp"
#include "linalg/types.hpp"

namespace riata {

/// Some rows of a design, with their weights. A fold is a Sample, not a copy.
struct Sample {
  Index size = 0;
  Indices rows;    ///< Ascending. Empty means the first `size` rows.
  Vector weights;  ///< Positive, one for each of the sample's rows. Empty means all 1.

  /// The given rows (all of them if `rows` is null), less those of weight 0. `weights` covers the whole design.
  static Sample of(Index design_rows, const Vector& weights, const Indices* rows = nullptr);

  [[nodiscard]] Index row(Index i) const { return rows.empty() ? i : rows[i]; }
  [[nodiscard]] double weight(Index i) const { return weights.size() == 0 ? 1 : weights[i]; }
  [[nodiscard]] double total_weight() const { return weights.size() == 0 ? static_cast<double>(size) : weights.sum(); }
};

/// Compressed rows or columns in the engine's own types.
struct Compressed {
  std::span<const std::int64_t> offsets;
  std::span<const std::int32_t> indices;
  std::span<const double> values;

  [[nodiscard]] Index size() const { return std::ssize(offsets) - 1; }
};

/// An immutable matrix behind block operations. Element type, index width and layout stop here.
///
/// Most operations see X̃: the sample's rows, less `centre` (a value for every column), times the roots of the weights.
class Design {
 public:
  virtual ~Design() = default;

  [[nodiscard]] virtual Index rows() const = 0;
  [[nodiscard]] virtual Index cols() const = 0;
  [[nodiscard]] virtual bool is_sparse() const = 0;
  /// Values that one pass reads.
  [[nodiscard]] virtual Index stored() const = 0;

  /// The moments of [X y] over each sample, in one pass. `y` has a row for every row of the design.
  [[nodiscard]] virtual std::vector<Moments> moments(std::span<const Sample> samples, const Matrix& y) const = 0;
  /// The part of the moments that takes O(p) room.
  [[nodiscard]] virtual Marginals marginals(const Sample& sample, const Matrix& y) const = 0;

  /// X̃ᵀ·R.
  [[nodiscard]] virtual Matrix correlate(const Sample& sample, const Vector& centre, const Matrix& r) const = 0;
  /// X̃[:, columns]·B.
  [[nodiscard]] virtual Matrix multiply(const Sample& sample, const Vector& centre, IndexSpan columns,
                                        const Matrix& b) const = 0;
  /// X̃[:, left]ᵀ·X̃[:, right].
  [[nodiscard]] virtual Matrix cross(const Sample& sample, const Vector& centre, IndexSpan left,
                                     IndexSpan right) const = 0;
  /// X̃·diag(scale²)·X̃ᵀ, the Gram matrix of the rows.
  [[nodiscard]] virtual Matrix row_gram(const Sample& sample, const Vector& centre, const Vector& scale) const = 0;

  /// Writes X̃[:, columns] to `out`.
  virtual void read_columns(const Sample& sample, const Vector& centre, IndexSpan columns, MatrixRef out) const = 0;
  /// Writes each of the design's `rows`, less `centre`, to a column of `out`. They may come in any order.
  virtual void read_rows(IndexSpan rows, const Vector& centre, MatrixRef out) const = 0;

  /// Of a sparse design only. Whichever order the user did not give is built on first use, once.
  [[nodiscard]] virtual Compressed sparse_columns() const = 0;
  [[nodiscard]] virtual Compressed sparse_rows() const = 0;

  /// A view of the first `fill.size()` columns in which each NaN reads as its column's fill.
  [[nodiscard]] virtual std::shared_ptr<const Design> filled(const Vector& fill) const = 0;
};

/// Checks shapes and sparse indices. Values are checked by the first pass that reads them, at no extra cost.
/// `owner`, if given, keeps the matrix's memory alive.
std::shared_ptr<const Design> make_design(const MatrixView& matrix, std::shared_ptr<const void> owner = nullptr);

/// Throws the `Error` that names the first NaN or infinite cell. Call it when a pass gave a result that is not finite.
[[noreturn]] void reject_values(const Design& design, const Sample& sample);

}  // namespace riata
