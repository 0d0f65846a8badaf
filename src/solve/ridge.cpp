#include "base/run.hpp"
#include "data/view.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/certificate.hpp"
#include "solve/continuation.hpp"
#include "solve/direct.hpp"

namespace riata {
namespace {

/// Least squares on [R; √ridge], which has the square root of the normal equations' condition number. R is upper
/// triangular, and its columns are the terms and then the targets. A term that is neither penalised nor independent
/// gets 0.
Matrix ridge_by_qr(Matrix r, const Vector& ridge) {
  const Index count = ridge.size();
  const Vector scale = (r.leftCols(count).colwise().squaredNorm().transpose() + ridge).cwiseSqrt().cwiseInverse();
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
  beta(order, Eigen::all) = solution;
  return scale.asDiagonal() * beta;
}

/// Solves one λ of one target again by the iterative solver, starting from what it has.
void finish_by_iteration(Source& source, SolverOptions options, const Penalty& penalty, Index target,
                         Solution& solution) {
  options.start = solution.dense(penalty.size());
  Path again{.solutions = {Solution()}};
  (source.has_gram() ? solve_on_gram : solve_on_working_set)(source, {target, 0, {solution.lambda}}, penalty, options,
                                                             again);
  solution = std::move(again.solutions[0]);
}

/// Calls body(c) for each column of a matrix, on as many threads as its size deserves.
void for_each_column(const Matrix& matrix, const std::function<void(Index)>& body) {
  constexpr double cell_cost = 8;
  const Index tasks = std::min(matrix.cols(), task_count(cell_cost * static_cast<double>(matrix.size())));
  parallel_ranges(matrix.cols(), tasks, [&](Index, Index begin, Index end) {
    for (Index c = begin; c < end; ++c) body(c);
  });
}

}  // namespace

bool can_factorise(Source& source, const Penalty& penalty) {
  const Source::Shape& shape = source.shape();
  if (source.has_gram() || source.view() == nullptr) return penalty.size() <= most_gram_terms;
  const auto side = static_cast<double>(std::min(shape.rows, penalty.size()));
  // Against some thousands of sparse products with X.
  constexpr double always = 2000;
  return side <= most_gram_terms && (side <= always || side * side * side / 6 <= 20'000 * shape.stored);
}

PrimalRidge::PrimalRidge(Source& source, const Batch& batch) : terms(batch.penalty.free_terms()), source_(source) {
  check_gram_size(batch.penalty.size(), "ridge with unpenalised terms");
  const Matrix& gram = source.gram();
  if (std::ssize(terms) < batch.penalty.size()) picked_ = gram(terms, terms);
  diagonal = batch.penalty.l2()(terms);
  right_sides = source.statistics().correlations(terms, batch.targets());
}

ConstMatrixRef PrimalRidge::matrix() const {
  return (picked_.size() > 0 ? picked_ : source_.gram()).topLeftCorner(terms.size(), terms.size());
}

const std::optional<Matrix>& PrimalRidge::triangular_factor() {
  if (!factor_) factor_ = source_.triangular_factor();
  return factor_;
}

std::optional<Matrix> PrimalRidge::root() {
  if (!triangular_factor()) return std::nullopt;
  return Matrix((*factor_)(Eigen::all, IndexSpan(terms)));
}

void PrimalRidge::improve(ShiftedSolutions& solved, const Batch& batch) {
  if (!(solved.condition.array() > largest_sound_condition).any() || !triangular_factor()) return;
  Indices columns = terms;
  for (const Index target : batch.targets()) columns.push_back(batch.penalty.size() + target);
  Matrix r;
  stack_triangular(r, (*factor_)(Eigen::all, columns));
  const std::vector<Shift> shifts = batch.shifts();
  for (const auto& [lambda, places] : by_lambda(shifts)) {
    if (solved.condition[places[0]] <= largest_sound_condition) continue;
    const Matrix beta = ridge_by_qr(r, lambda * diagonal);
    for (const Index c : places) solved.x.col(c) = beta.col(shifts[c].column);
  }
}

void PrimalRidge::deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch) {
  const Source::Statistics& statistics = source_.statistics();
  const std::vector<Shift> shifts = batch.shifts();
  const std::vector<Solution*> solutions = batch.solutions();
  const Matrix explained = inner_product(matrix(), solved.x);
  const Penalty penalty = batch.penalty.subset(terms);
  const Vector deviations = matrix().diagonal().cwiseSqrt();
  for_each_column(solved.x, [&](Index c) {
    const auto [t, lambda] = shifts[c];
    const Index target = batch.tasks[t].target;
    const Vector beta = solved.x.col(c);
    const Vector correlations = right_sides.col(t) - explained.col(c);
    const double y_squares = statistics.y_squares[target];
    const double loss = std::max(y_squares - beta.dot(right_sides.col(t) + correlations), 0.0) / 2;
    const Certificate certificate =
        certify({beta, correlations, loss, deviations, std::sqrt(y_squares)}, penalty, lambda, options.tolerance);
    *solutions[c] = make_solution(statistics, target, lambda, terms, beta, loss, certificate);
    if (certificate.status != Status::converged)
      finish_by_iteration(source_, options, batch.penalty, target, *solutions[c]);
  });
  for (Path& path : batch.paths) path.method = factor_ ? "QR of the rows" : "direct solve on the Gram matrix";
}

bool DualRidge::applies(Source& source, const Penalty& penalty) {
  if (source.has_gram() || source.shape().rows > penalty.size() + 1 || source.view() == nullptr) return false;
  return std::ranges::all_of(penalty.free_terms(), [&](Index j) { return penalty.l2()[j] > 0; });
}

DualRidge::DualRidge(DataView& rows, const Batch& batch)
    : diagonal(Vector::Ones(rows.sample().size)),
      right_sides(rows.sample().size, batch.tasks.size()),
      rows_(rows),
      inverse_penalty_(Vector::Zero(batch.penalty.size())) {
  check_gram_size(rows.sample().size, "ridge on the rows");
  const Source::Statistics& statistics = rows.statistics();
  for (const Index j : batch.penalty.free_terms()) inverse_penalty_[j] = 1 / batch.penalty.l2()[j];
  matrix_ =
      rows.design().row_gram(rows.sample(), statistics.centre, (inverse_penalty_ / statistics.weight).cwiseSqrt());
  rows.count_pass();
  if (rows.intercept()) {
    lift = matrix_.diagonal().mean();
    const Vector null = rows.sample().roots() * std::sqrt(lift / statistics.weight);
    for (Index i = 0; i < null.size(); ++i) matrix_.col(i) += null[i] * null;
  }
  for (Index t = 0; t < right_sides.cols(); ++t) right_sides.col(t) = rows.centred_target(batch.tasks[t].target);
}

std::optional<Matrix> DualRidge::root() {
  const Source::Statistics& statistics = rows_.statistics();
  const Index p = inverse_penalty_.size();
  Matrix columns(matrix_.rows(), p + 1);
  rows_.design().read_columns(rows_.sample(), statistics.centre, index_range(0, p), columns.leftCols(p));
  columns.leftCols(p).array().rowwise() *= inverse_penalty_.transpose().array().sqrt();
  columns.col(p) = rows_.sample().roots() * std::sqrt(lift);
  return Matrix(columns.transpose() / std::sqrt(statistics.weight));
}

void DualRidge::deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch) {
  const Source::Statistics& statistics = rows_.statistics();
  const std::vector<Shift> shifts = batch.shifts();
  const std::vector<Solution*> solutions = batch.solutions();
  const Matrix unscaled = rows_.correlate(solved.x);
  const Matrix fitted = inner_product(matrix_, solved.x);
  const double per_row = 1 / (2 * statistics.weight);
  for_each_column(unscaled, [&](Index c) {
    const auto [t, lambda] = shifts[c];
    const Vector residual = right_sides.col(t) - fitted.col(c);
    const double loss = residual.squaredNorm() * per_row;
    // The dual point is λα, and the gap is its squared distance from the residual.
    const Certificate certificate{.gap = (residual - lambda * solved.x.col(c)).squaredNorm() * per_row,
                                  .objective = loss + lambda * solved.x.col(c).dot(fitted.col(c)) * per_row};
    *solutions[c] = make_solution(statistics, batch.tasks[t].target, lambda, {},
                                  unscaled.col(c).cwiseProduct(inverse_penalty_), loss, certificate);
  });
  for (Index c = 0; c < std::ssize(shifts); ++c) {
    if (solved.condition[c] <= largest_sound_condition) continue;
    finish_by_iteration(rows_, options, batch.penalty, batch.tasks[shifts[c].column].target, *solutions[c]);
  }
  for (Path& path : batch.paths) path.method = "direct solve on the rows' Gram matrix";
}

