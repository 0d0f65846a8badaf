#pragma once

#include <mutex>
#include <optional>

#include "design/compressed.hpp"
#include "design/design.hpp"

namespace riata {

class SparseDesign final : public Design {
 public:
  SparseDesign(Compressed lines, SparseMatrix::Order order);

  [[nodiscard]] Index rows() const override { return by_rows_ ? given_.size() : given_.extent(); }
  [[nodiscard]] Index cols() const override { return by_rows_ ? given_.extent() : given_.size(); }
  [[nodiscard]] Layout layout() const override { return Layout::sparse; }
  [[nodiscard]] Index stored() const override { return given_.stored(); }
  [[nodiscard]] const SparseDesign* sparse() const override { return this; }

  /// Whichever order the user did not give is built on first use, once.
  [[nodiscard]] const Compressed& by_columns() const { return by_rows_ ? other_order() : given_; }
  [[nodiscard]] const Compressed& by_rows() const { return by_rows_ ? given_ : other_order(); }

  [[nodiscard]] std::vector<Moments> moments(std::span<const Sample> samples, const Matrix& y) const override;
  [[nodiscard]] Marginals marginals(const Sample& sample, const Matrix& y) const override;
  [[nodiscard]] Matrix correlate(const Sample& sample, const Vector& centre, const Matrix& r) const override;
  [[nodiscard]] Matrix multiply(const Sample& sample, const Vector& centre, IndexSpan columns,
                                const Matrix& b) const override;
  [[nodiscard]] Matrix cross(const Sample& sample, const Vector& centre, IndexSpan left,
                             IndexSpan right) const override;
  [[nodiscard]] Matrix row_gram(const Sample& sample, const Vector& centre, const Vector& scale) const override;
  void read_columns(const Sample& sample, const Vector& centre, IndexSpan columns, MatrixRef out) const override;
  void read_rows(IndexSpan rows, const Vector& centre, MatrixRef out) const override;
  [[nodiscard]] std::unique_ptr<RowReader> row_reader(const Vector& centre) const override;
  [[nodiscard]] std::shared_ptr<const Design> filled(const Vector& fill) const override;

 private:
  [[nodiscard]] const Compressed& other_order() const;

  Compressed given_;
  bool by_rows_;
  mutable std::once_flag transposing_;
  mutable std::optional<Compressed> transposed_;
};

/// A column of X̃ that stays sparse: `entries` − offset·√w, over the positions of a sample.
struct CentredColumn {
  SparseLine entries;
  double offset = 0;
};

/// Reads the columns of X̃. A column that is mostly non-zero has its centre taken from every cell, since an offset
/// would cancel; that at most doubles its size.
class CentredColumns {
 public:
  CentredColumns(const SparseDesign& design, const Sample& sample, const Vector& centre);

  /// Room for one thread's current column.
  struct Scratch {
    SparseLines raw;
    SparseLines centred;

    /// The line is not X's own storage, so the next column will overwrite it.
    [[nodiscard]] bool holds(const SparseLine& line) const {
      return line.values == centred.values.data() || line.values == raw.values.data() ||
             line.indices == raw.indices.data();
    }
  };

  [[nodiscard]] CentredColumn column(Index j, Scratch& scratch) const;
  [[nodiscard]] bool is_heavy(const SparseLine& raw) const;
  /// The sample is all rows, without weights.
  [[nodiscard]] bool is_plain() const { return positions_.empty() && sample_.weights.size() == 0; }
  [[nodiscard]] const Vector& roots() const { return roots_; }

 private:
  [[nodiscard]] Index position(Index row) const { return positions_.empty() ? row : positions_[row]; }

  const Compressed& columns_;
  const Sample& sample_;
  const Vector& centre_;
  std::vector<std::int32_t> positions_;  ///< Of each row of the design in the sample, or −1. Empty for all rows.
  Vector roots_;
  double half_weight_;
  double largest_weight_;
};

}  // namespace riata
