#pragma once

#include "design/design.hpp"
#include "linalg/operand.hpp"

namespace riata {

class DenseDesign final : public Design {
 public:
  DenseDesign(const DenseMatrix& matrix, std::shared_ptr<const void> owner, Vector fill = {});

  [[nodiscard]] Index rows() const override { return matrix_.rows; }
  [[nodiscard]] Index cols() const override { return matrix_.cols; }
  [[nodiscard]] Layout layout() const override { return whole().by_columns ? Layout::by_columns : Layout::by_rows; }
  [[nodiscard]] Index stored() const override { return matrix_.rows * matrix_.cols; }

  [[nodiscard]] std::vector<Moments> moments(std::span<const Sample> samples, const Matrix& y) const override;
  [[nodiscard]] Marginals marginals(const Sample& sample, const Matrix& y) const override;
  [[nodiscard]] Matrix correlate(const Sample& sample, const Vector& centre, const Matrix& r) const override;
  [[nodiscard]] Matrix correlate_columns(const Sample& sample, const Vector& centre, IndexSpan columns,
                                         const Matrix& r) const override;
  [[nodiscard]] Matrix multiply(const Sample& sample, const Vector& centre, IndexSpan columns,
                                const Matrix& b) const override;
  [[nodiscard]] Matrix cross(const Sample& sample, const Vector& centre, IndexSpan left,
                             IndexSpan right) const override;
  [[nodiscard]] Matrix row_gram(const Sample& sample, const Vector& centre, const Vector& scale) const override;
  void read_columns(const Sample& sample, const Vector& centre, IndexSpan columns, MatrixRef out) const override;
  void read_rows(IndexSpan rows, const Vector& centre, MatrixRef out) const override;
  [[nodiscard]] std::unique_ptr<RowReader> row_reader(const Vector& centre) const override;
  [[nodiscard]] std::shared_ptr<const Design> filled(const Vector& fill) const override;

  /// The matrix with its fill, and nothing else applied.
  [[nodiscard]] Operand whole() const;

  [[nodiscard]] const DenseDesign* dense() const override { return this; }
  /// X̃ for a sample without weights. It points into the sample and the centre.
  [[nodiscard]] Operand operand(const Sample& sample, const Vector& centre) const;

 private:
  class Centred;

  [[nodiscard]] Moments wide_moments(const Sample& sample, const Matrix& y) const;

  DenseMatrix matrix_;
  std::shared_ptr<const void> owner_;
  Vector fill_;
};

/// The moments of [X y] over each sample, for X narrow enough that the sums of every thread stay in cache.
std::vector<Moments> narrow_moments(const Operand& x, std::span<const Sample> samples, const Matrix& y);

}  // namespace riata
