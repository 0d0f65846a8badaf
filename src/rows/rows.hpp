#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>

#include "design/design.hpp"
#include "linalg/doubled.hpp"
#include "riata/path.hpp"

namespace riata {

class Curvature;
class Loss;
class RowSums;
struct SparseTerms;

/// Moments hold the product of each target with every other, which no fit needs. More targets than this stay out.
inline constexpr Index most_summed_targets = 16;

/// The rows of one fit or one test, behind operations whose results do not grow with their number. They may be in
/// memory, summed into Moments, in a file or on a cluster.
///
/// X̃ and ỹ are X and y less their centres (the means, or 0 without an intercept), times √w. A missing cell of X
/// holds its term's mean. One thread uses them at a time.
class Rows {
 public:
  struct Shape {
    Index rows = 0;
    Index targets = 1;
    double stored = 0;      ///< Values in one pass over X.
    bool streamed = false;  ///< Every operation, however small, is a pass over a file or a round on a cluster.
    Layout layout = Layout::not_in_memory;

    [[nodiscard]] bool in_memory() const { return layout != Layout::not_in_memory; }
    [[nodiscard]] bool is_dense() const { return in_memory() && layout != Layout::sparse; }
  };

  struct Statistics {
    double weight = 0;    ///< W
    Vector mean;          ///< Of each term.
    Vector centre;        ///< The mean, or 0.
    Vector centre_error;  ///< What rounding took from it, or empty.
    Vector curvature;     ///< diag(X̃ᵀX̃)/W. Exactly 0 for a term that can explain nothing.
    Matrix correlations;  ///< X̃ᵀỹ/W, a column per target.
    Vector y_centre;
    Vector y_squares;  ///< ỹᵀỹ/W
  };

  /// Of the residual r = y − b − Xβ.
  struct Residual {
    Vector correlations;  ///< X̃ᵀ(√w·r)/W
    double mean = 0;
    double mean_square = 0;
  };

  /// Some linear predictors η = level + (x[terms] − centre)·slopes + offset. One with K outputs has K columns.
  struct Predictors {
    Indices terms;
    Matrix slopes;
    Vector levels;
  };

  /// A loss at one predictor. Over disjoint rows, all but the peak are weighted means of the parts' own.
  struct Evaluation {
    double loss = 0;
    Matrix gradient;  ///< A column for each output. Row 0 is the level's, and row 1 + j is term j's.
    double peak_curvature = 0;
    double error_squares = 0;  ///< Of the rows' own derivatives.
    double pearson = 0;        ///< As in `Loss::Sums`.
    double mean_offset = 0;
  };

  struct Errors {
    Vector mse;           ///< For each solution of a path.
    double variance = 0;  ///< Of the target, about its mean on these rows.
    double mean = 0;
    double weight = 0;  ///< W
    Vector deviance;    ///< Twice the mean loss, for each solution. For least squares it is the MSE.
    Vector metric;      ///< The one that was asked for. Empty for the deviance.
  };

  /// Rows that a fit learns from, and others that it only watches.
  struct HoldOut {
    std::unique_ptr<Rows> training;
    std::unique_ptr<const Sample> sample;  ///< The others,
    std::shared_ptr<RowSums> held_out;     ///< with the centres and fill values of `training`.
  };

  Rows(const Terms& terms, const Shape& shape, bool intercept) : terms_(terms), shape_(shape), intercept_(intercept) {}
  virtual ~Rows() = default;

  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool intercept() const { return intercept_; }
  /// Readings of X so far. Parts of one add up.
  [[nodiscard]] Index passes() const { return static_cast<Index>(std::ceil(passes_)); }
  void count_pass(double share = 1) { passes_ += share; }

  /// One pass, unless `gram` came first.
  const Statistics& statistics();
  /// X̃ᵀX̃/W in its leading rows and columns, from one pass.
  const Matrix& gram();
  /// The Gram matrix costs no further pass.
  [[nodiscard]] virtual bool has_gram() const { return gram_.size() > 0; }

