#include "solve/newton/proximal_newton.hpp"

#include <algorithm>
#include <functional>

#include "base/run.hpp"
#include "linalg/product.hpp"
#include "solve/newton/local_model.hpp"

namespace riata {
namespace {

/// Newton's method needs few steps wherever there is an optimum. Many more follow a loss that falls for ever.
constexpr Index most_steps = 200;

/// Parameters with what one pass over the rows finds there.
struct Trial {
  Parameters at;
  Parameters gradient;
  double loss = 0;
  double rounding = 0;  ///< Of the gradient, per unit of deviation.
  double peak_curvature = 0;
};

class ProximalNewton {
 public:
  ProximalNewton(Rows& rows, Index target, const Loss& loss, const Penalty& penalty, const SolverOptions& options)
      : rows_(rows),
        target_(target),
        loss_(loss),
        penalty_(penalty),
        options_(options),
        inner_options_{options.method, options.tolerance * nearly_exact, SolverOptions().max_iterations},
        deviations_(rows.statistics().curvature.cwiseSqrt().transpose().replicate(loss.outputs(), 1).reshaped()) {
    const Index outputs = loss.outputs();
    Parameters start{Vector::Zero(deviations_.size()), Vector::Zero(outputs)};
    if (rows.intercept() && loss.has_level() && outputs == 1) {
      start.levels = loss.link(rows.statistics().y_centre.segment(target, outputs));
    }
    now_ = evaluate(start);
    null_deviance_ = 2 * now_.loss;
    if (!options.start.empty()) start.beta = as_vector(options.start);
    for (Index block = 0; block < penalty.blocks(); ++block) penalty.proximal_step(block, 0, 0, start.beta);
    if (start.beta != now_.at.beta) now_ = evaluate(start);
  }

  [[nodiscard]] double null_deviance() const { return null_deviance_; }

  Solution solve(double lambda) {
    least_dependent_ = deviations_.size();
    double last_violation = infinity;
    for (Index steps = 0;; ++steps) {
      checkpoint();
      const Iterate at = iterate();
      const double violation = std::max(optimality_residual(at, penalty_, lambda), level_violation());
      const bool fresh = !model_ || violation > cost::slowest_chord_step * last_violation || misses_violators(lambda);
      last_violation = violation;
      if (fresh) model_.emplace(rows_, target_, loss_, penalty_, working_set(lambda), now_.at, inner_options_);
      Certificate found = certificate(lambda, violation);
      // Without an L1 term the gap goes with the square of the coefficients' error. So that they meet the tolerance
      // too, the gradient is held to it, over a usual condition number.
      constexpr double usual_condition = 100;
      const bool stationary = violation * at.y_deviation <= at.rounding;
      const bool done =
          stationary || (found.status == Status::converged && violation * usual_condition <= options_.tolerance);
      if (done || steps >= std::min(most_steps, options_.max_iterations)) return solution(lambda, found, steps);
      if (!search(model_->minimise(now_.at, now_.loss, now_.gradient, lambda), lambda) && fresh) {
        if (found.status != Status::converged) found.status = Status::precision_limit;
        return solution(lambda, found, steps);
      }
    }
  }

  Certificate certify_solution(const Solution& solution) {
    const PathCoefficients given({&solution, 1}, rows_.terms().count);
    Vector levels = given.intercepts + inner_product(given.values, Vector(rows_.statistics().centre(given.terms)));
    now_ = evaluate({as_vector(solution.dense(rows_.terms().count)), levels});
    least_dependent_ = deviations_.size();
    model_.emplace(rows_, target_, loss_, penalty_, working_set(solution.lambda), now_.at, inner_options_);
    return certificate(solution.lambda, optimality_residual(iterate(), penalty_, solution.lambda));
  }

 private:
  Trial evaluate(Parameters at) {
    const Rows::Evaluation found = std::move(rows_.evaluate(loss_, target_, at.predictors())[0]);
    // Each η is off by a rounding of its terms, and the curvature passes that on to its derivative.
    const double size = at.levels.lpNorm<1>() + at.beta.cwiseAbs().dot(deviations_);
    Parameters gradient{found.gradient.bottomRows(rows_.terms().count).transpose().reshaped(), found.gradient.row(0)};
    if (!rows_.intercept() || !loss_.has_level()) gradient.levels.setZero();
    return {std::move(at), std::move(gradient), found.loss,
            sum_rounding * (std::sqrt(found.error_squares) + found.peak_curvature * size), found.peak_curvature};
  }

