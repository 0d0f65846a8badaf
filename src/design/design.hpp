#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "design/moments.hpp"
#include "design/sample.hpp"

namespace riata {

class DenseDesign;
class RowReader;
class SparseDesign;

/// How X lies, which decides what reading a part of it costs.
enum class Layout : std::uint8_t { not_in_memory, by_rows, by_columns, sparse };

/// An immutable matrix behind block operations. Element type, index width and layout stop here.
///
/// Most operations see X̃: the sample's rows, less `centre` (a value for every column), times the roots of the weights.
class Design {
 public:
  virtual ~Design() = default;

  [[nodiscard]] virtual Index rows() const = 0;
  [[nodiscard]] virtual Index cols() const = 0;
  /// Null for dense storage. Solvers whose steps must cost only the non-zeros use it.
  [[nodiscard]] virtual const SparseDesign* sparse() const { return nullptr; }
  /// Null for sparse storage.
  [[nodiscard]] virtual const DenseDesign* dense() const { return nullptr; }
  [[nodiscard]] bool is_sparse() const { return sparse() != nullptr; }
  [[nodiscard]] virtual Layout layout() const = 0;
  /// Values that one pass reads.
  [[nodiscard]] virtual Index stored() const = 0;

  /// The moments of [X y] over each sample, in one pass. `y` has a row for every row of the design.
  [[nodiscard]] virtual std::vector<Moments> moments(std::span<const Sample> samples, const Matrix& y) const = 0;
  /// The part of the moments that takes O(p) room.
  [[nodiscard]] virtual Marginals marginals(const Sample& sample, const Matrix& y) const = 0;

  /// X̃ᵀ·R.
  [[nodiscard]] virtual Matrix correlate(const Sample& sample, const Vector& centre, const Matrix& r) const = 0;
  /// X̃[:, columns]ᵀ·R.
  [[nodiscard]] virtual Matrix correlate_columns(const Sample& sample, const Vector& centre, IndexSpan columns,
                                                 const Matrix& r) const;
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
  /// Reads the rows less `centre` for sums of gradients. The design and the centre must outlive it.
  [[nodiscard]] virtual std::unique_ptr<RowReader> row_reader(const Vector& centre) const = 0;

  /// A view of the first `fill.size()` columns in which each NaN reads as its column's fill.
  [[nodiscard]] virtual std::shared_ptr<const Design> filled(const Vector& fill) const = 0;
};

/// Checks shapes and sparse indices. Values are checked by the first pass that reads them, at no extra cost.
/// `owner`, if given, keeps the matrix's memory alive.
std::shared_ptr<const Design> make_design(const MatrixView& matrix, std::shared_ptr<const void> owner = nullptr);

/// Throws the `Error` that names the first NaN or infinite cell. Call it when a pass gave a result that is not finite.
[[noreturn]] void reject_values(const Design& design, const Sample& sample);

}  // namespace riata
