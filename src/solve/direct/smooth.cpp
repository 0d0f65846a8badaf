// OLS and ridge on data too large, or too sparse, for a factorisation to pay.
#include <algorithm>
#include <functional>

#include "design/row_sums.hpp"
#include "linalg/conjugate_gradient.hpp"
#include "solve/certificate.hpp"
#include "solve/direct/direct.hpp"

namespace riata {
namespace {

/// The loss of one target at a current β. Each product reads X once, a row at a time and in place.
class SmoothProblem {
 public:
  SmoothProblem(Rows& rows, Index target, const ElasticNet& penalty, Shortest shortest)
      : rows_(rows),
        shortest_(shortest),
        target_(target),
        penalty_(penalty),
        statistics_(rows.statistics()),
        sums_(rows.row_sums(target)),
        by_columns_(rows.shape().layout == Layout::sparse && rows.has_large_offsets()),
        deviations_(statistics_.curvature.cwiseSqrt()),
        beta_(Vector::Zero(penalty.size())),
        gradient_(-statistics_.correlations.col(target)),
        loss_(statistics_.y_squares[target] / 2) {}

  [[nodiscard]] Iterate point() const {
    return {beta_, gradient_, loss_, deviations_, std::sqrt(statistics_.y_squares[target_])};
  }

  [[nodiscard]] double null_loss() const { return statistics_.y_squares[target_] / 2; }

  [[nodiscard]] Solution solution(double lambda, double tolerance) const {
    return make_solution(statistics_, target_, lambda, {}, beta_, loss_, certify(point(), penalty_, lambda, tolerance));
  }

  /// Moves towards the minimum at one λ, until the scaled slopes are within `accuracy`, or within `loose` with a loss
  /// of that share of the empty model's. The result is the number of products with the Hessian.
  Index minimise(double lambda, double accuracy, double loose, Index most_steps) {
    const Vector ridge = lambda * penalty_.l2();
    Vector scale = Vector::Zero(ridge.size());
    Vector inverse_diagonal = scale;
    const double even = statistics_.curvature.mean();
    for (const Index j : penalty_.free_terms()) {
      scale[j] = 1 / deviations_[j];
      // At λ = 0 an even preconditioner keeps β within the span of the rows, so it ends at the answer of least norm.
      inverse_diagonal[j] =
          1 / (lambda > 0 || shortest_ == Shortest::when_scaled ? statistics_.curvature[j] + ridge[j] : even);
    }
    const double y_deviation = point().y_deviation;
    const double goal = std::max(accuracy * y_deviation, point().rounding);
    Vector residual = -gradient_ - ridge.cwiseProduct(beta_);
    Index steps = 0;
    beta_ += conjugate_gradient(
        residual, [&](const Vector& r) { return r.cwiseProduct(inverse_diagonal); },
        [&](const Vector& p, const Vector&) -> Vector { return hessian_times(p) + ridge.cwiseProduct(p); },
        [&](const Vector& step, const Vector& r, Index taken) {
          steps = taken;
          const double worst = r.cwiseProduct(scale).lpNorm<Eigen::Infinity>();
          const bool fits = worst <= loose * y_deviation && loss_ - step.dot(r - gradient_) / 2 <= loose * null_loss();
          return taken >= most_steps || worst <= goal || fits;
        });
    evaluate();
    return steps;
  }

 private:
  /// X̃·v
  Matrix image(const Vector& v) { return rows_.multiply(index_range(0, v.size()), v); }

  Vector hessian_times(const Vector& v) {
    if (by_columns_) return rows_.correlate(image(v));
    rows_.count_pass();
    return sums_->hessian_times(v);
  }

  void evaluate() {
    if (by_columns_) {
      const Matrix errors = image(beta_) - rows_.centred_target(target_);
      gradient_ = rows_.correlate(errors);
      loss_ = errors.squaredNorm() / (2 * statistics_.weight);
      return;
    }
    EvaluatedPoint found = sums_->evaluate(beta_);
    rows_.count_pass();
    gradient_ = std::move(found.gradient);
    loss_ = found.loss;
  }

  Rows& rows_;
  Shortest shortest_;
  Index target_;
  const ElasticNet& penalty_;
  const Rows::Statistics& statistics_;
  std::unique_ptr<RowSums> sums_;
  bool by_columns_;  ///< A sparse row is centred after its sums, which large offsets would cancel. A column is not.
  Vector deviations_;
  Vector beta_;
  Vector gradient_;
  double loss_;
};

/// Iterates at one λ until its certificate is met, or `most_steps` products are used. An `exact` solve stands in for a
/// factorisation.
Solution solve_at(SmoothProblem& problem, double lambda, double tolerance, bool exact, Index most_steps) {
  Index steps = 0;
  for (double accuracy = exact || lambda == 0 ? nearly_exact * tolerance / 10 : tolerance / 2;; accuracy /= 30) {
    steps += problem.minimise(lambda, accuracy, lambda > 0 ? 0 : tolerance / 2, most_steps - steps);
    const bool bounded = lambda > 0 || problem.point().loss <= tolerance * problem.null_loss();
    Solution solution = problem.solution(lambda, bounded ? tolerance : nearly_exact * tolerance);
    solution.iterations = steps;
    if (solution.certificate.status != Status::iteration_limit || steps >= most_steps || accuracy < epsilon)
      return solution;
  }
}

}  // namespace

bool solve_by_conjugate_gradients(Rows& rows, const SolverOptions& options, Batch& batch, double budget,
                                  Shortest shortest) {
  const bool stands_in = std::isfinite(budget);
  for (std::size_t t = 0; t < batch.tasks.size(); ++t) {
    const Task& task = batch.tasks[t];
    Indices order = index_range(0, std::ssize(task.lambdas));
    std::ranges::sort(order, std::greater(), [&](Index k) { return task.lambdas[k]; });
    SmoothProblem problem(rows, task.target, batch.penalty, shortest);
    batch.paths[t].method =
        shortest == Shortest::in_own_units ? "conjugate gradients" : "conjugate gradients on scaled columns";
    for (const Index k : order) {
      const auto allowed = static_cast<Index>(std::min(budget, static_cast<double>(options.max_iterations)));
      const Solution& solution = batch.paths[t].solutions[k] =
          solve_at(problem, task.lambdas[k], options.tolerance, stands_in, allowed);
      budget -= static_cast<double>(solution.iterations);
      if (stands_in && (budget < 1 || solution.certificate.status == Status::iteration_limit)) return false;
    }
  }
  return true;
}

}  // namespace riata
