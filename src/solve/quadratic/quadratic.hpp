#pragma once

#include "solve/certificate.hpp"
#include "solve/cost_model.hpp"

namespace riata {

/// The loss ‖ỹ − X̃β‖²/2W over some terms, at a current β: all that an iterative solver sees of the data.
/// H is its Hessian X̃ᵀX̃/W. It also serves as the local model of any other loss.
class Quadratic {
 public:
  virtual ~Quadratic() = default;
  /// Another β over the same data.
  [[nodiscard]] virtual std::unique_ptr<Quadratic> clone() const = 0;

  [[nodiscard]] Index size() const { return beta_.size(); }
  [[nodiscard]] const Vector& beta() const { return beta_; }
  [[nodiscard]] const Vector& curvature() const { return curvature_; }
  [[nodiscard]] const Vector& deviations() const { return deviations_; }
  [[nodiscard]] double y_deviation() const { return y_deviation_; }
  /// The current β with its gradient and loss.
  virtual Iterate iterate() = 0;
  virtual const Vector& gradient() = 0;
  [[nodiscard]] virtual double derivative(Index j) const = 0;
  /// A hint that term j comes next.
  virtual void prefetch(Index /*j*/) const {}
  virtual void set(Index j, double value) = 0;
  /// Starts afresh from β, which also sheds the rounding of earlier steps.
  virtual void assign(const Vector& beta) = 0;
  /// H[rows, columns]·v
  virtual Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) = 0;
  /// H[rows, columns]
  [[nodiscard]] virtual Matrix block(IndexSpan rows, IndexSpan columns) const = 0;

  /// ỹ − X̃β, where it is held; else empty.
  [[nodiscard]] virtual Vector residual() const { return {}; }

  [[nodiscard]] virtual cost::Step costs(IndexSpan terms) const = 0;

 protected:
  Quadratic(Vector curvature, double y_squares);

  Vector beta_;
  Vector curvature_;
  Vector deviations_;
  double y_deviation_;
};

/// What a solver made of its turn with a Quadratic.
struct Effort {
  Index iterations = 0;
  bool finished = false;  ///< False if another method should go on from here.
};

/// Backed by a Gram matrix, which it borrows.
class GramQuadratic final : public Quadratic {
 public:
  GramQuadratic(const ConstMatrixRef& gram, Vector xy, double y_squares);

  [[nodiscard]] std::unique_ptr<Quadratic> clone() const override { return std::make_unique<GramQuadratic>(*this); }
  Iterate iterate() override { return gram_iterate(beta_, gradient_, xy_, y_squares_, deviations_); }
  const Vector& gradient() override { return gradient_; }
  [[nodiscard]] double derivative(Index j) const override { return gradient_[j]; }
  void set(Index j, double value) override;
  void assign(const Vector& beta) override;
  Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) override;
  [[nodiscard]] Matrix block(IndexSpan rows, IndexSpan columns) const override { return gram_(rows, columns); }
  [[nodiscard]] cost::Step costs(IndexSpan /*terms*/) const override { return {}; }

 private:
  ConstMatrixRef gram_;
  Vector xy_;
  double y_squares_;
  Vector gradient_;
  std::vector<const double*> used_columns_;
  std::vector<double> used_factors_;
};

/// Backed by the residual and some columns of X̃, where a Gram matrix would cost more. Dense columns are gathered,
/// unless `gathered` holds them already.
std::unique_ptr<Quadratic> make_residual_quadratic(Rows& rows, Index target, IndexSpan terms,
                                                   const Matrix* gathered = nullptr);

}  // namespace riata
