#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "rows/memory_rows.hpp"
#include "solve/certificate.hpp"
#include "solve/direct/dual_ridge.hpp"
#include "solve/direct/least_squares.hpp"
#include "solve/direct/precision.hpp"

namespace riata {
namespace {

/// Those of X̃, from any matrix whose Gram matrix is X̃'s over W.
std::function<std::vector<double>()> lazy_singular_values(Matrix root, double weight, Index count) {
  return [root = std::make_shared<Matrix>(std::move(root)), weight, count] {
    std::vector<double> values = to_std(singular_values(*root) * std::sqrt(weight));
    values.resize(count);
    return values;
  };
}

/// The same from the Gram matrix of the rows, in which the eigenvalue `lift` stands for zeros.
std::function<std::vector<double>()> singular_values_from_rows(const DualRidge& ridge, double weight) {
  const Index zeros = ridge.fitted.cols() + ridge.unfitted.cols();
  return [gram = std::make_shared<Matrix>(ridge.matrix()), lift = ridge.lift, zeros, weight] {
    std::vector<double> squares = to_std(singular_values(*gram));
    for (Index k = 0; k < zeros; ++k)
      *std::ranges::min_element(squares, {}, [&](double s) { return std::abs(s - lift); }) = 0;
    std::ranges::sort(squares, std::greater());
    return to_std((weight * as_vector(squares)).cwiseSqrt());
  };
}

void by_factorisation(Rows& rows, const SolverOptions& options, Batch& batch) {
  const Index p = batch.penalty.size();
  const LeastSquares fit = least_squares(rows, batch.penalty.free_terms());
  const Rows::Statistics& statistics = rows.statistics();
  Matrix root(fit.lower.rows(), fit.lower.rows() + fit.combination.cols());
  root << fit.lower.transpose(), inner_product(fit.lower, fit.combination);
  const auto singular = lazy_singular_values(std::move(root), statistics.weight, std::min(rows.shape().rows, p));

  for (std::size_t t = 0; t < batch.tasks.size(); ++t) {
    const Index target = batch.tasks[t].target;
    Path& path = batch.paths[t];
    Solution& solution = path.solutions[0];
    solution = certified_solution(rows, target, batch.penalty, 0, fit.beta.col(target), options.tolerance);
    solution.intercept = fit.intercepts[target];
    solution.training_mse = fit.mse[target];
    solution.certificate.objective = fit.mse[target] / 2;
    path.method = fit.by_qr ? "pivoted QR" : "Cholesky";
    path.rank = std::ssize(fit.basis);
    path.dependent_terms = fit.dependent;
    path.singular_values = singular;
    if (batch.tasks.size() == 1 && std::ssize(fit.basis) + std::ssize(fit.dependent) <= Precision::most_terms) {
      path.precision = std::make_shared<Precision>(Precision{rows.shape().rows, statistics.weight, fit.mse[target],
                                                             fit.basis, fit.dependent, fit.lower, fit.combination});
    }
  }
}

/// The fit of least norm is ridge at λ = 0 with equal penalties, and X is not copied. False if it is ill-conditioned.
bool by_rows(MemoryRows& rows, const SolverOptions& options, Batch& batch) {
  Options equal;
  equal.standardize = false;
  const ElasticNet penalty = ElasticNet(rows, equal, 0).with_reference_levels(rows);
  Batch dual(rows, penalty, batch.tasks);
  DualRidge ridge(rows, dual);
  const ShiftedSolutions solved = ridge.solve(dual);
  if (!is_sound(solved)) return false;
  ridge.deliver(solved, options, dual);
  const auto singular = singular_values_from_rows(ridge, rows.statistics().weight);
  for (std::size_t t = 0; t < batch.tasks.size(); ++t) {
    Path& path = batch.paths[t] = std::move(dual.paths[t]);
    const Vector beta = as_vector(path.solutions[0].dense(penalty.size()));
    path.solutions[0] = certified_solution(rows, batch.tasks[t].target, penalty, 0, beta, options.tolerance);
    path.rank = rows.sample().size - ridge.fitted.cols() - ridge.unfitted.cols();
    path.singular_values = singular;
  }
  return true;
}

/// Tries the routes that spare a factorisation of the columns, and tells whether one of them has served.
bool by_other_routes(MemoryRows& rows, const SolverOptions& options, Batch& batch) {
  constexpr Index largest_side = 10'000;  // Of a factor that iteration may fall back on: some seconds.
  constexpr double most_cells = 5e7;      // Of wide, sparse X made dense for QR.
  constexpr double cheap_qr = 1e7;
  constexpr double least_products = 3000;  // For each target, where there is nothing to fall back on.
  const Index side = std::min(rows.shape().rows, batch.penalty.size());
  const bool wide = side == rows.shape().rows;
  const double cells = static_cast<double>(side) * static_cast<double>(batch.penalty.size());
  bool factors = can_factorise(rows, batch.penalty);
  // A factor also names the dependent terms and gives intervals, so it is preferred while a model can keep it.
  if (!factors || (!wide && rows.design().is_sparse() && side > Precision::most_terms)) {
    factors = factors || side <= largest_side;
    // Wide data that is slow to iterate on is ill-conditioned, and QR of it costs as much as many Cholesky factors.
    const double budget = factors ? products_per_direct_solve(rows, side, wide ? 20 : 1)
                                  : least_products * static_cast<double>(batch.tasks.size());
    if (solve_by_conjugate_gradients(rows, options, batch, budget)) return true;
  }
  if (factors && wide) {
    if (cells * static_cast<double>(side) > cheap_qr && by_rows(rows, options, batch)) return true;
    factors = !rows.design().is_sparse() || cells <= most_cells;
  }
  return !factors && solve_by_conjugate_gradients(rows, options, batch, infinity, Shortest::when_scaled);
}

}  // namespace

void solve_least_squares(Rows& rows, const SolverOptions& options, Batch& batch) {
  MemoryRows* held = rows.has_gram() ? nullptr : rows.view();
  if (held == nullptr || !by_other_routes(*held, options, batch)) by_factorisation(rows, options, batch);
  for (Path& path : batch.paths) {
    for (Index j = 0; j < batch.penalty.size(); ++j) {
      if (rows.statistics().curvature[j] == 0) path.dependent_terms.push_back(j);
    }
    std::ranges::sort(path.dependent_terms);
  }
}

}  // namespace riata
