#include "solve/vouch.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/certificate.hpp"
#include "solve/direct/least_squares.hpp"
#include "solve/precise/refit.hpp"
#include "solve/task.hpp"

namespace riata {
namespace {

/// Certifies at the dual point that one Newton step on some terms would give. There they meet their conditions exactly,
/// so the rounding of their gradient enters the gap only through the step's length, and squared.
class NewtonCertifier {
 public:
  NewtonCertifier(Rows& rows, const ElasticNet& penalty) : rows_(rows), penalty_(penalty) {}

  Certificate operator()(const Iterate& at, Indices terms, double lambda, double tolerance) {
    Vector gradient = at.gradient;
    Vector deviations = at.deviations;
    for (const Index j : terms) {
      const bool unpenalised = penalty_.is_unpenalised(j, lambda);
      gradient[j] = unpenalised ? 0 : penalty_.at(j, lambda).optimal_gradient(at.beta[j], gradient[j]);
      deviations[j] = 0;
    }
    const double decrement = terms.empty() ? 0 : step_length(at, std::move(terms), gradient);
    const double rounding = at.rounding + (std::isfinite(decrement) ? decrement : 0);
    return certify({at.beta, gradient, at.loss, deviations, at.y_deviation, rounding, at.loss_rounding, decrement},
                   penalty_, lambda, tolerance);
  }

 private:
  /// Of the step that changes the terms' gradient to `goal`. Dependent terms cannot choose theirs, and are given it.
  double step_length(const Iterate& at, Indices terms, Vector& goal) {
    if (terms != terms_) factor_ = checked_cholesky(rows_, terms);
    terms_ = std::move(terms);
    if (!factor_) return infinity;
    const Indices& basis = factor_->basis;
    const Indices& dependent = factor_->dependent;
    for (Index d = 0; d < std::ssize(dependent); ++d) {
      const auto shares = factor_->combination.col(d);
      const double unexplained = at.gradient[dependent[d]] - shares.dot(at.gradient(basis));
      // Only the gradient is left to show a near miss. Large coefficients would drown it, so they do not raise the bar.
      constexpr double usual_size = 16;
      const double error = std::min(at.rounding, usual_size * sum_rounding * at.y_deviation) *
                           (at.deviations[dependent[d]] + shares.cwiseAbs().dot(at.deviations(basis)));
      if (rows_.unsummed() == nullptr && std::abs(unexplained) > error) return infinity;
      goal[dependent[d]] = shares.dot(goal(basis));
    }
    Matrix change = at.gradient(basis) - goal(basis);
    solve_lower(factor_->lower, change);
    constexpr double margin = 2;  // The condition number is an estimate, and the factor has rounding of its own.
    return margin * (change.norm() + factor_->condition * std::sqrt(static_cast<double>(basis.size())) * at.rounding);
  }

  Rows& rows_;
  const ElasticNet& penalty_;
  Indices terms_;
  std::optional<LeastSquares> factor_;
};

/// Certifies solutions again, by Newton steps on the unpenalised terms or else on the whole support.
class Review {
 public:
  Review(Rows& rows, Index target, const ElasticNet& penalty, double tolerance)
      : rows_(rows),
        target_(target),
        penalty_(penalty),
        tolerance_(std::max(tolerance, finest_tolerance)),
        on_unpenalised_(rows, penalty),
        on_support_(rows, penalty) {}

  void run(Path& path) {
    const Rows::Statistics& statistics = rows_.statistics();
    const auto has_cancelled = [&](const Solution& solution) {
      constexpr double margin = 4;  // Leaves most of the tolerance to the rest of the gap.
      const double y_deviation = std::sqrt(statistics.y_squares[target_]);
      const double rounding = gram_loss_rounding(y_deviation, as_vector(solution.coefficients),
                                                 statistics.curvature(solution.support).cwiseSqrt());
      return !meets({.gap = margin * rounding, .objective = solution.certificate.objective}, tolerance_, y_deviation);
    };
    Vector mse;
    if (std::ranges::any_of(path.solutions, has_cancelled) && rows_.unsummed() != nullptr) {
      mse = rows_.unsummed()->errors(path, target_, Metric::deviance).mse;
      rows_.count_pass();
    }
    for_each_iterate(rows_, target_, path.solutions, Order::one_by_one, [&](Index k, const Iterate& from_gram) {
      Solution& solution = path.solutions[k];
      if (mse.size() == 0) return review(from_gram, solution);
      solution.deviance = solution.training_mse = mse[k];
      review({from_gram.beta, from_gram.gradient, mse[k] / 2, from_gram.deviations, from_gram.y_deviation}, solution);
    });
  }

