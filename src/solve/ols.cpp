#include "data/view.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/certificate.hpp"
#include "solve/direct.hpp"
#include "solve/least_squares.hpp"
#include "solve/precision.hpp"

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

/// The same from the Gram matrix of the rows, in which the eigenvalue `lift` stands for a zero.
std::function<std::vector<double>()> singular_values_from_rows(Matrix gram, double lift, double weight) {
  return [gram = std::make_shared<Matrix>(std::move(gram)), lift, weight] {
    Vector squares = singular_values(*gram);
    if (Index nearest = 0; lift > 0) {
      (squares.array() - lift).abs().minCoeff(&nearest);
      squares[nearest] = 0;
    }
    std::ranges::sort(squares, std::greater());
    return to_std((weight * squares).cwiseSqrt());
  };
}

void by_factorisation(Source& source, const SolverOptions& options, Batch& batch) {
  const Index p = batch.penalty.size();
  const LeastSquares fit = least_squares(source, batch.penalty.free_terms());
  const Source::Statistics& statistics = source.statistics();
  Matrix root(fit.lower.rows(), fit.lower.rows() + fit.combination.cols());
  root << fit.lower.transpose(), inner_product(fit.lower, fit.combination);
  const auto singular = lazy_singular_values(std::move(root), statistics.weight, std::min(source.shape().rows, p));

  for (std::size_t t = 0; t < batch.tasks.size(); ++t) {
    const Index target = batch.tasks[t].target;
    Path& path = batch.paths[t];
    Solution& solution = path.solutions[0];
    solution = certified_solution(source, target, batch.penalty, 0, fit.beta.col(target), options.tolerance);
    solution.intercept = fit.intercepts[target];
    solution.training_mse = fit.mse[target];
    solution.certificate.objective = fit.mse[target] / 2;
    path.method = fit.by_qr ? "pivoted QR" : "Cholesky";
    path.rank = std::ssize(fit.basis);
    path.dependent_terms = fit.dependent;
    path.singular_values = singular;
    if (batch.tasks.size() == 1 && std::ssize(fit.basis) + std::ssize(fit.dependent) <= Precision::most_terms) {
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
  Batch dual(rows, penalty, batch.tasks);
  DualRidge ridge(rows, dual);
  const ShiftedSolutions solved = solve_shifted(ridge.matrix(), ridge.diagonal, ridge.right_sides, dual.shifts());
  if (solved.condition[0] > largest_sound_condition) return false;
  ridge.deliver(solved, options, dual);
  const auto singular = singular_values_from_rows(ridge.matrix(), ridge.lift, rows.statistics().weight);
  for (std::size_t t = 0; t < batch.tasks.size(); ++t) {
    Path& path = batch.paths[t] = std::move(dual.paths[t]);
    const Vector beta = as_vector(path.solutions[0].dense(penalty.size()));
    path.solutions[0] = certified_solution(rows, batch.tasks[t].target, penalty, 0, beta, options.tolerance);
    path.rank = rows.sample().size - (rows.intercept() ? 1 : 0);
    path.singular_values = singular;
  }
  return true;
}

}  // namespace

void solve_least_squares(Source& source, const SolverOptions& options, Batch& batch) {
  const auto n = static_cast<double>(source.shape().rows);
  const auto p = static_cast<double>(batch.penalty.size());
  constexpr double cheap_qr = 1e7;
  DataView* rows = source.has_gram() ? nullptr : source.view();
  bool iterate = rows != nullptr && !can_factorise(source, batch.penalty);
  const bool large_and_wide = rows != nullptr && n <= p && n * n * p > cheap_qr;
  const bool solved = large_and_wide && !iterate && by_rows(*rows, options, batch);
  iterate = iterate || (large_and_wide && !solved && rows->design().is_sparse());
  if (iterate) {
    solve_by_conjugate_gradients(*rows, options, batch);
  } else if (!solved) {
    by_factorisation(source, options, batch);
  }
  for (Path& path : batch.paths) {
    for (Index j = 0; j < batch.penalty.size(); ++j) {
      if (source.statistics().curvature[j] == 0) path.dependent_terms.push_back(j);
    }
    std::ranges::sort(path.dependent_terms);
  }
}

}  // namespace riata
