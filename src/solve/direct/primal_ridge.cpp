#include "solve/direct/primal_ridge.hpp"

#include <algorithm>

#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/certificate.hpp"
#include "solve/direct/least_squares.hpp"

namespace riata {
namespace {

/// Least squares on [R; √ridge], which has the square root of the normal equations' condition number. R is upper
/// triangular, and its columns are the terms and then the targets. A term that is neither penalised nor independent
/// gets 0.
Matrix ridge_by_qr(Matrix r, const Vector& ridge) {
  const Index count = ridge.size();
  const Vector sizes = r.leftCols(count).colwise().squaredNorm().transpose() + ridge;
  const Vector scale = (sizes.array() > 0).select(sizes.cwiseSqrt().cwiseInverse(), 0);
  r.leftCols(count).array().rowwise() *= scale.transpose().array();
  const Vector roots = ridge.cwiseSqrt().cwiseProduct(scale);
  stack_diagonal(r, roots);
  Indices order = index_range(0, count);
  constexpr double surely_independent = 1e-9;  // No singular value is below the least root.
  if (roots.minCoeff() < surely_independent) order = pivoted_qr(r, count);
  Index rank = 0;
  while (rank < count && std::abs(r(rank, rank)) > 64 * epsilon * static_cast<double>(count)) ++rank;
  Matrix solution = r.topRightCorner(rank, r.cols() - count);
  solve_lower_transposed(Matrix(r.topLeftCorner(rank, rank).transpose()), solution);
  order.resize(rank);
  Matrix beta = Matrix::Zero(count, solution.cols());
  beta(IndexSpan(order), Eigen::all) = solution;
  return scale.asDiagonal() * beta;
}

/// Moves coefficients between the basis and the dependent terms, which follow it, so that the fit stays and the penalty
/// is least. The exact zeros of `combination` make this sharper than the solve was.
Matrix shared_out(Matrix beta, const Matrix& combination, const Vector& ridge) {
  const Index rank = combination.rows();
  const Index count = combination.cols();
  const Matrix whole = beta.topRows(rank) + product(combination, beta.bottomRows(count));
  Matrix both(rank, count + beta.cols());
  both << combination, whole;
  Matrix r(0, both.cols());
  const auto involved = (combination.array() != 0).rowwise().any();
  stack_triangular(r, Vector(involved.select(ridge.head(rank).cwiseSqrt(), 0)).asDiagonal() * both);
  beta.bottomRows(count) = ridge_by_qr(r, ridge.tail(count));
  beta.topRows(rank) = whole - product(combination, beta.bottomRows(count));
  return beta;
}

}  // namespace

PrimalRidge::PrimalRidge(Rows& rows, const Batch& batch) : terms(batch.penalty.free_terms()), rows_(rows) {
  check_gram_size(batch.penalty.size(), "ridge on the terms");
  const Matrix& gram = rows.gram();
  if (std::ssize(terms) < batch.penalty.size()) picked_ = gram(terms, terms);
  diagonal = batch.penalty.l2()(terms);
  right_sides = rows.statistics().correlations(terms, batch.targets());
}

ConstMatrixRef PrimalRidge::matrix() const {
  return (picked_.size() > 0 ? picked_ : rows_.gram()).topLeftCorner(terms.size(), terms.size());
}

const std::optional<Matrix>& PrimalRidge::triangular_factor() {
  if (!factor_) factor_ = rows_.triangular_factor();
  return factor_;
}

std::optional<Matrix> PrimalRidge::root() {
  if (!triangular_factor()) return std::nullopt;
  return Matrix((*factor_)(Eigen::all, IndexSpan(terms)));
}

void PrimalRidge::improve(ShiftedSolutions& solved, const Batch& batch) {
  if (is_sound(solved) || !triangular_factor()) return;
  // Rounding would pass for a weak direction among dependent terms, which a faint penalty would then let the fit use.
  const auto [fit, reduced_targets] = factor_by_qr(rows_, *factor_, terms);
  Indices order = fit.basis;
  order.insert(order.end(), fit.dependent.begin(), fit.dependent.end());
  const Vector ridge = batch.penalty.l2()(order);
  for (Index& term : order) term = std::ranges::lower_bound(terms, term) - terms.begin();
  Matrix upper(fit.lower.rows(), order.size() + batch.tasks.size());
  upper << fit.lower.transpose(), inner_product(fit.lower, fit.combination),
      reduced_targets(Eigen::all, batch.targets());

  const std::vector<Shift> shifts = batch.shifts();
  Indices redone;
  for (const auto& [lambda, places] : by_lambda(shifts)) {
    if (solved.condition[places[0]] <= largest_sound_condition) continue;
    const Matrix beta = ridge_by_qr(upper, lambda * ridge);
    for (const Index c : places) solved.x(order, c) = beta.col(shifts[c].column);
    redone.insert(redone.end(), places.begin(), places.end());
  }
  if (!fit.dependent.empty()) solved.x(order, redone) = shared_out(solved.x(order, redone), fit.combination, ridge);
}

void PrimalRidge::deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch) {
  const Rows::Statistics& statistics = rows_.statistics();
  const std::vector<Shift> shifts = batch.shifts();
  const std::vector<Solution*> solutions = batch.solutions();
  const Matrix explained = inner_product(matrix(), solved.x);
  const ElasticNet penalty = batch.penalty.subset(terms);
  const Vector deviations = matrix().diagonal().cwiseSqrt();
  for_each_column(solved.x, [&](Index c) {
    const auto [t, lambda] = shifts[c];
    const Index target = batch.tasks[t].target;
    const Vector beta = solved.x.col(c);
    const Vector gradient = explained.col(c) - right_sides.col(t);
    const Iterate at = gram_iterate(beta, gradient, right_sides.col(t), statistics.y_squares[target], deviations);
    const Certificate certificate = certify(at, penalty, lambda, options.tolerance);
    *solutions[c] = make_solution(statistics, target, lambda, terms, beta, at.loss, certificate);
    if (certificate.status == Status::iteration_limit)
      finish_by_iteration(rows_, options, batch.penalty, target, *solutions[c]);
  });
  for (Path& path : batch.paths) path.method = factor_ ? "QR of the rows" : "direct solve on the Gram matrix";
  batch.vouch(rows_, options);
}

}  // namespace riata
