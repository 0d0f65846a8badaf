// OLS and ridge on data too large, or too sparse, for a factorisation to pay.
#include <algorithm>
#include <functional>

#include "data/rows.hpp"
#include "data/view.hpp"
#include "linalg/conjugate_gradient.hpp"
#include "solve/certificate.hpp"
#include "solve/direct.hpp"

namespace riata {
namespace {

/// The loss of one target at a current β. Each product reads X once, a row at a time and in place.
class SmoothProblem {
 public:
  SmoothProblem(DataView& view, Index target, const Penalty& penalty)
      : view_(view),
        target_(target),
        penalty_(penalty),
        statistics_(view.statistics()),
        rows_(view.design(), view.sample(), statistics_.centre, &view.data().y(0, target),
              statistics_.y_centre[target]),
        by_columns_(view.design().is_sparse() && view.has_large_offsets()),
        deviations_(statistics_.curvature.cwiseSqrt()),
        beta_(Vector::Zero(penalty.size())),
        correlations_(statistics_.correlations.col(target)),
        loss_(statistics_.y_squares[target] / 2) {}

  [[nodiscard]] Point point() const {
    return {beta_, correlations_, loss_, deviations_, std::sqrt(statistics_.y_squares[target_])};
  }

  /// Moves to the minimum at one λ. The result is the number of products with the Hessian.
  Index minimise(double lambda, double accuracy, Index most_steps) {
    const Vector ridge = lambda * penalty_.l2();
    Vector scale = Vector::Zero(ridge.size());
    Vector inverse_diagonal = scale;
    const double even = statistics_.curvature.mean();
    for (const Index j : penalty_.free_terms()) {
      scale[j] = 1 / deviations_[j];
      // At λ = 0 an even preconditioner keeps β within the span of the rows, so it ends at the answer of least norm.
      inverse_diagonal[j] = 1 / (lambda > 0 ? statistics_.curvature[j] + ridge[j] : even);
    }
    const double goal = std::max(accuracy * point().y_deviation, point().rounding());
    Vector residual = correlations_ - ridge.cwiseProduct(beta_);
    Index steps = 0;
    beta_ += conjugate_gradient(
        residual, [&](const Vector& r) { return r.cwiseProduct(inverse_diagonal); },
        [&](const Vector& p, const Vector&) -> Vector { return hessian_times(p) + ridge.cwiseProduct(p); },
        [&](const Vector& r, Index taken) {
          return (steps = taken) >= most_steps || r.cwiseProduct(scale).lpNorm<Eigen::Infinity>() <= goal;
        });
    evaluate();
    return steps;
  }

 private:
  /// X̃·v
  Matrix image(const Vector& v) {
    return view_.design().multiply(view_.sample(), statistics_.centre, index_range(0, v.size()), v);
  }

  Vector hessian_times(const Vector& v) {
    if (by_columns_) return view_.correlate(image(v));
    view_.count_pass();
    return rows_.hessian_times(v);
  }

  void evaluate() {
    if (by_columns_) {
      const Matrix residual = view_.centred_target(target_) - image(beta_);
      correlations_ = view_.correlate(residual);
      loss_ = residual.squaredNorm() / (2 * statistics_.weight);
      return;
    }
    const Evaluation found = rows_.evaluate(beta_);
    view_.count_pass();
    correlations_ = -found.gradient;
    loss_ = found.loss;
  }

  DataView& view_;
  Index target_;
  const Penalty& penalty_;
  const Source::Statistics& statistics_;
  Rows rows_;
  bool by_columns_;  ///< A sparse row is centred after its sums, which large offsets would cancel. A column is not.
  Vector deviations_;
  Vector beta_;
  Vector correlations_;
  double loss_;
};

}  // namespace

bool solve_by_conjugate_gradients(DataView& rows, const SolverOptions& options, Batch& batch, double budget) {
  // In place of a factorisation that could be afforded, the answer must be as good as that one's.
  constexpr double nearly_exact = 1e-12;
  const double first_accuracy = std::isinf(budget) ? options.tolerance / 2 : nearly_exact;
  for (std::size_t t = 0; t < batch.tasks.size(); ++t) {
    const Task& task = batch.tasks[t];
    Indices order = index_range(0, std::ssize(task.lambdas));
    std::ranges::sort(order, std::greater(), [&](Index k) { return task.lambdas[k]; });
    SmoothProblem problem(rows, task.target, batch.penalty);
    batch.paths[t].method = "conjugate gradients";
    for (const Index k : order) {
      const double lambda = task.lambdas[k];
      Index steps = 0;
      Certificate certificate{.status = Status::iteration_limit};
      for (double accuracy = first_accuracy; certificate.status != Status::converged; accuracy /= 30) {
        const auto allowed = static_cast<Index>(std::min(budget, static_cast<double>(options.max_iterations - steps)));
        const Index taken = problem.minimise(lambda, accuracy, allowed);
        steps += taken;
        budget -= static_cast<double>(taken);
        if (budget < 1) return false;
        certificate = certify(problem.point(), batch.penalty, lambda, options.tolerance);
        if (steps >= options.max_iterations || accuracy < epsilon) break;
      }
      const Point point = problem.point();
      Solution& solution = batch.paths[t].solutions[k];
      solution = make_solution(rows.statistics(), task.target, lambda, {}, point.beta, point.loss, certificate);
      solution.iterations = steps;
    }
  }
  return true;
}

}  // namespace riata
