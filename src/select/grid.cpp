#include "select/grid.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "solve/certificate.hpp"
#include "solve/newton/objective.hpp"
#include "solve/newton/proximal_newton.hpp"
#include "solve/path/continuation.hpp"

namespace riata {
namespace {

// By default the grid ends near least squares on tall data. On wide data that would only fit noise, at great cost.
constexpr double tall_ratio = 1e-4;
constexpr double wide_ratio = 1e-2;
constexpr double no_signal_lambda = 1e-15;  // Any λ will do where no term can enter.

/// The gradient once the unpenalised terms are fitted, and the rest are at their origins.
Vector null_gradient(Rows& rows, Index target, const ElasticNet& lasso, const Options& options) {
  const auto moves = [&](Index j) { return lasso.at(j, 1).origin() != 0 || lasso.is_unpenalised(j, 1); };
  const bool plain = options.penalty.factors.empty() && !lasso.bounded();
  const bool gaussian = options.family == Family::gaussian;
  if (gaussian && (plain || std::ranges::none_of(index_range(0, lasso.size()), moves))) {
    return -rows.statistics().correlations.col(target);
  }
  const Task task{target, 1, {beyond_any_lambda}};
  Options exact = options;
  exact.solver = {};
  if (!gaussian) exact.solver.tolerance = finest_tolerance;
  exact.loss.joint_scale = false;
  const Path path = std::move(solve(rows, {&task, 1}, exact)[0]);
  const Solution& fit = path.solutions[0];
  if (gaussian) return rows.gradients(target, fit.support, as_vector(fit.coefficients));
  const Matrix gradient =
      evaluate_solution(rows, target, *make_loss(path.family, path.loss), fit).gradient.bottomRows(lasso.size());
  return gradient.transpose().reshaped();
}

/// The λ at which a ridge penalty would halve the strongest direction (or more), and a weak one.
std::pair<double, double> ridge_range(Rows& rows, const Options& options) {
  const ElasticNet ridge(rows, options, 0);
  std::vector<double> sizes;
  for (const Index j : ridge.free_terms()) {
    if (ridge.l2()[j] > 0) sizes.push_back(rows.statistics().curvature[j] / ridge.l2()[j]);
  }
  if (sizes.empty()) return {1, 1};
  const double trace = as_vector(sizes).sum();
  const Index n = rows.shape().rows;
  if (std::ssize(sizes) <= n) return {trace, *std::ranges::min_element(sizes)};
  // At most n directions share the trace, and a few large columns must not speak for them.
  std::ranges::nth_element(sizes, sizes.begin() + std::ssize(sizes) / 2);
  return {trace, sizes[sizes.size() / 2] * static_cast<double>(sizes.size()) / static_cast<double>(n)};
}

}  // namespace

std::vector<double> make_grid(Rows& rows, Index target, double l1_ratio, const Options& options, double depth) {
  const GridOptions& grid = options.grid;
  if (grid.per_target && std::ssize(grid.lambdas) != rows.shape().targets) {
    fail("per_target needs a lambda for each of the {} targets, but there are {}", rows.shape().targets,
         grid.lambdas.size());
  }
  if (!grid.lambdas.empty()) {
    const auto given = grid.per_target ? std::span(grid.lambdas).subspan(target, 1) : std::span(grid.lambdas);
    return to_std(as_vector(given) / grid.unit(rows.statistics().weight, l1_ratio));
  }
  const double ratio = grid.min_ratio.value_or(rows.shape().rows > rows.terms().count ? tall_ratio : wide_ratio);
  double largest = 0;
  double smallest = 0;
  if (l1_ratio == 0) {
    const auto [strong, weak] = ridge_range(rows, options);
    largest = 10 * strong;
    smallest = ratio * weak;
  } else {
    const ElasticNet lasso(rows, options, 1);
    const Vector gradient = null_gradient(rows, target, lasso, options);
    const bool one_output = gradient.size() == lasso.size();
    const double entry =
        one_output ? entry_lambda(lasso, gradient) : entry_lambda(lasso.repeated(options.loss.classes), gradient);
    largest = entry > 0 ? entry / l1_ratio : no_signal_lambda;
    smallest = ratio * largest;
    // The L1 term goes with the units of y and the ridge term does not, so the default grid must let both fade.
    if (!grid.min_ratio && l1_ratio < 1) {
      smallest = std::min(smallest, ratio * ridge_range(rows, options).second * 10 / (1 - l1_ratio));
    }
  }
  std::vector<double> lambdas(grid.count, largest);
  for (int k = 1; k < grid.count; ++k) {
    lambdas[k] *= std::pow(depth * smallest / largest, static_cast<double>(k) / (grid.count - 1));
  }
  return lambdas;
}

std::vector<double> mixes_of(const Options& options) {
  std::vector<double> mixes = options.validation.l1_ratios;
  if (mixes.empty()) mixes = {options.penalty.l1_ratio};
  for (double& mix : mixes) mix = options.grid.mix(mix);
  return mixes;
}

}  // namespace riata