 private:
  void review(Iterate at, Solution& solution) {
    const double lambda = solution.lambda;
    Indices unpenalised;
    Indices support;
    for (const Index j : penalty_.free_terms()) {
      const TermPenalty term = penalty_.at(j, lambda);
      const bool pressed = !term.smooth_at(at.beta[j]) && term.kkt_violation(at.beta[j], at.gradient[j]) == 0 &&
                           std::abs(at.gradient[j]) > 2 * at.error(j);
      const bool free = penalty_.is_unpenalised(j, lambda) && !pressed;
      if (free) unpenalised.push_back(j);
      if (free || term.smooth_at(at.beta[j])) support.push_back(j);
    }
    const Certificate plain = certify(at, penalty_, lambda, nearly_exact * tolerance_);
    // At λ = 0 no gap is reported, and the excess does not depend on digits of the loss that cannot be had.
    const double unknown_loss = lambda == 0 && rows_.unsummed() == nullptr ? std::exchange(at.loss_rounding, 0) : 0;
    at.loss += unknown_loss;
    Certificate found = plain;
    if (cost::can_factorise(rows_, std::ssize(unpenalised))) {
      found = on_unpenalised_(at, unpenalised, lambda, tolerance_);
      const bool worth_trying =
          support != unpenalised && (rows_.has_gram() || std::ssize(support) <= rows_.shape().rows);
      if (found.status != Status::converged && worth_trying && cost::can_factorise(rows_, std::ssize(support))) {
        found = std::ranges::min(found, on_support_(at, support, lambda, tolerance_), {}, &Certificate::gap);
      }
    }
    if (found.kind == Certificate::Kind::duality_gap) {
      found.objective = std::max(found.objective - 2 * unknown_loss, 0.0);
      found.gap += intercept_rounding_cost(rows_.statistics(), target_, solution);
      found.status = final_status(found, tolerance_, at.y_deviation);
    }
    const double residual = optimality_residual(at, penalty_, lambda);
    if (lambda == 0) found = {Certificate::Kind::optimality_residual, residual, plain.objective, found.status};
    if (found.status != Status::converged && residual * at.y_deviation > at.rounding)
      found.status = Status::iteration_limit;
    solution.certificate = found;
  }

  Rows& rows_;
  Index target_;
  const ElasticNet& penalty_;
  double tolerance_;
  NewtonCertifier on_unpenalised_;
  NewtonCertifier on_support_;
};

}  // namespace

void vouch(Rows& rows, Index target, const ElasticNet& penalty, const SolverOptions& options, Remedy remedy,
           Path& path) {
  const double y_deviation = std::sqrt(rows.statistics().y_squares[target]);
  const bool has_unpenalised = !penalty.unpenalised_terms(1).empty();
  // The solver has done all that it can, and was not merely cut short by the user's limit.
  const auto is_finished = [&](const Solution& solution) {
    const Status status = solution.certificate.status;
    return status == Status::converged || status == Status::precision_limit ||
           (remedy == Remedy::refit && solution.iterations < options.max_iterations);
  };
  Indices positions;
  for (Index k = 0; k < std::ssize(path.solutions); ++k) {
    const Solution& solution = path.solutions[k];
    const Certificate& claim = solution.certificate;
    const bool has_gap = claim.kind == Certificate::Kind::duality_gap;
    const bool sure = claim.status == Status::converged && has_gap && !has_unpenalised &&
                      final_status(claim, options.tolerance, y_deviation) == Status::converged;
    if (!sure && (is_finished(solution) || (has_gap && has_unpenalised))) positions.push_back(k);
  }
  if (positions.empty()) return;

  Path doubtful = empty_path(rows, target, penalty.l1_ratio());
  for (const Index k : positions) doubtful.solutions.push_back(path.solutions[k]);
  Review(rows, target, penalty, options.tolerance).run(doubtful);
  Indices failed;
  std::vector<Solution> refitted;
  for (const auto& [k, reviewed] : std::views::zip(positions, doubtful.solutions)) {
    Certificate& certificate = reviewed.certificate;
    if (!is_finished(path.solutions[k])) {
      certificate.status = path.solutions[k].certificate.status;
    } else if (certificate.status != Status::converged && remedy == Remedy::refit) {
      certificate.status = Status::precision_limit;
      failed.push_back(k);
      refitted.push_back(reviewed);
    }
    path.solutions[k] = std::move(reviewed);
  }
  if (failed.empty() || !refit_precisely(rows, target, penalty, options.tolerance, refitted)) return;
  for (const auto& [k, solution] : std::views::zip(failed, refitted)) path.solutions[k] = std::move(solution);
  path.method += ", finished in doubled precision";
}

}  // namespace riata
