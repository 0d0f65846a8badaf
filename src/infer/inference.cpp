// Standard errors and tests of the coefficients.
#include <algorithm>
#include <cmath>

#include "infer/distributions.hpp"
#include "infer/regression.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

using Standing = Diagnosis::Standing;

/// A share of a variance, or of a squared length, below which there is only rounding.
constexpr double negligible = 1e-10;

/// Orthonormal columns that span all that is orthogonal to the constraints, which are columns of about unit length.
Matrix orthogonal_complement(const Matrix& constraints) {
  Matrix vectors = gram(Operand::of(constraints).transposed());
  const Vector values = symmetric_eigen(vectors);
  return vectors.leftCols((values.array() < negligible).count());
}

/// Infinite where the statistics are z and χ².
double degrees_of_freedom(const Sweep& sweep, const Diagnosis& diagnosis) {
  if (!has_scale(diagnosis.family)) return infinity;
  return sweep.clusters > 0 ? static_cast<double>(sweep.clusters - 1) : diagnosis.residual_df;
}

/// Each output's coefficients of the independent terms and the intercept, with all that is needed to test them.
class Estimates {
 public:
  Estimates(const Regression& fit, const Equations& equations, const Sweep& sweep, const Diagnosis& diagnosis);

  void describe(Index position, double critical, Diagnosis::Estimate& estimate) const;
  /// Wald's test that all that can be estimated of the terms [begin, end) is zero. For classical least squares it
  /// equals the F test of dropping them.
  [[nodiscard]] Diagnosis::Test test(Index begin, Index end) const;
  [[nodiscard]] double df() const { return df_; }

 private:
  [[nodiscard]] Matrix constraints(const Indices& positions, Index begin, Index end) const;

  const Regression& fit_;
  const LeastSquares& least_squares_;
  const Diagnosis& diagnosis_;
  Index side_;  ///< Positions for each output.
  double df_;
  // What follows is in units of `lengths_`, in which each coefficient has the classical variance σ².
  Vector lengths_;
  Matrix covariance_;
  Vector coefficients_;  ///< Of the solution whose dependent terms are zero.
  Matrix unseen_pulls_;  ///< How each row of leverage 1 moves the coefficients, unseen by a robust estimator.
};

Estimates::Estimates(const Regression& fit, const Equations& equations, const Sweep& sweep, const Diagnosis& diagnosis)
    : fit_(fit),
      least_squares_(fit.basis->fit()),
      diagnosis_(diagnosis),
      side_(equations.to_coefficients.rows() / fit.intercepts.size()),
      df_(degrees_of_freedom(sweep, diagnosis)),
      lengths_(equations.to_coefficients.rowwise().norm()),
      coefficients_(Vector::Zero(lengths_.size())),
      unseen_pulls_(lengths_.size(), 0) {
  lengths_ = (lengths_.array() > 0).select(lengths_, 1);
  const Matrix map = (lengths_.cwiseInverse().asDiagonal() * equations.to_coefficients).transpose();
  for (Index output = 0; output < fit.intercepts.size(); ++output) {
    const auto beta = fit.beta.segment(output * fit.view.terms().count, fit.view.terms().count);
    auto own = coefficients_.segment(output * side_, std::ssize(least_squares_.basis));
    own = beta(least_squares_.basis);
    for (Index d = 0; d < std::ssize(least_squares_.dependent); ++d) {
      own += beta[least_squares_.dependent[d]] * least_squares_.combination.col(d);
    }
  }
  coefficients_.array() /= lengths_.array();
  if (sweep.covariance.size() == 0) {
    covariance_ = diagnosis.sigma * diagnosis.sigma * gram(Operand::of(map));
    return;
  }
  covariance_ = inner_product(map, inner_product(sweep.covariance, map));
  Indices forced;
  for (Index i = 0; i < sweep.leverage.size(); ++i) {
    if (sweep.leverage[i] == 1) forced.push_back(i);
  }
  if (!forced.empty()) unseen_pulls_ = inner_product(map, equations.at(forced).directions);
}

void Estimates::describe(Index position, double critical, Diagnosis::Estimate& estimate) const {
  if (estimate.standing != Standing::estimated) return;
  estimate.std_error = lengths_[position] * std::sqrt(std::max(covariance_(position, position), 0.0));
  if (unseen_pulls_.row(position).squaredNorm() > negligible) {
    estimate.standing = Standing::single_row;
    return;
  }
  estimate.lower = estimate.coefficient - critical * estimate.std_error;
  estimate.upper = estimate.coefficient + critical * estimate.std_error;
  // A term that is constant within each cluster, beside an indicator of each, has a clustered variance of zero.
  if (fit_.exact || covariance_(position, position) < negligible * negligible * fit_.squares / fit_.rows()) return;
  estimate.t = estimate.coefficient / estimate.std_error;
  estimate.p_value = t_p_value(estimate.t, df_);
}

