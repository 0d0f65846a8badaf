#include "solve/direct/dual_ridge.hpp"

#include <algorithm>

#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "rows/memory_rows.hpp"
#include "solve/certificate.hpp"
#include "solve/direct/dependent_rows.hpp"
#include "solve/direct/least_squares.hpp"

namespace riata {
namespace {

Indices unpenalised_terms(const ElasticNet& penalty) {
  Indices terms;
  for (Index j = 0; j < penalty.size(); ++j) {
    if (penalty.l2()[j] == 0 && !penalty.is_held(j)) terms.push_back(j);
  }
  return terms;
}

/// A − B·Cᵀ
void subtract_product(Matrix& a, const ConstMatrixRef& b, const ConstMatrixRef& c) {
  a -= inner_product(Operand::of(b).transposed(), Operand::of(c).transposed());
}

}  // namespace

bool DualRidge::applies(Rows& rows, const ElasticNet& penalty) {
  if (rows.has_gram() || rows.shape().rows > penalty.size() + 1 || rows.view() == nullptr) return false;
  return 2 * std::ssize(unpenalised_terms(penalty)) < rows.shape().rows;
}

DualRidge::DualRidge(MemoryRows& rows, const Batch& batch)
    : diagonal(Vector::Ones(rows.sample().size)),
      right_sides(rows.sample().size, batch.tasks.size()),
      fitted(rows.sample().size, 0),
      unfitted(rows.sample().size, 0),
      rows_(rows),
      penalty_(batch.penalty),
      inverse_penalty_(Vector::Zero(batch.penalty.size())) {
  check_gram_size(rows.sample().size, "ridge on the rows");
  const Rows::Statistics& statistics = rows.statistics();
  for (const Index j : penalty_.free_terms()) inverse_penalty_[j] = penalty_.l2()[j] > 0 ? 1 / penalty_.l2()[j] : 0;
  matrix_ =
      rows.design().row_gram(rows.sample(), statistics.centre, (inverse_penalty_ / statistics.weight).cwiseSqrt());
  rows.count_pass();
  lift = matrix_.trace() > 0 ? matrix_.diagonal().mean() : 1;
  for (Index t = 0; t < right_sides.cols(); ++t) right_sides.col(t) = rows.centred_target(batch.tasks[t].target);
  if (rows.intercept()) fitted = rows.sample().roots().normalized();
  if (const Indices terms = unpenalised_terms(penalty_); !terms.empty()) project_out_unpenalised(terms);
  add_lift(fitted);
}

void DualRidge::add_lift(const Matrix& directions) {
  if (directions.cols() != 1) return subtract_product(matrix_, directions, -lift * directions);
  for (Index i = 0; i < matrix_.cols(); ++i) matrix_.col(i) += lift * directions(i, 0) * directions.col(0);
}

void DualRidge::project_out_unpenalised(const Indices& terms) {
  const Rows::Statistics& statistics = rows_.statistics();
  Matrix columns(matrix_.rows(), terms.size());
  rows_.design().read_columns(rows_.sample(), statistics.centre, terms, columns);
  const RankRule rule(rows_);
  const Index first = fitted.cols();
  const Indices kept = extend_basis(fitted, columns, rule.tolerance * std::sqrt(statistics.weight) * rule.size(terms));
  for (const Index k : kept) unpenalised_.push_back(terms[k]);
  if (kept.empty()) return;

  // With their columns U = Q·Lᵀ, those terms fit what the others leave: Lᵀ·β = Qᵀ(ỹ − Kα).
  const Matrix q = fitted.rightCols(fitted.cols() - first);
  const Matrix lower = inner_product(columns(Eigen::all, kept), q);
  Matrix image = product(matrix_, q);
  base_ = inner_product(q, right_sides);
  right_sides -= product(q, base_);
  Matrix slopes = image.transpose();
  solve_lower_transposed(lower, base_);
  solve_lower_transposed(lower, slopes);
  slopes_ = slopes.transpose();

  // (I − QQᵀ)·K·(I − QQᵀ)
  image -= product(q, inner_product(q, image)) / 2;
  subtract_product(matrix_, q, image);
  subtract_product(matrix_, image, q);
}

bool DualRidge::lift_dependent_rows() {
  unfitted = dependences_of_rows(rows_, penalty_.free_terms());
  if (unfitted.cols() == 0) return false;
  left_over = product(unfitted, inner_product(unfitted, right_sides));
  right_sides -= left_over;
  add_lift(unfitted);
  return true;
}

ShiftedSolutions DualRidge::solve(const Batch& batch) {
  ShiftedSolutions solved = solve_shifted(matrix_, diagonal, right_sides, batch.shifts());
  if (is_sound(solved) || !lift_dependent_rows()) return solved;
  return solve_shifted(matrix_, diagonal, right_sides, batch.shifts());
}

std::optional<Matrix> DualRidge::root() {
  const Rows::Statistics& statistics = rows_.statistics();
  const Index p = inverse_penalty_.size();
  Matrix columns(matrix_.rows(), p);
  rows_.design().read_columns(rows_.sample(), statistics.centre, index_range(0, p), columns);
  columns.array().rowwise() *= (inverse_penalty_ / statistics.weight).transpose().array().sqrt();
  if (!unpenalised_.empty()) subtract_product(columns, fitted, inner_product(columns, fitted));
  Matrix root(p + fitted.cols() + unfitted.cols(), matrix_.rows());
  root.topRows(p) = columns.transpose();
  root.middleRows(p, fitted.cols()) = std::sqrt(lift) * fitted.transpose();
  root.bottomRows(unfitted.cols()) = std::sqrt(lift) * unfitted.transpose();
  return root;
}

void DualRidge::deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch) {
  const Rows::Statistics& statistics = rows_.statistics();
  const std::vector<Shift> shifts = batch.shifts();
  const std::vector<Solution*> solutions = batch.solutions();
  const Matrix unscaled = rows_.correlate(solved.x);
  const Matrix explained = inner_product(matrix_, solved.x);
  const double per_row = 1 / (2 * statistics.weight);
  for_each_column(unscaled, [&](Index c) {
    const auto [t, lambda] = shifts[c];
    const auto alpha = solved.x.col(c);
    const Vector residual = right_sides.col(t) - explained.col(c);
    const double loss =
        (residual.squaredNorm() + (left_over.size() > 0 ? left_over.col(t).squaredNorm() : 0)) * per_row;
    // The dual point is λα, and the gap is its squared distance from the residual.
    const Certificate certificate{.gap = (residual - lambda * alpha).squaredNorm() * per_row,
                                  .objective = loss + lambda * alpha.dot(explained.col(c)) * per_row};
    Vector beta = unscaled.col(c).cwiseProduct(inverse_penalty_);
    for (Index k = 0; k < std::ssize(unpenalised_); ++k)
      beta[unpenalised_[k]] = base_(k, t) - slopes_.col(k).dot(alpha);
    *solutions[c] = make_solution(statistics, batch.tasks[t].target, lambda, {}, beta, loss, certificate);
  });
  for (Index c = 0; c < std::ssize(shifts); ++c) {
    if (solved.condition[c] <= largest_sound_condition) continue;
    finish_by_iteration(rows_, options, batch.penalty, batch.tasks[shifts[c].column].target, *solutions[c]);
  }
  for (Path& path : batch.paths) path.method = "direct solve on the rows' Gram matrix";
}

}  // namespace riata
