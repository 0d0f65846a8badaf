#include "base/run.hpp"
#include "data/view.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/certificate.hpp"
#include "solve/continuation.hpp"
#include "solve/direct.hpp"

namespace riata {
namespace {

/// Least squares on [R; √(λD)], which has the square root of the normal equations' condition number.
/// A term that is neither penalised nor independent gets 0.
Matrix ridge_by_qr(const Matrix& r, const Indices& terms, const Indices& targets, Index term_count,
                   const Vector& ridge) {
  const Index count = std::ssize(terms);
  const Index width = count + std::ssize(targets);
  Matrix a = Matrix::Zero(r.rows() + count, width);
  a.topLeftCorner(r.rows(), count) = r(Eigen::all, terms);
  a.bottomLeftCorner(count, count) = ridge.cwiseSqrt().asDiagonal();
  for (Index t = 0; t < std::ssize(targets); ++t) a.col(count + t).head(r.rows()) = r.col(term_count + targets[t]);
  const Vector scale = a.leftCols(count).colwise().norm().cwiseInverse();
  a.leftCols(count).array().rowwise() *= scale.transpose().array();
  Indices order = pivoted_qr(a, count);
  Index rank = 0;
  while (rank < count && std::abs(a(rank, rank)) > 64 * epsilon * static_cast<double>(count)) ++rank;
  Matrix solution = a.topRightCorner(rank, width - count);
  solve_lower_transposed(Matrix(a.topLeftCorner(rank, rank).transpose()), solution);
  order.resize(rank);
  Matrix beta = Matrix::Zero(count, width - count);
  beta(order, Eigen::all) = solution;
  return scale.asDiagonal() * beta;
}

/// Solves one λ of one target again by the iterative solver, starting from what it has.
void finish_by_iteration(Source& source, SolverOptions options, Batch& batch, Index t, Index k) {
  Solution& solution = batch.paths[t].solutions[k];
  options.start = solution.dense(batch.penalty.size());
  Path again{.solutions = {Solution()}};
  const Task task{batch.targets[t], 0, {batch.lambdas[k]}};
  (source.has_gram() ? solve_on_gram : solve_on_working_set)(source, task, batch.penalty, options, again);
  solution = std::move(again.solutions[0]);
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
  matrix = source.gram()(terms, terms);
  diagonal = batch.penalty.l2()(terms);
  right_sides = source.statistics().correlations(terms, batch.targets);
}

const std::optional<Matrix>& PrimalRidge::triangular_factor() {
  if (!factor_) factor_ = source_.triangular_factor();
  return factor_;
}

std::optional<Matrix> PrimalRidge::root() {
  if (!triangular_factor()) return std::nullopt;
  return Matrix((*factor_)(Eigen::all, IndexSpan(terms)));
}

void PrimalRidge::deliver(ShiftedSolutions& solved, const SolverOptions& options, Batch& batch) {
  const Index count = std::ssize(batch.targets);
  const Source::Statistics& statistics = source_.statistics();
  const bool unsound = (solved.condition.array() > largest_sound_condition).any();
  const Matrix* r = unsound && triangular_factor() ? &*factor_ : nullptr;
  for (Index k = 0; r != nullptr && k < solved.condition.size(); ++k) {
    if (solved.condition[k] <= largest_sound_condition) continue;
    solved.x.middleCols(k * count, count) =
        ridge_by_qr(*r, terms, batch.targets, batch.penalty.size(), batch.lambdas[k] * diagonal);
  }

  const Matrix explained = inner_product(matrix, solved.x);
  const Penalty penalty = batch.penalty.subset(terms);
  const Vector deviations = matrix.diagonal().cwiseSqrt();
  for (Index t = 0; t < count; ++t) {
    const Index target = batch.targets[t];
    batch.paths[t].method = r != nullptr ? "QR of the rows" : "direct solve on the Gram matrix";
    for (Index k = 0; k < solved.condition.size(); ++k) {
      const Vector beta = solved.x.col(k * count + t);
      const Vector correlations = right_sides.col(t) - explained.col(k * count + t);
      const double y_squares = statistics.y_squares[target];
      const double loss = std::max(y_squares - beta.dot(right_sides.col(t) + correlations), 0.0) / 2;
      const Certificate certificate = certify({beta, correlations, loss, deviations, std::sqrt(y_squares)}, penalty,
                                              batch.lambdas[k], options.tolerance);
      batch.paths[t].solutions[k] = make_solution(statistics, target, batch.lambdas[k], terms, beta, loss, certificate);
      if (certificate.status != Status::converged) finish_by_iteration(source_, options, batch, t, k);
    }
  }
}

bool DualRidge::applies(Source& source, const Penalty& penalty) {
  if (source.has_gram() || source.shape().rows > penalty.size() + 1 || source.view() == nullptr) return false;
  return std::ranges::all_of(penalty.free_terms(), [&](Index j) { return penalty.l2()[j] > 0; });
}

DualRidge::DualRidge(DataView& rows, const Batch& batch)
    : diagonal(Vector::Ones(rows.sample().size)),
      right_sides(rows.sample().size, batch.targets.size()),
      rows_(rows),
      inverse_penalty_(Vector::Zero(batch.penalty.size())) {
  check_gram_size(rows.sample().size, "ridge on the rows");
  const Source::Statistics& statistics = rows.statistics();
  for (const Index j : batch.penalty.free_terms()) inverse_penalty_[j] = 1 / batch.penalty.l2()[j];
  matrix = rows.design().row_gram(rows.sample(), statistics.centre, (inverse_penalty_ / statistics.weight).cwiseSqrt());
  rows.count_pass();
  if (rows.intercept()) {
    lift = matrix.diagonal().mean();
    const Vector null = rows.sample().roots() * std::sqrt(lift / statistics.weight);
    for (Index i = 0; i < null.size(); ++i) matrix.col(i) += null[i] * null;
  }
  for (Index t = 0; t < right_sides.cols(); ++t) right_sides.col(t) = rows.centred_target(batch.targets[t]);
}

std::optional<Matrix> DualRidge::root() {
  const Source::Statistics& statistics = rows_.statistics();
  const Index p = inverse_penalty_.size();
  Matrix columns(matrix.rows(), p + 1);
  rows_.design().read_columns(rows_.sample(), statistics.centre, index_range(0, p), columns.leftCols(p));
  columns.leftCols(p).array().rowwise() *= inverse_penalty_.transpose().array().sqrt();
  columns.col(p) = rows_.sample().roots() * std::sqrt(lift);
  return Matrix(columns.transpose() / std::sqrt(statistics.weight));
}

void DualRidge::deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch) {
  const Index count = std::ssize(batch.targets);
  const Source::Statistics& statistics = rows_.statistics();
  const Matrix unscaled = rows_.correlate(solved.x);
  const Matrix fitted = inner_product(matrix, solved.x);
  const double per_row = 1 / (2 * statistics.weight);
  parallel_ranges(fitted.cols(), std::min(fitted.cols(), task_count(static_cast<double>(8 * unscaled.size()))),
                  [&](Index, Index begin, Index end) {
                    for (Index c = begin; c < end; ++c) {
                      const Index t = c % count;
                      const double lambda = batch.lambdas[c / count];
                      const Vector residual = right_sides.col(t) - fitted.col(c);
                      const double loss = residual.squaredNorm() * per_row;
                      // The dual point is λα, and the gap is its squared distance from the residual.
                      const Certificate certificate{
                          .gap = (residual - lambda * solved.x.col(c)).squaredNorm() * per_row,
                          .objective = loss + lambda * solved.x.col(c).dot(fitted.col(c)) * per_row};
                      batch.paths[t].solutions[c / count] =
                          make_solution(statistics, batch.targets[t], lambda, {},
                                        unscaled.col(c).cwiseProduct(inverse_penalty_), loss, certificate);
                    }
                  });
  for (Index t = 0; t < count; ++t) {
    batch.paths[t].method = "direct solve on the rows' Gram matrix";
    for (Index k = 0; k < solved.condition.size(); ++k) {
      if (solved.condition[k] > largest_sound_condition) finish_by_iteration(rows_, options, batch, t, k);
    }
  }
}

void solve_ridge(Source& source, const SolverOptions& options, Batch& batch) {
  if (DataView* rows = source.has_gram() ? nullptr : source.view()) {
    const bool dual = DualRidge::applies(source, batch.penalty);
    const bool affordable =
        can_factorise(source, batch.penalty) && (dual || batch.penalty.size() <= 2 * source.shape().rows + 2000);
    // Sparse data is often well conditioned. Iteration gets as much work as the direct solve would take.
    const auto side = static_cast<double>(dual ? source.shape().rows : batch.penalty.size());
    const double direct_cost =
        side * side * (20 + side / 30 * std::min(static_cast<double>(batch.lambdas.size()), 20.0));
    const double budget =
        affordable ? direct_cost / (8 * (source.shape().stored + 8 * static_cast<double>(batch.penalty.size())))
                   : infinity;
    constexpr double usual_steps = 20;
    const bool promising = rows->design().is_sparse() &&
                           budget > usual_steps * static_cast<double>(batch.lambdas.size() * batch.targets.size());
    if ((promising || !affordable) && solve_by_conjugate_gradients(*rows, options, batch, budget)) return;
  }
  const auto solve_with = [&](auto side) {
    ShiftedSolutions solved = solve_shifted(side.matrix, side.diagonal, side.right_sides, batch.lambdas);
    side.deliver(solved, options, batch);
  };
  if (DualRidge::applies(source, batch.penalty)) {
    solve_with(DualRidge(*source.view(), batch));
  } else {
    solve_with(PrimalRidge(source, batch));
  }
}

}  // namespace riata
