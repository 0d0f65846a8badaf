#pragma once

#include "solve/certificate.hpp"

namespace riata {

/// The loss ‖ỹ − X̃β‖²/2W over some terms, at a current β: all that an iterative solver sees of the data.
/// H is its Hessian X̃ᵀX̃/W, and a correlation is minus its slope.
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
  /// The current β with its correlations and loss.
  Point point() { return {beta_, correlations(), loss(), deviations_, y_deviation_}; }

  [[nodiscard]] virtual double correlation(Index j) const = 0;
  /// A hint that term j comes next.
  virtual void foresee(Index /*j*/) const {}
  virtual void set(Index j, double value) = 0;
  /// Starts afresh from β, which also sheds the rounding of earlier steps.
  virtual void assign(const Vector& beta) = 0;
  /// H[rows, columns]·v
  virtual Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) = 0;
  /// H[rows, columns]
  [[nodiscard]] virtual Matrix block(IndexSpan rows, IndexSpan columns) const = 0;

  /// ỹ − X̃β, where it is held; else empty.
  [[nodiscard]] virtual Vector residual() const { return {}; }

  /// Costs are counted in the multiply-adds of a dense matrix-vector product.
  struct Costs {
    static constexpr double affordable = 7e7;  ///< Some ten milliseconds, which an exact answer is worth.

    double product = 0;       ///< Of H with a vector.
    double factor = 0;        ///< Of computing and factoring H for these terms.
    bool factor_wins = true;  ///< It beats iteration at the usual rate of convergence.
  };
  [[nodiscard]] virtual Costs costs(IndexSpan terms) const = 0;

 protected:
  Quadratic(Vector curvature, double y_squares);
  virtual const Vector& correlations() = 0;
  [[nodiscard]] virtual double loss() const = 0;

  Vector beta_;
  Vector curvature_;
  Vector deviations_;
  double y_deviation_;
};

/// What a solver made of its turn with a Quadratic.
struct Progress {
  Index iterations = 0;
  bool finished = false;  ///< False if another method should go on from here.
};

/// Backed by a Gram matrix, which it borrows.
class GramQuadratic final : public Quadratic {
 public:
  GramQuadratic(const ConstMatrixRef& gram, Vector xy, double y_squares);

  [[nodiscard]] std::unique_ptr<Quadratic> clone() const override { return std::make_unique<GramQuadratic>(*this); }
  [[nodiscard]] double correlation(Index j) const override { return correlations_[j]; }
  void set(Index j, double value) override;
  void assign(const Vector& beta) override;
  Vector times(IndexSpan rows, IndexSpan columns, const Vector& v) override;
  [[nodiscard]] Matrix block(IndexSpan rows, IndexSpan columns) const override { return gram_(rows, columns); }
  [[nodiscard]] Costs costs(IndexSpan /*terms*/) const override { return {}; }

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

/// Backed by the residual and some columns of X̃, where a Gram matrix would cost more. Dense columns are gathered,
/// unless `gathered` holds them already.
std::unique_ptr<Quadratic> make_residual_quadratic(MemoryRows& rows, Index target, IndexSpan terms,
                                                   const Matrix* gathered = nullptr);

}  // namespace riata
