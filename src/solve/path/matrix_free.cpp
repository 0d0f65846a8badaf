#include "solve/path/matrix_free.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <list>
#include <ranges>
#include <utility>

#include "base/run.hpp"
#include "solve/certificate.hpp"
#include "solve/cost_model.hpp"
#include "solve/path/continuation.hpp"

namespace riata {
namespace {

constexpr double lipschitz_margin = 1.5;  // Over a curvature that a step has met.
constexpr double lipschitz_decay = 0.95;  // For each step: later ones often meet less curvature.
constexpr Index most_idle_steps = 1000;   // In which the KKT violation has not halved.

/// What every λ shares.
struct Problem {
  const ElasticNet& penalty;
  const SolverOptions& options;
  const Vector& curvature;
  Vector deviations;
  Vector xy;
  double y_squares;
};

/// Coefficients, with the gradient of the loss there.
struct Point {
  Vector beta;
  Vector gradient;
};

/// The search at one λ, which asks for the gradient at one point at a time. Accelerated proximal gradient steps
/// (Beck and Teboulle, 2009, with the restarts of O'Donoghue and Candès, 2015) find the face of the solution, and
/// conjugate gradients solve on it (as in Solntsev, Nocedal and Byrd, 2015).
class Search {
 public:
  Search(const Problem& problem, double lambda, Vector start, double lipschitz)
      : problem_(problem),
        lambda_(lambda),
        diagonal_(start.size()),
        lipschitz_(lipschitz),
        accuracy_(nearly_exact * problem.options.tolerance),
        query_(std::move(start)) {
    // At λ = 0 an even preconditioner keeps β within the span of the rows, so it ends at the answer of least norm.
    const double even = problem.curvature.mean();
    for (Index j = 0; j < query_.size(); ++j) diagonal_[j] = lambda > 0 ? problem.curvature[j] + term(j).l2 : even;
    diagonal_ = (diagonal_.array() > 0).select(diagonal_, 1);
  }

  [[nodiscard]] const Vector& query() const { return query_; }
  [[nodiscard]] const Vector& beta() const { return now_.beta.size() > 0 ? now_.beta : query_; }
  [[nodiscard]] double lipschitz() const { return lipschitz_; }
  [[nodiscard]] bool finished() const { return phase_ == Phase::finished; }

  /// Takes the gradient at the query.
  void advance(Vector gradient) {
    ++steps_;
    if (phase_ == Phase::conjugate) return take_conjugate_step(gradient);
    if (phase_ == Phase::proximal) return take_proximal_step(std::move(gradient));
    now_ = {.beta = query_, .gradient = std::move(gradient)};
    if (is_over()) return;
    const Violations found = violations();
    if (found.worst <= goal()) accuracy_ = 0;  // It was not enough for the certificate.
    found.off_face <= found.on_face ? begin_conjugate(Vector::Zero(query_.size())) : begin_proximal();
  }

  [[nodiscard]] Solution solution(const Rows::Statistics& statistics, Index target) const {
    Solution found = make_solution(statistics, target, lambda_, {}, now_.beta, iterate().loss, certificate());
    found.iterations = steps_;
    return found;
  }

 private:
  enum class Phase : std::uint8_t { evaluating, proximal, conjugate, finished };

  /// Of the KKT conditions: two sums of scaled squares, and the worst per unit of deviation.
  struct Violations {
    double on_face = 0;
    double off_face = 0;
    double worst = 0;
  };

  [[nodiscard]] TermPenalty term(Index j) const { return problem_.penalty.at(j, lambda_); }

  [[nodiscard]] Iterate iterate() const {
    return gram_iterate(now_.beta, now_.gradient, problem_.xy, problem_.y_squares, problem_.deviations);
  }

  [[nodiscard]] Certificate certificate() const {
    return certify(iterate(), problem_.penalty, lambda_, problem_.options.tolerance * (lambda_ > 0 ? 1 : nearly_exact));
  }

  [[nodiscard]] Violations violations() const {
    Violations found;
    for (Index j = 0; j < now_.beta.size(); ++j) {
      const double violation = term(j).kkt_violation(now_.beta[j], now_.gradient[j]);
      if (violation == 0 || problem_.deviations[j] == 0) continue;
      (term(j).smooth_at(now_.beta[j]) ? found.on_face : found.off_face) += violation * violation / diagonal_[j];
      found.worst = std::max(found.worst, std::abs(violation) / problem_.deviations[j]);
    }
    return found;
  }

