#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/certificate.hpp"
#include "solve/direct/covariance_factor.hpp"
#include "solve/direct/dual_ridge.hpp"
#include "solve/direct/least_squares.hpp"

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
    solution.deviance = solution.training_mse = fit.mse[target];
    solution.certificate.objective = fit.mse[target] / 2;
    path.method = fit.by_qr ? "pivoted QR" : "Cholesky";
    path.rank = std::ssize(fit.basis);
    path.dependent_terms = fit.dependent;
    path.singular_values = singular;
    // A filled cell is no evidence of the noise.
    if (batch.tasks.size() == 1 && rows.terms().incomplete.empty() &&
        std::ssize(fit.basis) + std::ssize(fit.dependent) <= CovarianceFactor::most_terms) {
      path.precision = std::make_shared<CovarianceFactor>(CovarianceFactor{
          rows.shape().rows, statistics.weight, fit.mse[target], fit.basis, fit.dependent, fit.lower, fit.combination});
    }
  }
  if (!fit.sound) batch.vouch(rows, options);
}

/// The fit of least norm is ridge at λ = 0 with equal penalties, and X is not copied. False if it is ill-conditioned.
bool by_rows(Rows& rows, const SolverOptions& options, Batch& batch) {
  Options equal;
  equal.standardize = false;
  const ElasticNet penalty = ElasticNet(rows, equal, 0).with_reference_levels(rows);
  Batch dual(rows, penalty, batch.tasks);
  DualRidge ridge(rows, dual);
  const ShiftedSolutions solved = ridge.solve(dual);
  if (!is_sound(solved)) return false;
  const Matrix beta = ridge.coefficients(solved, dual);
  const auto singular = singular_values_from_rows(ridge, rows.statistics().weight);
  for (Index t = 0; t < beta.cols(); ++t) {
    Path& path = batch.paths[t];
    path.solutions[0] = certified_solution(rows, batch.tasks[t].target, penalty, 0, beta.col(t), options.tolerance);
    path.method = "direct solve on the rows' Gram matrix";
    path.rank = rows.shape().rows - ridge.fitted.cols() - ridge.unfitted.cols();
    path.singular_values = singular;
  }
  return true;
}

/// Tries the routes that spare a factorisation of the columns, and tells whether one of them has served.
bool by_other_routes(Rows& rows, const SolverOptions& options, Batch& batch) {
  const cost::LeastSquaresPlan plan = cost::plan_least_squares(rows, std::ssize(batch.tasks));
  return (plan.iteration_budget > 0 && solve_by_conjugate_gradients(rows, options, batch, plan.iteration_budget)) ||
         (plan.by_rows && by_rows(rows, options, batch)) ||
         (!plan.factorises && solve_by_conjugate_gradients(rows, options, batch, infinity, Shortest::when_scaled));
}

}  // namespace

void solve_least_squares(Rows& rows, const SolverOptions& options, Batch& batch) {
  if (!by_other_routes(rows, options, batch)) by_factorisation(rows, options, batch);
  for (Path& path : batch.paths) {
    for (Index j = 0; j < batch.penalty.size(); ++j) {
      if (rows.statistics().curvature[j] == 0) path.dependent_terms.push_back(j);
    }
    std::ranges::sort(path.dependent_terms);
  }
}

}  // namespace riata
