#include "solve/direct/dual_ridge.hpp"

#include <algorithm>

#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/certificate.hpp"
#include "solve/direct/dependent_rows.hpp"
#include "solve/direct/least_squares.hpp"
#include "solve/vouch.hpp"

namespace riata {
namespace {

/// A − B·Cᵀ
void subtract_product(Matrix& a, const ConstMatrixRef& b, const ConstMatrixRef& c) {
  a -= inner_product(Operand::of(b).transposed(), Operand::of(c).transposed());
}

}  // namespace

DualRidge::DualRidge(Rows& rows, const Batch& batch)
    : diagonal(Vector::Ones(rows.shape().rows)),
      right_sides(rows.shape().rows, batch.tasks.size()),
      fitted(rows.shape().rows, 0),
      unfitted(rows.shape().rows, 0),
      rows_(rows),
      penalty_(batch.penalty),
      inverse_penalty_(Vector::Zero(batch.penalty.size())) {
  check_gram_size(rows.shape().rows, "ridge on the rows");
  const Rows::Statistics& statistics = rows.statistics();
  for (const Index j : penalty_.free_terms()) inverse_penalty_[j] = penalty_.l2()[j] > 0 ? 1 / penalty_.l2()[j] : 0;
  matrix_ = rows.row_gram((inverse_penalty_ / statistics.weight).cwiseSqrt());
  trace_ = matrix_.trace();
  lift = trace_ > 0 ? matrix_.diagonal().mean() : 1;
  for (Index t = 0; t < right_sides.cols(); ++t) right_sides.col(t) = rows.centred_target(batch.tasks[t].target);
  if (rows.intercept()) fitted = rows.root_weights().normalized();
  if (const Indices terms = penalty_.unpenalised_terms(1); !terms.empty()) project_out_unpenalised(terms);
  add_lift(fitted);
}

void DualRidge::add_lift(const Matrix& directions) {
  if (directions.cols() != 1) return subtract_product(matrix_, directions, -lift * directions);
  for (Index i = 0; i < matrix_.cols(); ++i) matrix_.col(i) += lift * directions(i, 0) * directions.col(0);
}

void DualRidge::project_out_unpenalised(const Indices& terms) {
  const Rows::Statistics& statistics = rows_.statistics();
  Matrix columns(matrix_.rows(), terms.size());
  rows_.read_columns(terms, columns);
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

PreciseDualRidge& DualRidge::precise(const Batch& batch) {
  if (!precise_) precise_.emplace(rows_, penalty_, unpenalised_, batch.targets());
  return *precise_;
}

Matrix DualRidge::coefficients(const ShiftedSolutions& solved, const Batch& batch) {
  const std::vector<Shift> shifts = batch.shifts();
  Matrix beta = rows_.correlate(solved.x);
  for_each_column(beta, [&](Index c) {
    beta.col(c).array() *= inverse_penalty_.array();
    for (Index k = 0; k < std::ssize(unpenalised_); ++k) {
      beta(unpenalised_[k], c) = base_(k, shifts[c].column) - slopes_.col(k).dot(solved.x.col(c));
    }
  });
  return beta;
}

void DualRidge::deliver(const ShiftedSolutions& solved, const SolverOptions& options, Batch& batch) {
  const Rows::Statistics& statistics = rows_.statistics();
  const std::vector<Shift> shifts = batch.shifts();
  const std::vector<Solution*> solutions = batch.solutions();
  const Matrix beta = coefficients(solved, batch);
  const Matrix explained = inner_product(matrix_, solved.x);
  const double per_row = 1 / (2 * statistics.weight);
  for_each_column(beta, [&](Index c) {
    const auto [t, lambda] = shifts[c];
    const Index target = batch.tasks[t].target;
    const auto alpha = solved.x.col(c);
    const Vector residual = right_sides.col(t) - explained.col(c);
    const double loss =
        (residual.squaredNorm() + (left_over.size() > 0 ? left_over.col(t).squaredNorm() : 0)) * per_row;
    // The dual point is λα, and the gap is its squared distance from the true residual. The rounding of K and of β
    // both move that by a share of trace(K)·‖α‖.
    const double error = sum_rounding * (trace_ * alpha.norm() + std::sqrt(statistics.y_squares[target] / per_row));
    const double distance = (residual - lambda * alpha).norm() + error;
    Solution& solution = *solutions[c];
    solution =
        make_solution(statistics, target, lambda, {}, beta.col(c), loss,
                      {.gap = (distance * distance + 2 * error * residual.norm()) * per_row + sum_rounding * loss,
                       .objective = loss + lambda * alpha.dot(explained.col(c)) * per_row});
    solution.certificate.status =
        solved.condition[c] <= largest_sound_condition
            ? final_status(solution.certificate, options.tolerance, std::sqrt(statistics.y_squares[target]))
            : Status::precision_limit;
  });
  for (Path& path : batch.paths) path.method = "direct solve on the rows' Gram matrix";

  std::vector<Shift> failed;
  std::vector<Solution*> replaced;
  for (Index c = 0; c < std::ssize(shifts); ++c) {
    if (solutions[c]->certificate.status == Status::converged) continue;
    const Index t = shifts[c].column;
    if (!precise_ && !cost::precise_rows_are_cheap(rows_)) {
      Path again{.solutions = {*solutions[c]}};
      finish_by_iteration(rows_, options, penalty_, batch.tasks[t].target, again.solutions[0]);
      vouch(rows_, batch.tasks[t].target, penalty_, options, Remedy::none, again);
      *solutions[c] = std::move(again.solutions[0]);
      if (solutions[c]->certificate.status == Status::converged || matrix_.rows() > most_precise_terms) continue;
    }
    failed.push_back(shifts[c]);
    replaced.push_back(solutions[c]);
    batch.paths[t].method = "direct solve on the rows' Gram matrix, in doubled precision";
  }
  if (!failed.empty()) precise(batch).deliver(failed, options.tolerance, replaced);
}

}  // namespace riata
