// Tests of the residuals: equal variance, a straight mean, independence and normality.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "infer/distributions.hpp"
#include "infer/regression.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

using Test = Diagnosis::Test;

/// A share of a sum of squares below which there is only rounding.
constexpr double negligible = 1e-12;

/// The columns whose regressions on the terms make the tests. One pass over X serves them all.
enum Probe : std::uint8_t {
  square,    ///< √w times the square of the fitted value, in standard units.
  cube,      ///< The same for its cube.
  residual,  ///< Scaled to a mean square of 1.
  excess,    ///< Its square, less 1.
  probe_count,
};

/// `fitted` becomes the fitted values in standard units.
Matrix make_probes(const Regression& fit, Vector& fitted) {
  const Sample& sample = fit.view.sample();
  const double noise = std::sqrt(fit.squares / fit.rows());
  const double spread = fit.explained.norm() / std::sqrt(fit.view.statistics().weight);
  Matrix probes(sample.size, probe_count);
  fitted.resize(sample.size);
  for_rows(sample.size, [&](Index i) {
    const double weighted = spread > 0 ? fit.explained[i] / spread : 0;
    fitted[i] = weighted / std::sqrt(sample.weight(i));
    probes(i, square) = weighted * fitted[i];
    probes(i, cube) = probes(i, square) * fitted[i];
    probes(i, residual) = fit.residuals[i] / noise;
    probes(i, excess) = probes(i, residual) * probes(i, residual) - 1;
  });
  return probes;
}

/// Koenker's (1981) test: n·R² from regressing the squared residuals on something.
class VarianceTest {
 public:
  explicit VarianceTest(const ConstVectorRef& excess)
      : excess_(excess), n_(static_cast<double>(excess.size())), total_(excess.squaredNorm()) {}

  [[nodiscard]] const ConstVectorRef& excess() const { return excess_; }

  [[nodiscard]] Test test(double explained, Index df) const {
    const bool saturated = df + 1 >= excess_.size();
    if (saturated || total_ < negligible * n_) return {};
    return chi_squared_test(n_ * explained / total_, static_cast<double>(df));
  }

  /// The standard deviation of the variance over the rows, less what chance alone would show.
  [[nodiscard]] double size(const Test& test) const { return std::sqrt((test.statistic - test.df) * total_) / n_; }

 private:
  ConstVectorRef excess_;
  double n_;
  double total_;
};

Index white_regressors(const Basis& basis) { return basis.size() * (basis.size() + 1) / 2; }

bool wants_white(std::optional<bool> asked, const Basis& basis, double rows) {
  constexpr Index most_regressors = 2016;       // Those of 62 terms. Their eigenvalues take a few seconds.
  constexpr Index most_cheap_regressors = 136;  // 15 terms.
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
    Matrix z(count + 1, q.cols());
    for (Index i = 0; i < q.cols(); ++i) {
      for (Index a = q.rows(), top = 0; a > 0; top += a--) z.col(i).segment(top, a) = q(a - 1, i) * q.col(i).head(a);
      z(count, i) = variance.excess()[first + i];
    }
    sums[task] += gram(Operand::of(z).transposed());
  });
  for (Index task = 1; task < map.tasks(); ++task) sums[0] += sums[task];

  // Indicators make many of the products redundant, and those must not count as degrees of freedom.
  Matrix vectors = sums[0].topLeftCorner(count, count);
  const Vector values = symmetric_eigen(vectors);
  const Index rank = (values.array() > negligible * values[count - 1]).count();
  const Vector along = inner_product(vectors.rightCols(rank), sums[0].col(count).head(count));
  return variance.test(along.cwiseAbs2().cwiseQuotient(values.tail(rank)).sum(), rank - 1);
}

/// `basis` spans the model's terms and a constant, without weights. `along` holds the excess's coordinates in it.
void test_variance(const Basis& basis, const Vector& along, const VarianceTest& variance, std::optional<bool> white,
                   Diagnosis& found) {
  found.breusch_pagan = variance.test(along.squaredNorm(), basis.size() - 1);
  const auto rows = static_cast<double>(variance.excess().size());
  if (wants_white(white, basis, rows)) found.white = white_test(basis, variance);
}

