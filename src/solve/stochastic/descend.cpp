#include "solve/stochastic/descend.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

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

/// Holds out the latest rows if the data has times, whole groups if it has groups, and else rows at random.
Split hold_out(const MemoryRows& all, const Options& options) {
  const Dataset::Contents& data = all.data();
  const Sample& sample = all.sample();
  std::vector<double> keys(sample.size);
  Random random(options.run.seed, Random::hold_out);
  const std::uint64_t salt = random.bits();
  for (Index i = 0; i < sample.size; ++i) {
    const Index row = sample.row(i);
    if (data.groups.size() > 0) {
      keys[i] = Random(salt, std::bit_cast<std::uint64_t>(data.groups[row] + 0.0)).uniform();
    } else {
      keys[i] = data.times.size() > 0 ? data.times[row] : random.uniform();
    }
  }
  std::vector<double> ranked = keys;
  const auto wanted =
      static_cast<Index>(std::ceil(options.descent.validation_fraction * static_cast<double>(sample.size)));
  std::ranges::nth_element(ranked, ranked.end() - wanted);
  const double first_held = *(ranked.end() - wanted);
  const double least = std::ranges::min(keys);

  Split split;
  for (Index i = 0; i < sample.size; ++i)
    (keys[i] >= first_held && keys[i] > least ? split.test : split.train).push_back(i);
  if (split.test.empty()) {
    fail("early stopping and the search for a rate hold out rows, so they need at least two rows, groups or times");
  }
  return split;
}

Sample part_of(const Sample& sample, const Indices& positions) {
  Sample part{.size = std::ssize(positions)};
  for (const Index position : positions) part.rows.push_back(sample.row(position));
  if (sample.weights.size() > 0) part.weights = sample.weights(positions);
  return part;
}

/// The rows of a descent. Any that it holds out have no part in the centres, scales and fill values.
class Material {
 public:
  Material(MemoryRows& all, const Task& task, const Options& options, bool holds_out) : view_(&all), task_(task) {
    if (holds_out) {
      const Split split = hold_out(all, options);
      view_ = &kept_.emplace(all.data(), part_of(all.sample(), split.train), all.intercept());
      held_sample_ = part_of(all.sample(), split.test);
    }
    const Rows::Statistics& statistics = view_->statistics();
    const double* y = all.data().y.col(task.target).data();
    const double y_centre = statistics.y_centre[task.target];
    rows_.emplace(view_->design(), view_->sample(), statistics.centre, y, y_centre);
    if (holds_out) {
      held_out_.emplace(view_->design(), held_sample_, statistics.centre, y, y_centre);
      if (std::isinf(held_out_->evaluate(Vector::Zero(rows_->terms())).loss))
        reject_values(view_->design(), held_sample_);
    }
    penalty_.emplace(*view_, options, task.l1_ratio);
  }

  MemoryRows& view() { return *view_; }
  Training training() { return {*view_, task_.target, *rows_, held_out_ ? &*held_out_ : nullptr}; }
  [[nodiscard]] Index passes() const { return std::llround(rows_->passes()) + view_->passes(); }

  const ElasticNet& penalty(double lambda) {
    if (lambda > 0 || penalty_->bounded()) return *penalty_;  // A reference level would change what bounds mean.
    if (!unpenalised_) unpenalised_ = penalty_->with_reference_levels(*view_);
    return *unpenalised_;
  }

  /// Evaluates the start that the options ask for, and says which it was.
  std::pair<Evaluation, Start> start(double lambda, const Options& options) {
    Start kind = options.descent.start;
    if (kind == Start::automatic) kind = choose_start(*view_, task_.target, penalty(lambda), lambda);
    Vector beta = starting_point(*view_, task_.target, lambda, kind, options);
    if (!beta.isZero(0)) return {rows_->evaluate(std::move(beta)), kind};
    const Rows::Statistics& statistics = view_->statistics();
    return {{beta, -statistics.correlations.col(task_.target), statistics.y_squares[task_.target] / 2}, kind};
  }

 private:
  MemoryRows* view_;
  const Task& task_;
  std::optional<MemoryRows> kept_;
  Sample held_sample_;
  std::optional<RowSums> rows_;
  std::optional<RowSums> held_out_;
  std::optional<ElasticNet> penalty_;
  std::optional<ElasticNet> unpenalised_;
};

/// Runs a few epochs at each rate of a grid, from the same start and in the same order.
std::vector<RateTrial> try_rates(MemoryRows& all, const Task& task, double lambda, const Options& options) {
  Material material(all, task, options, true);
  Options trial = options;
  trial.descent.schedule = Schedule::constant;
  trial.descent.epochs = std::min(options.descent.epochs.value_or(trial_epochs), trial_epochs);
  trial.descent.early_stopping = false;
  std::vector<double> rates = options.descent.search_rates;
  if (rates.empty()) {
    const double middle = Trainer(material.training(), trial).usual_rate(material.penalty(lambda), lambda);
    for (const double factor : trial_rates) rates.push_back(factor * middle);
  }
  const Evaluation start = material.start(lambda, options).first;
  std::vector<RateTrial> trials;
  for (const double rate : rates) {
    trial.descent.learning_rate = rate;
    Outcome outcome = Trainer(material.training(), trial).descend(material.penalty(lambda), lambda, start, false);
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

Path descend(MemoryRows& rows, const Task& task, const Options& options) {
  Indices order = index_range(0, std::ssize(task.lambdas));
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return task.lambdas[k]; });
  Material material(rows, task, options, options.descent.early_stopping);
  Path path = empty_path(material.view(), task.target, task.l1_ratio);
  if (order.empty()) return path;

  std::vector<RateTrial> trials;
  if (options.descent.schedule == Schedule::search) trials = try_rates(rows, task, task.lambdas[order.back()], options);
  Trainer trainer(material.training(), options, trials.empty() ? std::nullopt : std::optional(best_rate(trials)));
  auto [point, start] = material.start(task.lambdas[order[0]], options);
  bool near = start == Start::ridge || start == Start::ols || !options.solver.start.empty();

  const Stage stage("descending", static_cast<double>(order.size()));
  path.solutions.resize(order.size());
  for (const Index k : order) {
    const double lambda = task.lambdas[k];
    Outcome outcome = trainer.descend(material.penalty(lambda), lambda, std::move(point), std::exchange(near, true));
    if (outcome.safe_rate) reject_rate(*options.descent.learning_rate, *outcome.safe_rate);
    point = std::move(outcome.point);
    Solution& solution = path.solutions[k];
    solution = make_solution(material.view().statistics(), task.target, lambda, {}, point.beta, point.loss,
                             outcome.certificate);
    solution.iterations = std::ssize(outcome.history.objective);
    solution.history = std::move(outcome.history);
    solution.history.start = start;
    solution.history.trials = trials;
    stage.advance();
  }
  path.method = trainer.method();
  path.passes = material.passes();
  return path;
}

}  // namespace riata
