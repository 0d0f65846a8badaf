#include "data/view.hpp"
#include "linalg/conjugate_gradient.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/direct.hpp"
#include "solve/least_squares.hpp"
#include "solve/precision.hpp"
#include "solve/quadratic.hpp"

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

void by_factorisation(Source& source, const SolverOptions& options, Batch& batch) {
  const Index p = batch.penalty.size();
  const LeastSquares fit = least_squares(source, batch.penalty.free_terms());
  const Source::Statistics& statistics = source.statistics();
  Indices dependent = fit.dependent;
  for (Index j = 0; j < p; ++j) {
    if (statistics.curvature[j] == 0) dependent.push_back(j);
  }
  std::ranges::sort(dependent);
  Matrix root(fit.lower.rows(), fit.lower.rows() + fit.combination.cols());
  root << fit.lower.transpose(), inner_product(fit.lower, fit.combination);
  const auto singular = lazy_singular_values(std::move(root), statistics.weight, std::min(source.shape().rows, p));

  for (std::size_t t = 0; t < batch.targets.size(); ++t) {
    const Index target = batch.targets[t];
    Path& path = batch.paths[t];
    Solution& solution = path.solutions[0];
    solution = certified_solution(source, target, batch.penalty, 0, fit.beta.col(target), options.tolerance);
    solution.intercept = fit.intercepts[target];
    solution.training_mse = fit.mse[target];
    solution.certificate.objective = fit.mse[target] / 2;
    path.method = fit.by_qr ? "pivoted QR" : "Cholesky";
    path.rank = std::ssize(fit.basis);
    path.dependent_terms = dependent;
    path.singular_values = singular;
    if (std::ssize(fit.basis) + std::ssize(fit.dependent) <= Precision::most_terms) {
      path.precision = std::make_shared<Precision>(Precision{source.shape().rows, statistics.weight, fit.mse[target],
                                                             fit.basis, fit.dependent, fit.lower, fit.combination});
    }
  }
}

/// With independent rows, the exact fit of least norm is ridge at λ = 0 with equal penalties, and X is not copied.
bool by_rows(DataView& rows, const SolverOptions& options, Batch& batch) {
  Options equal;
  equal.standardize = false;
  const Penalty penalty = Penalty(rows, equal, 0).with_reference_levels(rows);
  Batch dual{penalty, batch.targets, batch.lambdas, batch.paths};
  DualRidge ridge(rows, dual);
  const ShiftedSolutions solved = solve_shifted(ridge.matrix, ridge.diagonal, ridge.right_sides, batch.lambdas);
  if (solved.condition[0] > largest_sound_condition) return false;
  ridge.deliver(solved, options, dual);
  for (std::size_t t = 0; t < batch.targets.size(); ++t) {
    Path& path = batch.paths[t] = std::move(dual.paths[t]);
    const Vector beta = as_vector(path.solutions[0].dense(penalty.size()));
    path.solutions[0] = certified_solution(rows, batch.targets[t], penalty, 0, beta, options.tolerance);
    path.rank = rows.sample().size - (rows.intercept() ? 1 : 0);
  }
  return true;
}

/// Conjugate gradients from zero never leave the span of the rows, so they end at the answer of least norm.
void by_conjugate_gradients(DataView& rows, const SolverOptions& options, Batch& batch) {
  const Indices terms = batch.penalty.free_terms();
  const Indices slots = index_range(0, std::ssize(terms));
  const Penalty penalty = batch.penalty.subset(terms);
  for (std::size_t t = 0; t < batch.targets.size(); ++t) {
    const auto quadratic = make_residual_quadratic(rows, batch.targets[t], terms);
    const Vector scale = quadratic->deviations().cwiseInverse();
    const double typical = quadratic->curvature().mean();
    const double goal = std::max(options.tolerance / 2, 64 * epsilon) * quadratic->point().y_deviation;
    Vector residual = quadratic->point().correlations;
    Index steps = 0;
    quadratic->assign(conjugate_gradient(
        residual, [&](const Vector& r) -> Vector { return r / typical; },
        [&](const Vector& p, const Vector&) { return quadratic->times(slots, slots, p); },
        [&](const Vector& r, Index taken) {
          return (steps = taken) == options.max_iterations || r.cwiseProduct(scale).lpNorm<Eigen::Infinity>() <= goal;
        }));
    const Point point = quadratic->point();
    Solution& solution = batch.paths[t].solutions[0];
    solution = make_solution(rows.statistics(), batch.targets[t], 0, terms, point.beta, point.loss,
                             certify(point, penalty, 0, options.tolerance));
    solution.iterations = steps;
    batch.paths[t].method = "conjugate gradients";
  }
}

}  // namespace

void solve_least_squares(Source& source, const SolverOptions& options, Batch& batch) {
  const auto n = static_cast<double>(source.shape().rows);
  const auto p = static_cast<double>(batch.penalty.size());
  constexpr double cheap_qr = 3e8;
  DataView* rows = source.has_gram() ? nullptr : source.view();
  if (rows != nullptr && !can_factorise(source, batch.penalty)) return by_conjugate_gradients(*rows, options, batch);
  if (rows != nullptr && n <= p && n * n * p > cheap_qr) {
    if (by_rows(*rows, options, batch)) return;
    if (rows->design().is_sparse()) return by_conjugate_gradients(*rows, options, batch);
  }
  by_factorisation(source, options, batch);
}

}  // namespace riata