  bool is_out_of_steps(double worst) {
    if (worst < least_violation_ / 2) {
      least_violation_ = worst;
      last_progress_ = steps_;
    }
    return steps_ >= problem_.options.max_iterations || steps_ - last_progress_ > most_idle_steps;
  }

  /// Only a gradient that came from the rows, and not from a recurrence, may end the search.
  bool is_over() {
    const double worst = violations().worst;
    const bool settled = steps_ > 1 || worst <= goal();
    const bool over = (settled && certificate().status != Status::iteration_limit) || is_out_of_steps(worst);
    if (over) phase_ = Phase::finished;
    return over;
  }

  /// Conjugate gradients stand in for a factorisation, and their last digits take few steps.
  [[nodiscard]] double goal() const { return std::max(accuracy_ * iterate().y_deviation, iterate().rounding); }

  void begin_proximal() {
    phase_ = Phase::proximal;
    ahead_ = now_;
    momentum_steps_ = 0;
    steps_on_face_ = 0;
    propose();
  }

  void propose() {
    for (Index j = 0; j < query_.size(); ++j) {
      const double curvature = lipschitz_ * diagonal_[j];
      query_[j] = term(j).minimiser(curvature * ahead_.beta[j] - ahead_.gradient[j], curvature);
    }
  }

  void take_proximal_step(Vector gradient) {
    const Vector step = query_ - ahead_.beta;
    const double length = step.cwiseAbs2().dot(diagonal_);
    const double met =
        step.dot(gradient - ahead_.gradient) - iterate().rounding * step.cwiseAbs().dot(problem_.deviations);
    if (met > lipschitz_ * length) {
      lipschitz_ = lipschitz_margin * met / length;
      return propose();
    }
    lipschitz_ *= lipschitz_decay;
    const Point before = std::exchange(now_, {.beta = query_, .gradient = std::move(gradient)});
    if (is_over()) return;

    const auto changed_face = [&](Index j) {
      return term(j).smooth_at(now_.beta[j]) != term(j).smooth_at(before.beta[j]) ||
             (term(j).l1 > 0 && now_.beta[j] * before.beta[j] < 0);
    };
    steps_on_face_ =
        std::ranges::any_of(std::views::iota(Index{0}, step.size()), changed_face) ? 0 : steps_on_face_ + 1;
    if (steps_on_face_ >= face_patience_) return begin_conjugate(Vector::Zero(step.size()));

    const bool uphill = step.cwiseProduct(diagonal_).dot(now_.beta - before.beta) < 0;
    momentum_steps_ = uphill ? 0 : momentum_steps_ + 1;
    // The gradient is linear in β, so the one ahead follows from the last two.
    const double momentum = momentum_steps_ / (momentum_steps_ + 3);
    ahead_.beta = now_.beta + momentum * (now_.beta - before.beta);
    ahead_.gradient = now_.gradient + momentum * (now_.gradient - before.gradient);
    propose();
  }

  /// Asks about the next direction, at the size of the target so that its product keeps its digits.
  void begin_conjugate(Vector carried) {
    const double on_face = violations().on_face;
    if (on_face == 0) return begin_proximal();
    for (Index j = 0; j < carried.size(); ++j) {
      const bool moves = term(j).smooth_at(now_.beta[j]) && problem_.deviations[j] > 0;
      const double violation = moves ? term(j).kkt_violation(now_.beta[j], now_.gradient[j]) : 0;
      carried[j] = on_face * carried[j] - violation / diagonal_[j];
    }
    phase_ = Phase::conjugate;
    on_face_ = on_face;
    stretch_ = (problem_.y_squares > 0 ? iterate().y_deviation : 1) / carried.cwiseProduct(problem_.deviations).norm();
    query_ = stretch_ * carried;
  }

