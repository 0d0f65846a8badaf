// Tests of the residuals: equal variance, a straight mean, independence and normality.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "diagnose/distributions.hpp"
#include "diagnose/regression.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

using Test = Diagnosis::Test;

/// A share of a sum of squares below which there is only rounding.
constexpr double negligible = 1e-12;

/// Koenker's (1981) test: n·R² from regressing the squared residuals on something.
class VarianceTest {
 public:
  /// The residuals have a mean square of 1.
  explicit VarianceTest(const Vector& residuals)
      : excess_(residuals.array().square() - 1), n_(static_cast<double>(residuals.size())) {
    excess_.array() -= excess_.mean();
    total_ = excess_.squaredNorm();
  }

  /// The squared residuals less their mean.
  [[nodiscard]] const Vector& excess() const { return excess_; }

  [[nodiscard]] Test test(double explained, Index df) const {
    const bool saturated = df + 1 >= excess_.size();
    if (saturated || total_ < negligible * n_) return {};
    return chi_squared_test(n_ * explained / total_, static_cast<double>(df));
  }

  /// The standard deviation of the variance over the rows, less what chance alone would show.
  [[nodiscard]] double size(const Test& test) const { return std::sqrt((test.statistic - test.df) * total_) / n_; }

 private:
  Vector excess_;
  double n_;
  double total_;
};

Index white_regressors(const Basis& basis) { return basis.size() * (basis.size() + 1) / 2; }

bool wants_white(std::optional<bool> asked, const Basis& basis, double rows) {
  constexpr Index most_regressors = 2016;  // Those of 62 terms. Their eigenvalues take a few seconds.
  constexpr Index most_cheap_regressors = 250;
  constexpr double most_cheap_work = 5e8;
  const Index count = white_regressors(basis);
  if (!asked) return count <= most_cheap_regressors && rows * static_cast<double>(count * count) <= most_cheap_work;
  if (*asked && count > most_regressors) {
    fail("White's test takes at most 62 terms, and the model has {}; Breusch-Pagan's has no limit", basis.size() - 1);
  }
  return *asked;
}

/// The products of the columns of Q, one of which is constant, span the terms, their squares and their products.
Test white_test(const Basis& basis, const VarianceTest& variance) {
  const Index count = white_regressors(basis);
  const RowMap map = basis.rows();
  std::vector<Matrix> sums(map.tasks(), Matrix::Zero(count + 1, count + 1));
  map.for_each_block([&](Index task, Index first, const Matrix& q) {
    Matrix z(q.rows(), count + 1);
    Index column = 0;
    for (Index a = 0; a < q.cols(); ++a) {
      for (Index b = a; b < q.cols(); ++b) z.col(column++) = q.col(a).cwiseProduct(q.col(b));
    }
    z.col(count) = variance.excess().segment(first, q.rows());
    sums[task] += gram(Operand::of(z));
  });
  for (Index task = 1; task < map.tasks(); ++task) sums[0] += sums[task];

  // Indicators make many of the products redundant, and those must not count as degrees of freedom.
  Matrix vectors = sums[0].topLeftCorner(count, count);
  const Vector values = symmetric_eigen(vectors);
  const Index rank = (values.array() > negligible * values[count - 1]).count();
  const Vector along = inner_product(vectors.rightCols(rank), sums[0].col(count).head(count));
  return variance.test(along.cwiseAbs2().cwiseQuotient(values.tail(rank)).sum(), rank - 1);
}

/// `basis` spans the model's terms and a constant, without weights.
void test_variance_by_terms(const Basis& basis, const VarianceTest& variance, std::optional<bool> white,
                            Diagnosis& found) {
  found.breusch_pagan = variance.test(basis.coordinates(variance.excess()).squaredNorm(), basis.size() - 1);
  if (wants_white(white, basis, static_cast<double>(variance.excess().size())))
    found.white = white_test(basis, variance);
}

void test_variance_by_terms(const Regression& fit, const VarianceTest& variance, std::optional<bool> white,
                            Diagnosis& found) {
  const Sample& sample = fit.view.sample();
  if (sample.weights.size() == 0 && fit.view.intercept()) {
    test_variance_by_terms(*fit.basis, variance, white, found);
    return;
  }
  // The weights are already in the residuals, which should now be alike in every row.
  const Dataset::Contents filled{.design = filled_design(fit.view.data(), fit.view.statistics().mean),
                                 .terms = {.count = fit.beta.size()},
                                 .y = fit.view.data().y};
  DataView plain(filled, {sample.size, sample.rows, {}}, true);
  test_variance_by_terms(Basis(plain, fit.basis->terms()), variance, white, found);
}

