#include "solve/stochastic/descend.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "base/error.hpp"
#include "base/run.hpp"
#include "solve/certificate.hpp"
#include "solve/newton/proximal_newton.hpp"
#include "solve/stochastic/divergence.hpp"
#include "solve/stochastic/start.hpp"
#include "solve/stochastic/trainer.hpp"

namespace riata {
namespace {

using namespace descent;

constexpr Index trial_epochs = 10;
constexpr std::array trial_rates{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0};  // Times the automatic rate.

/// The rows, loss and penalty of a descent. Rows that it holds out have no part in the centres, scales and fill values.
class Problem {
 public:
  Problem(Rows& all, const Task& task, const Options& options, bool holds_out)
      : target_(task.target),
        options_(options),
        loss_(loss_to_descend(options)),
        split_(holds_out ? all.hold_out(target_, options.descent.validation_fraction, options.run.seed)
                         : Rows::HoldOut()),
        rows_(split_.training ? *split_.training : all),
        sums_(rows_.row_sums(target_)),
        risk_(risk_of(sums_.get())),
        penalty_(ElasticNet(rows_, options, task.l1_ratio).repeated(risk_.outputs())),
        path_(empty_path(rows_, target_, task.l1_ratio)),
        empty_(empty_model()) {
    if (split_.held_out) held_out_.emplace(risk_of(split_.held_out.get()));
    path_.family = options.family;
    path_.loss = options.loss;
  }

  Training training() {
    return {.rows = rows_,
            .risk = risk_,
            .held_out = held_out_ ? &*held_out_ : nullptr,
            .null_loss = empty_.loss,
            .confirm = std::bind_front(&Problem::confirm, this)};
  }

  const ElasticNet& penalty(double lambda) {
    if (lambda > 0 || penalty_.bounded()) return penalty_;  // A reference level would change what bounds mean.
    if (!unpenalised_) {
      unpenalised_ = ElasticNet(rows_, options_, path_.l1_ratio).with_reference_levels(rows_).repeated(risk_.outputs());
    }
    return *unpenalised_;
  }

  /// Evaluates the start that the options ask for, and says which it was.
  std::pair<EvaluatedPoint, Start> start(double lambda) {
    Start kind = options_.descent.start;
    if (kind == Start::automatic) kind = loss_ ? Start::zeros : choose_start(rows_, target_, penalty(lambda), lambda);
    Vector beta = starting_point(rows_, target_, risk_, lambda, kind, options_);
    if (beta.isZero(0)) return {empty_, kind};
    EvaluatedPoint point = risk_.evaluate(risk_.with_levels(std::move(beta), Risk::Evidence::complete));
    if (loss_ && std::isinf(point.loss)) fail("the loss overflows at the given {}", option_name("start"));
    return {std::move(point), kind};
  }

  Solution solution(const EvaluatedPoint& point, double lambda, const Certificate& certificate) {
    if (!loss_) return make_solution(rows_.statistics(), target_, lambda, {}, point.beta, point.loss, certificate);
    Solution found = solution_at(point.beta, rows_.statistics().centre, risk_.outputs(), lambda, point.loss);
    found.certificate = certificate;
    return found;
  }

  Path path(std::vector<Solution> solutions) && {
    path_.solutions = std::move(solutions);
    if (loss_) {
      const Vector mse = rows_.errors(path_, target_, Metric::deviance).mse;
      for (Index k = 0; k < mse.size(); ++k) path_.solutions[k].training_mse = mse[k];
    }
    path_.passes = std::llround(sums_->passes()) + rows_.passes();
    return std::move(path_);
  }

 private:
  Risk risk_of(RowSums* sums) {
    if (sums == nullptr) fail("descent needs the rows themselves, and only their moments were kept");
    return {*sums, rows_.statistics(), target_, loss_.get(), rows_.intercept()};
  }

  EvaluatedPoint empty_model() {
    Vector zeros = Vector::Zero(risk_.coefficients());
    if (loss_) return risk_.evaluate(risk_.with_levels(std::move(zeros), Risk::Evidence::complete));
    const Rows::Statistics& statistics = rows_.statistics();
    return {std::move(zeros), -statistics.correlations.col(target_), statistics.y_squares[target_] / 2};
  }

  Certificate confirm(const EvaluatedPoint& point, double lambda, const Certificate& found) {
    if (loss_) {
      path_.solutions = {solution(point, lambda, found)};
      certify_path(rows_, target_, *loss_, penalty(lambda), options_.solver, path_);
      return path_.solutions[0].certificate;
    }
    // A sparse row is centred after its sums, which cancels where a mean dwarfs its spread. The rows' own product does
    // not.
    if (found.status != Status::converged || rows_.shape().is_dense() || !rows_.has_large_offsets()) return found;
    return certified_solution(rows_, target_, penalty(lambda), lambda, point.beta, options_.solver.tolerance)
        .certificate;
  }

  Index target_;
  const Options& options_;
  std::unique_ptr<const Loss> loss_;
  Rows::HoldOut split_;
  Rows& rows_;
  std::unique_ptr<RowSums> sums_;
  Risk risk_;
  std::optional<Risk> held_out_;
  ElasticNet penalty_;
  std::optional<ElasticNet> unpenalised_;
  Path path_;
  EvaluatedPoint empty_;
};

/// Runs a few epochs at each rate of a grid, from the same start and in the same order.
std::vector<RateTrial> try_rates(Rows& all, const Task& task, double lambda, const Options& options) {
  Problem problem(all, task, options, true);
  Options trial = options;
  trial.descent.schedule = Schedule::constant;
  trial.descent.epochs = std::min(options.descent.epochs.value_or(trial_epochs), trial_epochs);
  trial.descent.early_stopping = false;
  const EvaluatedPoint start = problem.start(lambda).first;
  std::vector<double> rates = options.descent.search_rates;
  if (rates.empty()) {
    const double middle = Trainer(problem.training(), trial).usual_rate(problem.penalty(lambda), lambda, start);
    for (const double factor : trial_rates) rates.push_back(factor * middle);
  }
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
  if (order.empty()) return empty_path(rows, task.target, task.l1_ratio);

  std::vector<RateTrial> trials;
  if (options.descent.schedule == Schedule::search) trials = try_rates(rows, task, task.lambdas[order.back()], options);
  Trainer trainer(problem.training(), options, trials.empty() ? std::nullopt : std::optional(best_rate(trials)));
  auto [point, start] = problem.start(task.lambdas[order[0]]);
  bool near = start == Start::ridge || start == Start::ols || !options.solver.start.empty();

  const Stage stage("descending", static_cast<double>(order.size()));
  std::vector<Solution> solutions(order.size());
  for (const Index k : order) {
    const double lambda = task.lambdas[k];
    Outcome outcome = trainer.descend(problem.penalty(lambda), lambda, std::move(point), std::exchange(near, true));
    if (outcome.safe_rate) reject_rate(*options.descent.learning_rate, *outcome.safe_rate);
    point = std::move(outcome.point);
    Solution& solution = solutions[k];
    solution = problem.solution(point, lambda, outcome.certificate);
    solution.iterations = std::ssize(outcome.history.objective);
    solution.history = std::move(outcome.history);
    solution.history.start = start;
    solution.history.trials = trials;
    stage.advance();
  }
  Path path = std::move(problem).path(std::move(solutions));
  path.method = trainer.method();
  return path;
}

}  // namespace riata
