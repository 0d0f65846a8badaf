// Measures of the fit and of each row, after Belsley, Kuh and Welsch (1980).
#include <array>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "base/run.hpp"
#include "infer/regression.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

bool wants_dfbetas(std::optional<bool> asked, double cells) {
  constexpr double most_cheap = 1e6;
  constexpr double most = 5e8;  // 4 GB.
  if (asked.value_or(false) && cells > most) {
    fail("DFBETAS would be {:.0f} numbers, and the limit is {:.0f}; use fewer rows or terms", cells, most);
  }
  return asked.value_or(cells <= most_cheap);
}

void measure_whole(const Regression& fit, const Vector& leverage, Diagnosis& found) {
  const Rows::Statistics& statistics = fit.view.statistics();
  const double n = fit.rows();
  found.parameters = found.least_squares ? static_cast<double>(fit.basis->size()) : leverage.sum();
  found.residual_df = n - found.parameters;
  found.deviance = fit.squares;
  found.null_deviance = statistics.weight * statistics.y_squares[0];
  constexpr double least_df = 1e-6;  // A sum of leverages is not exact.
  const bool has_noise = !(found.residual_df < least_df);
  if (has_noise) found.sigma = std::sqrt(fit.squares / (std::isnan(found.residual_df) ? n : found.residual_df));
  if (statistics.y_squares[0] > 0) found.r2 = 1 - found.deviance / found.null_deviance;
  if (has_noise) found.adjusted_r2 = 1 - (1 - found.r2) * (n - (fit.view.intercept() ? 1 : 0)) / found.residual_df;
  if (fit.exact || !has_noise) return;
  const double log_weights = fit.view.sample().weights.array().log().sum();
  found.log_likelihood = (log_weights - n * (std::log(2 * std::numbers::pi * fit.squares / n) + 1)) / 2;
  found.aic = 2 * found.parameters - 2 * found.log_likelihood;
  found.bic = std::log(n) * found.parameters - 2 * found.log_likelihood;
}

void measure_row(const Regression& fit, Index i, Diagnosis& found) {
  Diagnosis::Rows& rows = found.rows;
  const Sample& sample = fit.view.sample();
  const double h = rows.leverage[i];
  rows.position[i] = fit.input_row(i);
  rows.residual[i] = fit.residuals[i] / std::sqrt(sample.weight(i));
  rows.fitted[i] = fit.view.data().y(sample.row(i), 0) - rows.residual[i];

  const bool defined = h != 1 && !fit.exact;
  const double spread = found.sigma * (std::isnan(h) ? 1 : std::sqrt(1 - h));
  const double r = defined ? fit.residuals[i] / spread : undefined;
  rows.standardized[i] = r;
  rows.cooks_distance[i] = r * r * h / ((1 - h) * found.parameters);

  // Deleting a row leaves df − r² of the df units of squared noise. Only for least squares is that exact.
  const double df = found.residual_df;
  const double left = df - r * r;
  const bool deletable = found.least_squares && df > 1;
  const double t = left < 64 * epsilon * df ? std::copysign(infinity, r) : r * std::sqrt((df - 1) / left);
  rows.studentized[i] = deletable ? t : undefined;
  rows.dffits[i] = rows.studentized[i] * std::sqrt(h / (1 - h));
}

}  // namespace

void measure_fit(const Regression& fit, const Vector& leverage, Diagnosis& diagnosis) {
  measure_whole(fit, leverage, diagnosis);
  measure_rows(fit, leverage, diagnosis);
}

void measure_rows(const Regression& fit, const Vector& leverage, Diagnosis& diagnosis) {
  const Index n = leverage.size();
  Diagnosis::Rows& rows = diagnosis.rows;
  rows.leverage = to_std(leverage);
  // Touching new memory takes longer than filling it, so the threads share that too.
  const std::array columns{&rows.fitted,      &rows.residual,       &rows.standardized,
                           &rows.studentized, &rows.cooks_distance, &rows.dffits};
  parallel_ranges(std::ssize(columns), task_count(fit.rows() * columns.size()), [&](Index, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) resize_large(*columns[k], n);
  });
  resize_large(rows.position, n);
  for_rows(n, [&](Index i) { measure_row(fit, i, diagnosis); });
  for (Index i = 0; i < n; ++i) {
    if (leverage[i] == 1) diagnosis.leverage_one.push_back(rows.position[i]);
  }
}

void add_dfbetas(const Regression& fit, const Equations& equations, std::optional<bool> asked, Diagnosis& diagnosis) {
  using enum Diagnosis::Standing;
  Diagnosis::Rows& rows = diagnosis.rows;
  const Index n = equations.rows;
  const Index columns = std::ssize(diagnosis.terms) + std::ssize(diagnosis.intercepts);
  if (!wants_dfbetas(asked, fit.rows() * static_cast<double>(columns))) return;
  reserve_large(rows.dfbetas, n * columns);
  rows.dfbetas.assign(n * columns, undefined);
  Eigen::Map<Matrix> result(rows.dfbetas.data(), n, columns);

  // Deleting row i moves coefficient j by (As_i)_j/(1 − h_i), for its score s_i: exactly for least squares, and else
  // by one Newton step. The standard error is σ·|A_j|, and only least squares has a σ without the row.
  const Matrix pulls = equations.to_coefficients.rowwise().normalized().transpose();
  const Index side = pulls.cols() / fit.intercepts.size();
  const auto move = [&](Index i, double factor) {
    const double left = std::isnan(rows.leverage[i]) ? 1 : 1 - rows.leverage[i];
    if (diagnosis.least_squares) return rows.studentized[i] / std::sqrt(left);
    return left == 0 ? undefined : factor / (left * diagnosis.sigma);
  };
  equations.for_each_block([&](Index, Index first, const Scores& scores) {
    Vector moves(scores.factors.size());
    for (Index i = 0; i < moves.size(); ++i) moves[i] = move(first + i, scores.factors[i]);
    const Matrix along = inner_product(scores.directions, pulls);
    for (Index k = 0; k < along.cols(); ++k) {
      const Index slot = fit.slot(k / side, k % side);
      const Diagnosis::Estimate* estimate = estimate_at(diagnosis, slot);
      if (estimate == nullptr || (estimate->standing != estimated && estimate->standing != single_row)) continue;
      result.col(slot).segment(first, moves.size()) = along.col(k).cwiseProduct(moves);
    }
  });
}

}  // namespace riata
