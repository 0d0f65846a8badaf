#include "solve/direct/least_squares.hpp"

#include <algorithm>

#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/task.hpp"

namespace riata {
namespace {

// Limits on the condition number of the scaled columns. That of their Gram matrix is its square.
constexpr double needs_no_refinement = 700;
constexpr double cholesky_factor_suffices = 1e3;
constexpr double cholesky_can_be_refined = 3e4;
constexpr double cholesky_keeps_some_digits = 1e6;

/// Sets the condition number and the combinations, from L⁻¹ times the products of the basis with the dependent terms.
void describe(LeastSquares& fit, Matrix reduced_dependent, const Vector& deviations) {
  const Vector scale = deviations(fit.basis);
  if (!fit.basis.empty()) fit.condition = lower_condition(fit.lower, scale);
  fit.error = epsilon * (fit.by_qr ? fit.condition : fit.condition * fit.condition);
  fit.combination = std::move(reduced_dependent);
  solve_lower_transposed(fit.lower, fit.combination);
  // Rounding must not seem to involve a term, or a change of its units could make that matter.
  const double noise = std::min(256 * fit.error, 1e-7);
  for (Index d = 0; d < fit.combination.cols(); ++d) {
    auto column = fit.combination.col(d).array();
    const double size = std::max(deviations[fit.dependent[d]], (column.abs() * scale.array()).sum());
    column = (column.abs() * scale.array() > noise * size).select(column, 0);
  }
}

Factored by_cholesky(Rows& rows, IndexSpan terms, const RankRule& rule, const Vector& deviations) {
  const Index count = std::ssize(terms);
  const Matrix own = rows.has_gram() ? Matrix() : rows.cross(terms, terms);
  const Matrix& gram = rows.has_gram() ? rows.gram() : own;
  const Indices places = rows.has_gram() ? Indices(terms.begin(), terms.end()) : index_range(0, count);
  const auto term_at = [&](Index place) { return rows.has_gram() ? place : terms[place]; };
  Factored result;
  LeastSquares& fit = result.fit;
  Indices varying;
  for (Index k = 0; k < count; ++k) {
    (deviations[terms[k]] > rule.tolerance * rule.size[terms[k]] ? varying : fit.dependent).push_back(places[k]);
  }
  Cholesky factor;
  const Indices refused = factor.append_from(gram, varying, std::vector<double>(varying.size()));
  fit.dependent.insert(fit.dependent.end(), refused.begin(), refused.end());
  fit.basis = factor.members();
  fit.lower = factor.lower().triangularView<Eigen::Lower>();
  Matrix reduced_dependent = gram(fit.basis, fit.dependent);
  reduced_dependent.leftCols(count - std::ssize(varying)).setZero();
  std::ranges::transform(fit.basis, fit.basis.begin(), term_at);
  std::ranges::transform(fit.dependent, fit.dependent.begin(), term_at);
  result.reduced_targets = rows.statistics().correlations(fit.basis, Eigen::all);
  solve_lower(fit.lower, reduced_dependent);
  solve_lower(fit.lower, result.reduced_targets);
  describe(fit, std::move(reduced_dependent), deviations);
  return result;
}

/// A Gram matrix cannot tell a dependence from a near miss, but one product with the rows can.
bool dependences_hold(Rows& rows, const LeastSquares& fit, const RankRule& rule) {
  if (fit.dependent.empty()) return true;
  Rows* held = rows.unsummed();
  if (held == nullptr || !held->shape().in_memory()) return false;
  Indices columns = fit.basis;
  columns.insert(columns.end(), fit.dependent.begin(), fit.dependent.end());
  const Vector size = rule.size(columns);
  const double tolerance = (rule.tolerance + 16 * epsilon * fit.condition) * std::sqrt(rows.statistics().weight);
  constexpr Index at_once = 16;
  for (Index first = 0; first < fit.combination.cols(); first += at_once) {
    const Index count = std::min(at_once, fit.combination.cols() - first);
    Matrix null = Matrix::Zero(size.size(), count);
    null.topRows(fit.combination.rows()) = -fit.combination.middleCols(first, count);
    null.middleRows(fit.combination.rows() + first, count).setIdentity();
    const Matrix left = held->multiply(columns, null);
    rows.count_pass();
    for (Index d = 0; d < count; ++d) {
      if (left.col(d).norm() > tolerance * null.col(d).cwiseAbs().dot(size)) return false;
    }
  }
  return true;
}

/// Iterative refinement (Björck, 1987) of one target's coefficients on the basis. The result is its last correction.
double refine(Rows& rows, Index target, const Vector& deviations, LeastSquares& fit) {
  constexpr int most_steps = 5;
  const Vector centre = rows.statistics().centre(fit.basis);
  const Vector& centre_error = rows.statistics().centre_error;
  const Vector scale = deviations(fit.basis);
  double last = infinity;
  for (int step = 0; step < most_steps; ++step) {
    const auto residual = rows.precise_residual(target, fit.intercepts[target], fit.beta.col(target));
    if (!residual) return fit.error;
    const double level = rows.intercept() ? residual->mean : 0;
    // The intercept's rounding leaves a level in the residual, which the centres' rounding would pass to the slopes.
    Matrix change = residual->correlations(IndexSpan(fit.basis));
    if (centre_error.size() > 0) change -= level * centre_error(IndexSpan(fit.basis));
    solve_lower(fit.lower, change);
    const double explained = change.squaredNorm() + level * level;
    solve_lower_transposed(fit.lower, change);
    const double size =
        change.col(0).cwiseProduct(scale).norm() /
        std::max(fit.beta.col(target).cwiseProduct(deviations).norm(), std::numeric_limits<double>::min());
    if (size > last) break;
    fit.beta(fit.basis, target) += change;
    fit.intercepts[target] += level - centre.dot(change.col(0));
    fit.mse[target] = std::max(residual->mean_square - explained, 0.0);
    last = size;
    // Each step multiplies the error by about that of the factor.
    constexpr double negligible = 1e-19;
    if (size * fit.error < negligible || size < epsilon) return std::max(size * fit.error, epsilon);
  }
  return last;
}

/// Shares each coefficient with the terms that depend on its own, so that the norm is least and the fit the same.
void minimise_norm(const Vector& centre, LeastSquares& fit) {
  Indices rows;
  Indices involved;
  for (Index k = 0; k < fit.combination.rows(); ++k) {
    if (fit.combination.row(k).isZero(0)) continue;
    rows.push_back(k);
    involved.push_back(fit.basis[k]);
  }
  if (rows.empty()) return;
  const Matrix combination = fit.combination(rows, Eigen::all);
  Matrix constraints(combination.rows(), combination.cols() + combination.rows());
  constraints << combination, Matrix::Identity(combination.rows(), combination.rows());
  const Matrix shares =
      least_norm_solution(std::move(constraints), fit.beta(involved, Eigen::all)).topRows(combination.cols());
  const Matrix given_up = product(combination, shares);
  fit.beta(fit.dependent, Eigen::all) = shares;
  fit.beta(involved, Eigen::all) -= given_up;
  fit.intercepts +=
      inner_product(given_up, Vector(centre(involved))) - inner_product(shares, Vector(centre(fit.dependent)));
}

Factored factorise(Rows& rows, IndexSpan terms, Accurate wanted) {
  const Rows::Shape& shape = rows.shape();
  const Index count = std::ssize(terms);
  check_gram_size(std::min(shape.rows, count), "least squares");
  const bool wide = shape.rows <= count;
  if (!wide && 2 * count >= rows.terms().count && rows.terms().count <= most_gram_terms) rows.gram();
  const RankRule rule(rows);
  const Vector deviations = rows.statistics().curvature.cwiseSqrt();
  std::optional<Factored> cholesky;
  if (!wide) {
    cholesky = by_cholesky(rows, terms, rule, deviations);
    const LeastSquares& fit = cholesky->fit;
    const double limit = wanted == Accurate::factor ? cholesky_factor_suffices : cholesky_can_be_refined;
    // A column with a large offset may depend on others to within its own rounding, with a pivot that looks sound.
    const bool sound = (fit.lower.diagonal().array() > 64 * rule.tolerance * rule.size(fit.basis).array()).all();
    if (fit.condition <= limit && sound && dependences_hold(rows, fit, rule)) return std::move(*cholesky);
  }
  if (const auto r = rows.triangular_factor()) return factor_by_qr(rows, *r, terms);
  if (!cholesky) cholesky = by_cholesky(rows, terms, rule, deviations);
  cholesky->fit.sound = false;
  return std::move(*cholesky);
}

}  // namespace

RankRule::RankRule(Rows& rows)
    : tolerance(8 * epsilon *
                (std::sqrt(static_cast<double>(rows.shape().rows)) +
                 static_cast<double>(std::min(rows.shape().rows, rows.terms().count)))),
      size(rows.statistics().curvature.cwiseSqrt() + 8 * epsilon / tolerance * rows.statistics().centre.cwiseAbs()) {}

std::optional<LeastSquares> checked_cholesky(Rows& rows, IndexSpan terms) {
  const RankRule rule(rows);
  LeastSquares fit = by_cholesky(rows, terms, rule, rows.statistics().curvature.cwiseSqrt()).fit;
  if (fit.condition > (fit.dependent.empty() ? cholesky_keeps_some_digits : cholesky_can_be_refined))
    return std::nullopt;
  if (rows.unsummed() != nullptr && !dependences_hold(rows, fit, rule)) return std::nullopt;
  return fit;
}

Factored factor_by_qr(Rows& rows, const Matrix& r, IndexSpan terms) {
  const RankRule rule(rows);
  const Vector deviations = rows.statistics().curvature.cwiseSqrt();
  const Index count = std::ssize(terms);
  const Index targets = rows.shape().targets;
  constexpr double seniority = 1e-9;  // Of columns that tie, the first is kept.
  Vector scale(count);
  Matrix a(r.rows(), count + targets);
  for (Index k = 0; k < count; ++k) {
    scale[k] = rule.size[terms[k]] * (1 + seniority * static_cast<double>(k));
    a.col(k) = r.col(terms[k]) / scale[k];
  }
  a.rightCols(targets) = r.rightCols(targets);
  const Indices order = pivoted_qr(a, count);
  const Index most = std::min(count, rows.shape().rows - (rows.intercept() ? 1 : 0));
  Index rank = 0;
  while (rank < most && std::abs(a(rank, rank)) > rule.tolerance) ++rank;

  Factored result;
  LeastSquares& fit = result.fit;
  fit.by_qr = true;
  for (Index k = 0; k < count; ++k) {
    (k < rank ? fit.basis : fit.dependent).push_back(terms[order[k]]);
    const bool varies = deviations[terms[order[k]]] > rule.tolerance * scale[order[k]];
    a.col(k) *= varies ? scale[order[k]] : 0;
  }
  fit.lower = a.topLeftCorner(rank, rank).transpose();
  result.reduced_targets = a.topRightCorner(rank, targets);
  describe(fit, a.block(0, rank, rank, count - rank), deviations);
  return result;
}

LeastSquares least_squares(Rows& rows, IndexSpan terms, Accurate wanted) {
  Factored factored = factorise(rows, terms, wanted);
  const Rows::Statistics& statistics = rows.statistics();
  LeastSquares& fit = factored.fit;
  Matrix& solution = factored.reduced_targets;
  fit.mse = (statistics.y_squares - solution.colwise().squaredNorm().transpose()).cwiseMax(0);
  solve_lower_transposed(fit.lower, solution);
  fit.beta.setZero(rows.terms().count, solution.cols());
  fit.beta(IndexSpan(fit.basis), Eigen::all) = solution;
  fit.intercepts = statistics.y_centre - inner_product(fit.beta, statistics.centre);

  constexpr double always_cheap = 50'000;
  constexpr double nearly_exact_fit = 1e-6;  // There the sum of squares above has cancelled.
  const Vector deviations = statistics.curvature.cwiseSqrt();
  double error = epsilon;
  for (Index target = 0; target < solution.cols(); ++target) {
    const bool worthwhile = rows.shape().stored * static_cast<double>(solution.cols()) <= always_cheap ||
                            fit.condition > needs_no_refinement ||
                            fit.mse[target] < nearly_exact_fit * statistics.y_squares[target];
    error = std::max(error, worthwhile ? refine(rows, target, deviations, fit) : fit.error);
  }
  fit.error = error;
  minimise_norm(statistics.centre, fit);
  // The combinations of an ill-conditioned basis are inexact, so sharing by them has moved the fit.
  const bool moved = fit.condition > cholesky_can_be_refined && !fit.dependent.empty();
  for (Index target = 0; moved && target < solution.cols(); ++target) refine(rows, target, deviations, fit);
  return std::move(fit);
}

}  // namespace riata