void solve_ridge(Source& source, const SolverOptions& options, Batch& batch) {
  const std::vector<Shift> shifts = batch.shifts();
  if (DataView* rows = source.has_gram() ? nullptr : source.view()) {
    const bool dual = DualRidge::applies(source, batch.penalty);
    const bool affordable =
        can_factorise(source, batch.penalty) && (dual || batch.penalty.size() <= 2 * source.shape().rows + 2000);
    // Sparse data is often well conditioned. Iteration gets as much work as the direct solve would take.
    const auto side = static_cast<double>(dual ? source.shape().rows : batch.penalty.size());
    const double direct_cost =
        side * side * (20 + side / 30 * std::min(static_cast<double>(by_lambda(shifts).size()), 20.0));
    const double budget =
        affordable ? direct_cost / (8 * (source.shape().stored + 8 * static_cast<double>(batch.penalty.size())))
                   : infinity;
    constexpr double usual_steps = 20;
    const bool promising = rows->design().is_sparse() && budget > usual_steps * static_cast<double>(shifts.size());
    if ((promising || !affordable) && solve_by_conjugate_gradients(*rows, options, batch, budget)) return;
  }
  if (DualRidge::applies(source, batch.penalty)) {
    DualRidge ridge(*source.view(), batch);
    return ridge.deliver(solve_shifted(ridge.matrix(), ridge.diagonal, ridge.right_sides, shifts), options, batch);
  }
  PrimalRidge ridge(source, batch);
  ShiftedSolutions solved = solve_shifted(ridge.matrix(), ridge.diagonal, ridge.right_sides, shifts);
  ridge.improve(solved, batch);
  ridge.deliver(solved, options, batch);
}

}  // namespace riata
