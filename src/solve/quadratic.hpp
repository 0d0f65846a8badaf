#pragma once

#include "solve/certificate.hpp"

namespace riata {

/// The loss ‖ỹ − X̃β‖²/2W over some terms, at a current β: all that an iterative solver sees of the data.
/// H is its Hessian X̃ᵀX̃/W, and a correlation is minus its slope.
class Quadratic {
 public:
  virtual ~Quadratic() = default;

  [[nodiscard]] Index size() const { return beta_.size(); }
  [[nodiscard]] const Vector& beta() const { return beta_; }
  [[nodiscard]] const Vector& curvature() const { return curvature_; }
  [[nodiscard]] const Vector& deviations() const { return deviations_; }
  /// The current β with its correlations and loss.
  Point point() { return {beta_, correlations(), loss(), deviations_, y_deviation_}; }

  [[nodiscard]] virtual double correlation(Index j) const = 0;
  virtual void set(Index j, double value) = 0;
  /// Starts afresh from β, which also sheds the rounding of earlier steps.
  virtual void assign(const Vector& beta) = 0;
  /// H[rows, columns]·v
  virtual Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) = 0;
  /// H itself, where it is held.
  [[nodiscard]] virtual const ConstMatrixRef* hessian() const { return nullptr; }
  /// Multiply-adds in one product with H, at the rate of dense ones.
  [[nodiscard]] virtual double product_cost() const = 0;

 protected:
  Quadratic(Vector curvature, double y_squares);
  virtual const Vector& correlations() = 0;
  [[nodiscard]] virtual double loss() const = 0;

  Vector beta_;
  Vector curvature_;
  Vector deviations_;
  double y_deviation_;
};

/// Backed by a Gram matrix, which it borrows.
class GramQuadratic final : public Quadratic {
 public:
  GramQuadratic(const ConstMatrixRef& gram, Vector xy, double y_squares);

  [[nodiscard]] double correlation(Index j) const override { return correlations_[j]; }
  void set(Index j, double value) override;
  void assign(const Vector& beta) override;
  Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) override;
  [[nodiscard]] const ConstMatrixRef* hessian() const override { return &gram_; }
  [[nodiscard]] double product_cost() const override { return static_cast<double>(gram_.size()); }

 private:
  const Vector& correlations() override { return correlations_; }
  [[nodiscard]] double loss() const override;

  ConstMatrixRef gram_;
  Vector xy_;
  double y_squares_;
  Vector correlations_;
  std::vector<const double*> used_columns_;
  std::vector<double> used_factors_;
};

/// Backed by the residual and some columns of X̃, where a Gram matrix would cost more.
std::unique_ptr<Quadratic> make_residual_quadratic(DataView& rows, Index target, IndexSpan terms);

}  // namespace riata
