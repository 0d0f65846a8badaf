#pragma once

#include "design/row_sums.hpp"
#include "loss/loss.hpp"
#include "rows/rows.hpp"

namespace riata::descent {

/// The empirical risk: the mean loss of some rows, as a function of the parameters that a descent moves.
///
/// Those of least squares are β, whose intercept follows from the centres. Any other loss has the K coefficients of
/// each term in turn and then, with an intercept, the K levels: they are the coefficients of a column of ones.
class Risk {
 public:
  /// `statistics` are those that centre the rows. A null loss is least squares. All three must outlive it.
  Risk(RowSums& rows, const Rows::Statistics& statistics, Index target, const Loss* loss, bool intercept);

  [[nodiscard]] RowSums& rows() const { return rows_; }
  [[nodiscard]] bool is_quadratic() const { return loss_ == nullptr; }
  [[nodiscard]] Index outputs() const { return outputs_; }
  [[nodiscard]] Index coefficients() const { return rows_.terms() * outputs_; }
  [[nodiscard]] Index levels() const { return levels_; }
  /// Of each parameter's column.
  [[nodiscard]] Vector variances() const;
  /// A large change in η: the target's deviation, or 1 where there is a link.
  [[nodiscard]] double unit() const { return unit_; }

  /// One pass. A loss that is not finite comes back as infinity.
  EvaluatedPoint evaluate(Vector parameters);
  /// The weighted sum of the gradients of the first `count` visits, less that at the anchor if there is one. It lasts
  /// until the next call.
  const Vector& gradient(std::span<const Visit> visits, Index count, const Vector& at, const EvaluatedPoint* anchor);

  /// Near a point, the loss is like a squared one in which each row's weight is multiplied by its curvature. This
  /// finds those curvatures, in one pass. For least squares they are all 1, and none is kept.
  void measure(const Vector& at);
  [[nodiscard]] const Vector& curvatures() const { return curvatures_; }
  [[nodiscard]] double mean_curvature() const { return mean_curvature_; }

  enum class Evidence : std::uint8_t {
    complete,  ///< A class that these rows lack has no probability.
    partial,   ///< More rows will come, so it has a little.
  };
  /// These coefficients, and then about the best levels for them.
  Vector with_levels(Vector coefficients, Evidence evidence);

 private:
  /// Of some rows of the design.
  void fill(Response& response, IndexSpan rows, std::span<const double> weights) const;
  [[nodiscard]] Response whole_response() const;
  /// η for all the rows.
  Matrix predictors(const Vector& at, const Response& response);
  [[nodiscard]] Vector curvatures_at(const Response& response, const Matrix& eta, const Matrix& gradient) const;

  struct Worker {
    Response response;
    Loss::Sums sums;
    Vector level_gradient;
  };

  RowSums& rows_;
  const Rows::Statistics& statistics_;
  const Loss* loss_;
  Index outputs_;
  Index levels_;
  double unit_ = 1;
  Vector curvatures_;
  double mean_curvature_ = 1;
  std::vector<Worker> workers_;
  Matrix slopes_;
  Vector scratch_;
};

/// The solution at these parameters of a loss other than the squared one, without a certificate.
Solution solution_at(const Vector& parameters, const Vector& centre, Index outputs, double lambda, double loss);

/// Null for least squares. Throws for a loss that descent cannot follow.
std::unique_ptr<const Loss> loss_to_descend(const Options& options);

}  // namespace riata::descent
