#include "solve/stochastic/descend.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/run.hpp"
#include "solve/certificate.hpp"
#include "solve/stochastic/divergence.hpp"
#include "solve/stochastic/start.hpp"
#include "solve/stochastic/trainer.hpp"

namespace riata {
namespace {

using namespace descent;

constexpr Index trial_epochs = 10;
constexpr std::array trial_rates{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0};  // Times the automatic rate.

/// The rows and penalty of a descent. Rows that it holds out have no part in the centres, scales and fill values.
class Problem {
 public:
  Problem(Rows& all, const Task& task, const Options& options, bool holds_out)
      : task_(task),
        split_(holds_out ? all.hold_out(task.target, options.descent.validation_fraction, options.run.seed)
                         : Rows::HoldOut()),
        rows_(split_.training ? *split_.training : all),
        sums_(rows_.row_sums(task.target)) {
    if (!sums_) fail("descent needs the rows themselves, and only their moments were kept");
    penalty_.emplace(rows_, options, task.l1_ratio);
  }

  Rows& rows() { return rows_; }
  Training training() {
    return {.rows = rows_, .target = task_.target, .sums = *sums_, .held_out = split_.held_out.get()};
  }
  [[nodiscard]] Index passes() const { return std::llround(sums_->passes()) + rows_.passes(); }

  const ElasticNet& penalty(double lambda) {
    if (lambda > 0 || penalty_->bounded()) return *penalty_;  // A reference level would change what bounds mean.
    if (!unpenalised_) unpenalised_ = penalty_->with_reference_levels(rows_);
    return *unpenalised_;
  }

  /// Evaluates the start that the options ask for, and says which it was.
  std::pair<EvaluatedPoint, Start> start(double lambda, const Options& options) {
    Start kind = options.descent.start;
    if (kind == Start::automatic) kind = choose_start(rows_, task_.target, penalty(lambda), lambda);
    Vector beta = starting_point(rows_, task_.target, lambda, kind, options);
    if (!beta.isZero(0)) return {sums_->evaluate(std::move(beta)), kind};
    const Rows::Statistics& statistics = rows_.statistics();
    return {{beta, -statistics.correlations.col(task_.target), statistics.y_squares[task_.target] / 2}, kind};
  }

 private:
  const Task& task_;
  Rows::HoldOut split_;
  Rows& rows_;
  std::unique_ptr<RowSums> sums_;
  std::optional<ElasticNet> penalty_;
  std::optional<ElasticNet> unpenalised_;
};

/// Runs a few epochs at each rate of a grid, from the same start and in the same order.
std::vector<RateTrial> try_rates(Rows& all, const Task& task, double lambda, const Options& options) {
  Problem problem(all, task, options, true);
  Options trial = options;
  trial.descent.schedule = Schedule::constant;
  trial.descent.epochs = std::min(options.descent.epochs.value_or(trial_epochs), trial_epochs);
  trial.descent.early_stopping = false;
  std::vector<double> rates = options.descent.search_rates;
  if (rates.empty()) {
    const double middle = Trainer(problem.training(), trial).usual_rate(problem.penalty(lambda), lambda);
    for (const double factor : trial_rates) rates.push_back(factor * middle);
  }
  const EvaluatedPoint start = problem.start(lambda, options).first;
  std::vector<RateTrial> trials;
  for (const double rate : rates) {
    trial.descent.learning_rate = rate;
    Outcome outcome = Trainer(problem.training(), trial).descend(problem.penalty(lambda), lambda, start, false);
    trials.push_back({.learning_rate = rate,
                      .diverged = outcome.safe_rate.has_value(),
                      .training_loss = std::move(outcome.history.training_loss),
                      .validation_loss = std::move(outcome.history.validation_loss)});
  }
  return trials;
}

/// The rate whose held-out loss ended lowest. If all diverged, the least: it will be cut.
double best_rate(const std::vector<RateTrial>& trials) {
  const auto rank = [](const RateTrial& trial) {
    return std::pair(trial.diverged ? infinity : trial.validation_loss.back(), trial.learning_rate);
  };
  return std::ranges::min_element(trials, {}, rank)->learning_rate;
}

}  // namespace

Path descend(Rows& rows, const Task& task, const Options& options) {
  Indices order = index_range(0, std::ssize(task.lambdas));
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return task.lambdas[k]; });
  Problem problem(rows, task, options, options.descent.early_stopping);
  Path path = empty_path(problem.rows(), task.target, task.l1_ratio);
  if (order.empty()) return path;

  std::vector<RateTrial> trials;
  if (options.descent.schedule == Schedule::search) trials = try_rates(rows, task, task.lambdas[order.back()], options);
  Trainer trainer(problem.training(), options, trials.empty() ? std::nullopt : std::optional(best_rate(trials)));
  auto [point, start] = problem.start(task.lambdas[order[0]], options);
  bool near = start == Start::ridge || start == Start::ols || !options.solver.start.empty();

  const Stage stage("descending", static_cast<double>(order.size()));
  path.solutions.resize(order.size());
  for (const Index k : order) {
    const double lambda = task.lambdas[k];
    Outcome outcome = trainer.descend(problem.penalty(lambda), lambda, std::move(point), std::exchange(near, true));
    if (outcome.safe_rate) reject_rate(*options.descent.learning_rate, *outcome.safe_rate);
    point = std::move(outcome.point);
    Solution& solution = path.solutions[k];
    solution = make_solution(problem.rows().statistics(), task.target, lambda, {}, point.beta, point.loss,
                             outcome.certificate);
    solution.iterations = std::ssize(outcome.history.objective);
    solution.history = std::move(outcome.history);
    solution.history.start = start;
    solution.history.trials = trials;
    stage.advance();
  }
  path.method = trainer.method();
  path.passes = problem.passes();
  return path;
}

}  // namespace riata