/// The F test of adding the square and the cube of the fitted values, which are given in standard units.
Test reset_test(const Regression& fit, const Vector& fitted, const Vector& residuals) {
  Matrix columns(residuals.size(), 3);
  columns.col(0) = fit.view.sample().roots().cwiseProduct(fitted.cwiseAbs2());
  columns.col(1) = columns.col(0).cwiseProduct(fitted);
  columns.col(2) = residuals;
  const Matrix whole = gram(Operand::of(columns));
  Eigen::Matrix3d left = whole - gram(Operand::of(fit.basis->coordinates(columns)));
  const double before = left(2, 2);
  double added = 0;
  for (Index power = 0; power < 2; ++power) {
    // With few distinct fitted values, as from one text column, a power adds nothing.
    if (left(power, power) <= 100 * fit.basis->rounding() * whole(power, power)) continue;
    left -= (left.col(power) * left.row(power) / left(power, power)).eval();
    ++added;
  }
  const double df = fit.rows() - static_cast<double>(fit.basis->size()) - added;
  return f_test((before - left(2, 2)) / added / (std::max(left(2, 2), 0.0) / df), added, df);
}

void test_normality(const Vector& residuals, Diagnosis& found) {
  const Eigen::ArrayXd centred = residuals.array() - residuals.mean();
  const double variance = centred.square().mean();
  if (variance < negligible) return;
  found.skewness = centred.cube().mean() / std::pow(variance, 1.5);
  found.kurtosis = centred.square().square().mean() / (variance * variance);
  const double departure = std::pow(found.skewness, 2) + std::pow(found.kurtosis - 3, 2) / 4;
  found.jarque_bera = chi_squared_test(static_cast<double>(residuals.size()) * departure / 6, 2);
}

/// In the order of the data's times, or else of its rows.
double durbin_watson(const Regression& fit, Vector residuals) {
  const Index n = residuals.size();
  if (const Vector& times = fit.view.data().times; times.size() > 0) {
    Indices order = index_range(0, n);
    std::ranges::stable_sort(order, {}, [&](Index i) { return times[fit.view.sample().row(i)]; });
    residuals = residuals(order).eval();
  }
  return (residuals.tail(n - 1) - residuals.head(n - 1)).squaredNorm() / residuals.squaredNorm();
}

bool is_sorted_by_target(const DataView& view) {
  bool rises = true;
  bool falls = true;
  for (Index i = 1; i < view.sample().size && (rises || falls); ++i) {
    const double step = view.data().y(view.sample().row(i), 0) - view.data().y(view.sample().row(i - 1), 0);
    rises &= step >= 0;
    falls &= step <= 0;
  }
  return (rises || falls) && view.data().times.size() == 0;
}

}  // namespace

Evidence test_assumptions(const Regression& fit, std::optional<bool> white, Diagnosis& diagnosis) {
  if (white.value_or(false)) diagnosis.white.emplace();
  if (fit.exact || std::isnan(diagnosis.sigma) || fit.rows() < 2) return {};
  const Vector residuals = fit.residuals / std::sqrt(fit.squares / fit.rows());
  const VarianceTest variance(residuals);
  Evidence evidence{.sorted_by_target = is_sorted_by_target(fit.view)};
  test_normality(residuals, diagnosis);
  diagnosis.durbin_watson = durbin_watson(fit, residuals);
  if (fit.basis) {
    test_variance_by_terms(fit, variance, white, diagnosis);
    evidence.variance_by_terms = variance.size(diagnosis.breusch_pagan);
    if (diagnosis.white) evidence.variance_by_products = variance.size(*diagnosis.white);
  }

  const double spread = fit.explained.norm() / std::sqrt(fit.view.statistics().weight);
  if (spread == 0) return evidence;
  const Vector fitted = fit.explained.cwiseQuotient(fit.view.sample().roots()) / spread;
  const Vector centred = fitted.array() - fitted.mean();
  if (centred.squaredNorm() > negligible * fit.rows()) {
    const double along = variance.excess().dot(centred) / centred.norm();
    diagnosis.variance_trend = variance.test(along * along, 1);
    evidence.variance_by_fit = std::copysign(variance.size(diagnosis.variance_trend), along);
  }
  if (fit.basis) {
    const Test& reset = diagnosis.reset = reset_test(fit, fitted, residuals);
    evidence.curvature = 1 / (1 + reset.df_denominator / (reset.statistic * reset.df));
  }
  return evidence;
}

}  // namespace riata