  void take_conjugate_step(const Vector& gradient) {
    const Vector product = problem_.xy + gradient;
    double curvature = query_.dot(product);
    double room = infinity;
    Index blocker = 0;
    for (Index j = 0; j < query_.size(); ++j) {
      curvature += term(j).l2 * query_[j] * query_[j];
      if (query_[j] == 0) continue;
      if (const double reach = (edge(j) - now_.beta[j]) / query_[j]; reach < room) {
        room = reach;
        blocker = j;
      }
    }
    const double length = std::min(curvature > 0 ? stretch_ * on_face_ / curvature : infinity, room);
    if (std::isinf(length)) return begin_proximal();
    const double blocked_at = edge(blocker);
    now_.beta += length * query_;
    now_.gradient += length * product;
    if (length == room) now_.beta[blocker] = blocked_at;
    for (Index j = 0; j < query_.size(); ++j) now_.beta[j] = std::clamp(now_.beta[j], term(j).lower, term(j).upper);

    const Violations found = violations();
    if (found.worst <= goal() || is_out_of_steps(found.worst)) {
      phase_ = Phase::evaluating;
      query_ = now_.beta;
    } else if (length == room || found.off_face > found.on_face) {
      face_patience_ *= 2;  // Each false start costs the momentum, so they must become rare.
      begin_proximal();
    } else {
      begin_conjugate(query_ / (stretch_ * on_face_));
    }
  }

  /// Where term j leaves the face, going the way of the query.
  [[nodiscard]] double edge(Index j) const {
    const TermPenalty own = term(j);
    const bool meets_zero = own.l1 > 0 && query_[j] * now_.beta[j] < 0;
    if (query_[j] > 0) return meets_zero ? std::min(own.upper, 0.0) : own.upper;
    return meets_zero ? std::max(own.lower, 0.0) : own.lower;
  }

  const Problem& problem_;
  double lambda_;
  Vector diagonal_;   ///< The preconditioner.
  double lipschitz_;  ///< The curvature that proximal steps allow for, over the diagonal's.
  double accuracy_;   ///< What conjugate gradients aim at, as an optimality residual.
  Vector query_;
  Point now_;
  Phase phase_ = Phase::evaluating;
  Index steps_ = 0;
  Index last_progress_ = 0;
  double least_violation_ = infinity;

  Point ahead_;  ///< `now_` plus its momentum.
  double momentum_steps_ = 0;
  Index steps_on_face_ = 0;
  Index face_patience_ = 2;

  double on_face_ = 0;  ///< `Violations::on_face` when the direction was chosen,
  double stretch_ = 1;  ///< and the query over that direction.
};

}  // namespace

void solve_matrix_free(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options,
                       Path& path) {
  const Rows::Statistics& statistics = rows.statistics();
  const Problem problem{.penalty = penalty,
                        .options = options,
                        .curvature = statistics.curvature,
                        .deviations = statistics.curvature.cwiseSqrt(),
                        .xy = statistics.correlations.col(task.target),
                        .y_squares = statistics.y_squares[task.target]};
  const Indices terms = index_range(0, penalty.size());
  Indices order = index_range(0, std::ssize(task.lambdas));
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return task.lambdas[k]; });

  const Stage stage("fitting", static_cast<double>(order.size()));
  Vector start = starting_point(penalty, options);
  double lipschitz = 1;
  std::list<std::pair<Index, Search>> searches;
  for (auto next = order.begin(); next != order.end() || !searches.empty();) {
    for (; next != order.end() && std::ssize(searches) < cost::matrix_free_lambdas(penalty.size()); ++next) {
      searches.emplace_back(*next, Search(problem, task.lambdas[*next], start, lipschitz));
    }
    Matrix queries(penalty.size(), std::ssize(searches));
    for (const auto& [k, each] : std::views::enumerate(searches)) queries.col(k) = each.second.query();
    const Matrix gradients = rows.gradients(task.target, terms, queries);
    for (auto&& [k, each] : std::views::enumerate(searches)) each.second.advance(gradients.col(k));
    // The smallest λ so far is the best start for the next.
    start = searches.back().second.beta();
    lipschitz = searches.back().second.lipschitz();
    stage.advance(static_cast<double>(searches.remove_if([&](const auto& each) {
      const auto& [position, search] = each;
      if (search.finished()) path.solutions[position] = search.solution(statistics, task.target);
      return search.finished();
    })));
  }
  path.method = "matrix-free proximal and conjugate gradients";
}

}  // namespace riata