  [[nodiscard]] Iterate iterate() const {
    return {now_.at.beta,  now_.gradient.beta, now_.loss, deviations_, std::sqrt(null_deviance_),
            now_.rounding, loss_rounding(now_)};
  }

  /// The mean derivative along η is at most √(2·curvature·loss), since the loss is not negative.
  static double loss_rounding(const Trial& trial) {
    return sum_rounding * trial.loss + trial.rounding * std::sqrt(2 * trial.loss / trial.peak_curvature);
  }

  [[nodiscard]] double level_violation() const {
    return now_.gradient.levels.lpNorm<Eigen::Infinity>() / (null_deviance_ > 0 ? std::sqrt(null_deviance_) : 1);
  }

  [[nodiscard]] bool in_use(Index block, double lambda) const {
    return penalty_.is_unpenalised(block, lambda) || !now_.at.beta(penalty_.coefficients(block)).isZero(0);
  }

  [[nodiscard]] bool misses_violators(double lambda) const {
    const Iterate at = iterate();
    for (Index block = 0; block < penalty_.blocks(); ++block) {
      if (penalty_.is_screened(block, lambda, at) || std::ranges::binary_search(model_->blocks(), block)) continue;
      if (penalty_.kkt_violation(block, lambda, at) > at.rounding || penalty_.is_unpenalised(block, lambda))
        return true;
    }
    return false;
  }

  /// The blocks in use, and as many again of those that would enter at a somewhat smaller λ, the most eager first.
  [[nodiscard]] Indices working_set(double lambda) const {
    constexpr double foresight = 0.8;
    constexpr Index least_intake = 32;
    const Iterate at = iterate();
    Indices blocks;
    std::vector<std::pair<double, Index>> waiting;
    for (Index block = 0; block < penalty_.blocks(); ++block) {
      if (lambda > 0 && penalty_.is_screened(block, foresight * lambda, at) && !penalty_.is_unpenalised(block, lambda))
        continue;
      if (in_use(block, lambda)) {
        blocks.push_back(block);
      } else if (const double violation = penalty_.kkt_violation(block, foresight * lambda, at); violation > 0) {
        const double pressing = penalty_.kkt_violation(block, lambda, at);
        waiting.emplace_back(pressing > 0 ? -pressing : 1 / violation, block);
      }
    }
    const Index intake = std::min(std::ssize(waiting), std::max(least_intake, std::ssize(blocks)));
    std::ranges::partial_sort(waiting, waiting.begin() + intake);
    for (Index k = 0; k < intake; ++k) blocks.push_back(waiting[k].second);
    std::ranges::sort(blocks);
    return blocks;
  }

  [[nodiscard]] double penalty_value(const Vector& beta, double lambda) const {
    double sum = 0;
    for (const Index block : model_->blocks()) sum += penalty_.value(block, lambda, beta);
    return sum;
  }

  /// Backtracks from the model's minimum until the objective falls as it should (Armijo). False if it never does.
  bool search(const Parameters& goal, double lambda) {
    constexpr double sufficient = 1e-4;
    constexpr double shortest = 1e-10;
    const Parameters change{goal.beta - now_.at.beta, goal.levels - now_.at.levels};
    if (change.beta.isZero(0) && change.levels.isZero(0)) return false;
    const double penalty = penalty_value(now_.at.beta, lambda);
    const double promised = now_.gradient.beta.dot(change.beta) + now_.gradient.levels.dot(change.levels) +
                            penalty_value(goal.beta, lambda) - penalty;
    // The last steps gain less than the objective's rounding, and still shrink the gradient.
    const double before = now_.loss + penalty + loss_rounding(now_) + sum_rounding * penalty;
    for (double length = 1; length > shortest; length /= 2) {
      Trial trial = evaluate(
          length == 1 ? goal
                      : Parameters{now_.at.beta + length * change.beta, now_.at.levels + length * change.levels});
      if (trial.loss + penalty_value(trial.at.beta, lambda) <= before + sufficient * length * promised) {
        now_ = std::move(trial);
        return true;
      }
    }
    return false;
  }