  /// X̃[:, left]ᵀ·X̃[:, right]/W.
  virtual Matrix cross(IndexSpan left, IndexSpan right) = 0;
  /// Of the squared loss at each column of B, in one pass: X̃ᵀ(X̃[:, columns]·B − ỹ)/W.
  virtual Matrix gradients(Index target, IndexSpan columns, const Matrix& b) = 0;
  /// Any loss of the targets from `target` on, at each of the predictors, in one pass.
  virtual std::vector<Evaluation> evaluate(const Loss& loss, Index target, const Predictors& at);
  /// Its Hessian at one predictor, over the K levels and then some coefficients, where term j's for output k is
  /// j·K + k. They ascend. An estimate from about `share` of the rows will do.
  virtual Matrix hessian(const Loss& loss, Index target, const Predictors& at, IndexSpan coefficients, double share);
  /// Weighted errors on these rows of a path that was fitted to others, whose means fill the missing cells.
  virtual Errors errors(const Path& path, Index target, Metric metric) = 0;

  /// The same as a Model would predict: a level that the path's rows lacked gets its column's average effect.
  Errors held_out_errors(Path path, Index target, Metric metric = Metric::deviance);

  /// R, of at most as many rows as columns, with RᵀR = [X̃ ỹ]ᵀ[X̃ ỹ]/W: found by QR, so with twice the digits.
  /// Empty where the rows cannot be read again.
  virtual std::optional<Matrix> triangular_factor() { return std::nullopt; }
  /// In doubled precision. Empty where the rows cannot be read again.
  virtual std::optional<Residual> precise_residual(Index /*target*/, double /*intercept*/, const Vector& /*beta*/) {
    return std::nullopt;
  }
  /// X̃ and one column of ỹ, to be summed over in any order. It refers to these rows. Null where they are not at hand.
  virtual std::unique_ptr<RowSums> row_sums(Index target);
  /// Sets aside about this share: whole groups if there are groups, the latest rows if there are times, and else rows
  /// at random. All null where the rows are not at hand.
  virtual HoldOut hold_out(Index /*target*/, double /*share*/, std::uint64_t /*seed*/) { return {}; }
  /// Σ w·u·uᵀ in doubled precision, where u is the centred terms, the centred target and 1. It needs `unsummed` rows.
  virtual std::optional<DoubledMatrix> precise_products(Index /*target*/, IndexSpan /*terms*/) { return std::nullopt; }
  /// The same rows where these are only their sums. Null if they cannot be read again.
  virtual Rows* unsummed() { return this; }

  /// The rest hold a value for each row, so they need `shape().in_memory()`.

  /// A compact copy of these rows that has only some terms, which ascend. Its targets are these rows' own.
  virtual std::unique_ptr<Rows> narrowed(IndexSpan terms);
  /// A loss's Hessian with respect to η, at one predictor.
  virtual std::unique_ptr<Curvature> curvature(const Loss& loss, Index target, const Predictors& at);
  /// √w
  virtual Vector root_weights();
  /// ỹ
  virtual Vector centred_target(Index target);
  /// X̃[:, columns]·B
  virtual Matrix multiply(IndexSpan columns, const Matrix& b);
  /// X̃ᵀ·R/W, in one pass.
  virtual Matrix correlate(const Matrix& r);
  /// Some rows of that, for a part of a pass.
  virtual Matrix correlate_columns(IndexSpan columns, const Matrix& r);
  /// X̃·diag(scale²)·X̃ᵀ, in one pass.
  virtual Matrix row_gram(const Vector& scale);
  /// Writes X̃[:, columns] to `out`.
  virtual void read_columns(IndexSpan columns, MatrixRef out);
  /// The same of sparse X, left sparse.
  virtual SparseTerms sparse_columns(IndexSpan columns);
  /// The same without rounding. Term `terms().count + t` is target t.
  virtual DoubledMatrix precise_columns(IndexSpan columns);

  /// Some centre is so large beside its spread that taking it off a sum, and not off each cell, would lose digits.
  bool has_large_offsets();

 protected:
  /// Of the terms and targets, with missing cells filled. The moments may leave out all the targets.
  virtual Marginals read_marginals() = 0;
  virtual Moments read_moments() = 0;
  Matrix gradients_from_gram(Index target, IndexSpan columns, const Matrix& b);
  void adopt(Statistics statistics) { statistics_ = std::move(statistics); }

 private:
  void set_statistics(Marginals marginals);

  const Terms& terms_;
  Shape shape_;
  bool intercept_;
  double passes_ = 0;
  std::optional<Statistics> statistics_;
  Matrix gram_;
};

/// The terms that any solution of a path uses, and their coefficients with a column per solution and output.
struct PathCoefficients {
  Indices terms;
  Matrix values;
  Vector intercepts;

  PathCoefficients(std::span<const Solution> solutions, Index term_count);
};

}  // namespace riata