/// The directions in which the data leaves the coefficients at `positions` free: dependences that reach beyond the
/// terms under test, and the pulls of rows of leverage 1.
Matrix Estimates::constraints(const Indices& positions, Index begin, Index end) const {
  const Index dependences = std::ssize(least_squares_.dependent);
  const Index outputs = fit_.intercepts.size();
  Matrix found = Matrix::Zero(std::ssize(positions), outputs * dependences + unseen_pulls_.cols());
  for (Index d = 0; d < dependences; ++d) {
    if (least_squares_.dependent[d] >= begin && least_squares_.dependent[d] < end) continue;
    for (Index output = 0; output < outputs; ++output) {
      Vector free = Vector::Zero(lengths_.size());
      free.segment(output * side_, least_squares_.combination.rows()) = least_squares_.combination.col(d);
      found.col(d * outputs + output) = free(positions).cwiseQuotient(lengths_(positions)).normalized();
    }
  }
  found.rightCols(unseen_pulls_.cols()) = unseen_pulls_(positions, Eigen::all);
  return found;
}

Diagnosis::Test Estimates::test(Index begin, Index end) const {
  Indices positions;
  for (Index k = 0; k < std::ssize(least_squares_.basis); ++k) {
    if (least_squares_.basis[k] < begin || least_squares_.basis[k] >= end) continue;
    for (Index output = 0; output < fit_.intercepts.size(); ++output) {
      const Standing standing = diagnosis_.terms[fit_.slot(output, k)].standing;
      if (standing == Standing::separated) return {};
      if (standing != Standing::uninformed) positions.push_back(output * side_ + k);
    }
  }
  if (positions.empty() || fit_.exact) return {};
  Vector values = coefficients_(positions);
  Matrix covariance = covariance_(positions, positions);
  if (const Matrix free = constraints(positions, begin, end); !free.isZero(negligible)) {
    const Matrix contrasts = orthogonal_complement(free);
    values = inner_product(contrasts, values);
    covariance = inner_product(contrasts, inner_product(covariance, contrasts));
  }
  const Index count = values.size();
  Cholesky factor;
  const bool singular =
      count == 0 || !factor.append_from(covariance, index_range(0, count), std::vector<double>(count)).empty();
  if (singular) return {};
  factor.forward(values.data());
  return f_test(values.squaredNorm() / static_cast<double>(count), static_cast<double>(count), df_);
}

/// From the sums of squares, which keep their digits where the covariance is too ill-conditioned to invert.
Diagnosis::Test classical_overall_test(const Regression& fit, double df) {
  if (fit.exact) return {};
  const auto slopes = static_cast<double>(fit.basis->terms().size());
  return f_test(fit.explained.squaredNorm() / slopes / (fit.squares / df), slopes, df);
}

}  // namespace

void infer(const Regression& fit, const Equations& equations, const Sweep& sweep, Diagnosis& diagnosis) {
  diagnosis.clusters = sweep.clusters;
  for (const Input& input : fit.view.data().encoding->inputs) {
    if (!input.categorical()) continue;
    diagnosis.text_columns.push_back({input.name, input.first_term, input.first_term + input.width()});
  }
  if (std::isnan(diagnosis.sigma) || equations.width() == 0) return;

  const Estimates estimates(fit, equations, sweep, diagnosis);
  const double critical = t_critical(1 - diagnosis.confidence, estimates.df());
  const Index side = equations.to_coefficients.rows() / fit.intercepts.size();
  for (Index k = 0; k < equations.to_coefficients.rows(); ++k) {
    if (auto* estimate = estimate_at(diagnosis, fit.slot(k / side, k % side)))
      estimates.describe(k, critical, *estimate);
  }
  for (Diagnosis::ColumnTest& column : diagnosis.text_columns) column.test = estimates.test(column.begin, column.end);

  const bool by_squares = diagnosis.least_squares && diagnosis.covariance == Covariance::classical;
  diagnosis.f_test =
      by_squares ? classical_overall_test(fit, estimates.df()) : estimates.test(0, fit.view.terms().count);
}

}  // namespace riata