  /// The dual point is the gradient after a Newton step on the levels and the unpenalised coefficients.
  Certificate certificate(double lambda, double residual) {
    const Iterate plain = iterate();
    Indices unpenalised;
    for (const Index block : model_->blocks()) {
      if (!penalty_.is_unpenalised(block, lambda) || penalty_.dual_term(block, lambda, plain, 1) == 0) continue;
      unpenalised.append_range(penalty_.coefficients(block));
    }
    const LocalModel::Step step = model_->newton_step(now_.gradient, unpenalised);
    Vector gradient = now_.gradient.beta;
    Vector deviations = deviations_;
    gradient(unpenalised).setZero();
    deviations(unpenalised).setZero();
    constexpr double margin = 2;  // The Hessian is that of a point nearby.
    const double decrement = margin * (step.decrement + now_.rounding / std::sqrt(now_.peak_curvature));
    const double rounding = now_.rounding + std::sqrt(now_.peak_curvature) * decrement;
    Certificate found = certify(Iterate{plain.beta, gradient, plain.loss, deviations, plain.y_deviation, rounding,
                                        plain.loss_rounding, is_settled(step) ? decrement : infinity, infinity},
                                penalty_, lambda, std::max(options_.tolerance, finest_tolerance));
    if (found.status != Status::converged || !is_settled(step)) {
      found.status = residual * plain.y_deviation <= plain.rounding ? Status::precision_limit : Status::iteration_limit;
    }
    least_dependent_ = std::min(least_dependent_, std::ssize(step.dependent));
    return lambda > 0 ? found
                      : Certificate{Certificate::Kind::optimality_residual, residual, found.objective, found.status};
  }

  /// The quadratic model can be trusted over the step. Where the terms separate the classes, the gain fades while the
  /// steps stay as long as ever, until the Hessian loses its rank.
  [[nodiscard]] bool is_settled(const LocalModel::Step& step) const {
    constexpr double short_step = 1e-3;  // Of a parameter's own size,
    constexpr double tiny_step = 1e-6;   // or of them all.
    const double size =
        now_.at.levels.lpNorm<1>() + now_.at.beta.cwiseAbs().dot(deviations_) + std::sqrt(null_deviance_);
    const auto is_short = [&](const Vector& change, const Vector& from) {
      return (change.array().abs() <= short_step * from.array().abs() + tiny_step * size).all();
    };
    const auto follows = [&](Index j) { return std::abs(now_.gradient.beta[j]) <= now_.rounding * deviations_[j]; };
    return std::ssize(step.dependent) <= least_dependent_ && std::ranges::all_of(step.dependent, follows) &&
           is_short(step.change.levels, now_.at.levels) &&
           is_short(step.change.beta.cwiseProduct(deviations_), now_.at.beta.cwiseProduct(deviations_));
  }

  [[nodiscard]] Solution solution(double lambda, const Certificate& certificate, Index steps) const {
    const Rows::Predictors found = now_.at.predictors();
    Vector intercepts = found.levels;
    if (loss_.has_level()) intercepts -= inner_product(found.slopes, Vector(rows_.statistics().centre(found.terms)));
    return {.lambda = lambda,
            .intercept = intercepts[0],
            .support = found.terms,
            .coefficients = to_std(Vector(found.slopes.transpose().reshaped())),
            .deviance = 2 * now_.loss,
            .certificate = certificate,
            .iterations = steps,
            .intercepts = intercepts.size() > 1 ? to_std(intercepts) : std::vector<double>()};
  }

  Rows& rows_;
  Index target_;
  const Loss& loss_;
  const Penalty& penalty_;
  const SolverOptions& options_;
  SolverOptions inner_options_;
  Vector deviations_;  ///< For each coefficient.
  double null_deviance_ = 0;
  Trial now_;
  std::optional<LocalModel> model_;
  Index least_dependent_ = 0;  ///< The fewest unpenalised coefficients that have seemed dependent at this λ.
};

}  // namespace

void solve_by_proximal_newton(Rows& rows, const Task& task, const Loss& loss, const Penalty& penalty,
                              const SolverOptions& options, Path& path) {
  Indices order = index_range(0, std::ssize(task.lambdas));
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return task.lambdas[k]; });
  ProximalNewton solver(rows, task.target, loss, penalty, options);
  const Stage stage("fitting", static_cast<double>(order.size()));
  for (const Index k : order) {
    path.solutions[k] = solver.solve(task.lambdas[k]);
    stage.advance();
  }
  path.null_deviance = solver.null_deviance();
  path.method = "proximal Newton on a working set";
}

void certify_path(Rows& rows, Index target, const Loss& loss, const Penalty& penalty, const SolverOptions& options,
                  Path& path) {
  ProximalNewton solver(rows, target, loss, penalty, options);
  for (Solution& solution : path.solutions) solution.certificate = solver.certify_solution(solution);
  path.null_deviance = solver.null_deviance();
}

}  // namespace riata