/// The weights are already in the residuals, which should now be alike in every row.
void test_variance_unweighted(const Regression& fit, const VarianceTest& variance, std::optional<bool> white,
                              Diagnosis& found) {
  const Sample& sample = fit.view.sample();
  Dataset::Contents filled;
  filled.design = filled_design(fit.view.data(), fit.view.statistics().mean);
  filled.terms.count = fit.view.terms().count;
  filled.y = fit.view.data().y;
  MemoryRows plain(filled, {sample.size, sample.rows, {}}, true);
  const Basis basis(plain, fit.basis->terms());
  test_variance(basis, basis.coordinates(variance.excess()), variance, white, found);
}

/// The F test of adding the square and the cube of the fitted values.
Test reset_test(const Regression& fit, const Matrix& probes, const Matrix& coordinates) {
  const Matrix whole = gram(Operand::of(probes));
  Eigen::Matrix4d left = whole - gram(Operand::of(coordinates));
  const double before = left(residual, residual);
  double added = 0;
  for (const Probe power : {square, cube}) {
    // With few distinct fitted values, as from one text column, a power adds nothing.
    if (left(power, power) <= 100 * fit.basis->rounding() * whole(power, power)) continue;
    left -= (left.col(power) * left.row(power) / left(power, power)).eval();
    ++added;
  }
  const double df = fit.rows() - static_cast<double>(fit.basis->size()) - added;
  return f_test((before - left(residual, residual)) / added / (std::max(left(residual, residual), 0.0) / df), added,
                df);
}

void test_normality(const ConstVectorRef& residuals, Diagnosis& found) {
  const auto centred = residuals.array() - residuals.mean();
  const double variance = centred.square().mean();
  if (variance < negligible) return;
  found.skewness = centred.cube().mean() / std::pow(variance, 1.5);
  found.kurtosis = centred.square().square().mean() / (variance * variance);
  const double departure = std::pow(found.skewness, 2) + std::pow(found.kurtosis - 3, 2) / 4;
  found.jarque_bera = chi_squared_test(static_cast<double>(residuals.size()) * departure / 6, 2);
}

double durbin_watson(const ConstVectorRef& residuals) {
  const Index n = residuals.size();
  return (residuals.tail(n - 1) - residuals.head(n - 1)).squaredNorm() / residuals.squaredNorm();
}

Vector in_time_order(const MemoryRows& view, const ConstVectorRef& values) {
  Indices order = index_range(0, values.size());
  std::ranges::stable_sort(order, {}, [&](Index i) { return view.data().times[view.sample().row(i)]; });
  return values(order);
}

bool is_sorted_by_target(const MemoryRows& view) {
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
  const bool additive_noise = is_additive(diagnosis.family);
  if (white.value_or(false) && additive_noise) diagnosis.white = Diagnosis::Test{};
  if (fit.exact || std::isnan(diagnosis.sigma) || fit.rows() < 2) return {};
  Vector fitted;
  const Matrix probes = make_probes(fit, fitted);
  const VarianceTest variance(probes.col(excess));
  Evidence evidence{.sorted_by_target = is_sorted_by_target(fit.view)};
  if (diagnosis.family == Family::gaussian) test_normality(probes.col(residual), diagnosis);
  const bool timed = fit.view.data().times.size() > 0;
  diagnosis.durbin_watson =
      timed ? durbin_watson(in_time_order(fit.view, probes.col(residual))) : durbin_watson(probes.col(residual));

  fitted.array() -= fitted.mean();
  if (has_scale(diagnosis.family) && fitted.squaredNorm() > negligible * fit.rows()) {
    const double along = probes.col(excess).dot(fitted) / fitted.norm();
    diagnosis.variance_trend = variance.test(along * along, 1);
    evidence.variance_by_fit = std::copysign(variance.size(diagnosis.variance_trend), along);
  }
  if (!fit.basis) return evidence;

  const Matrix coordinates = fit.basis->coordinates(probes);
  const Test& reset = diagnosis.reset = reset_test(fit, probes, coordinates);
  evidence.curvature = 1 / (1 + reset.df_denominator / (reset.statistic * reset.df));
  if (!additive_noise) {
    evidence.curvature = 1 / (1 + fit.explained.squaredNorm() / (evidence.curvature * fit.squares));
    return evidence;
  }
  if (fit.view.sample().weights.size() == 0 && fit.view.intercept()) {
    test_variance(*fit.basis, coordinates.col(excess), variance, white, diagnosis);
  } else {
    test_variance_unweighted(fit, variance, white, diagnosis);
  }
  evidence.variance_by_terms = variance.size(diagnosis.breusch_pagan);
  if (diagnosis.white) evidence.variance_by_products = variance.size(*diagnosis.white);
  return evidence;
}

}  // namespace riata
