#include "base/run.hpp"
#include "fit/solve.hpp"
#include "rows/memory_rows.hpp"
#include "solve/stochastic/divergence.hpp"
#include "solve/stochastic/start.hpp"
#include "stream/online_state.hpp"

namespace riata {
namespace {

using namespace descent;

using State = OnlineDescent::State;

constexpr std::size_t history_length = 1000;

/// Rows that have gone by, of which only the marginals remain.
class PastRows final : public Rows {
 public:
  PastRows(const State& state, const Terms& terms)
      : Rows(terms, {.rows = state.rows}, state.fit_intercept), state_(state) {}

  Matrix cross(IndexSpan /*left*/, IndexSpan /*right*/) override { refuse(); }
  Matrix gradients(Index /*target*/, IndexSpan /*columns*/, const Matrix& /*b*/) override { refuse(); }
  Errors errors(const Path& /*path*/, Index /*target*/, Metric /*metric*/) override { refuse(); }

 private:
  [[noreturn]] static void refuse() { fail("online descent does not keep its rows"); }
  Moments read_moments() override { refuse(); }
  Marginals read_marginals() override {
    return {state_.rows, state_.weight, state_.mean, state_.squares, Matrix::Zero(terms().count, 1)};
  }

  const State& state_;
};

void check_batch(const State& state, const Dataset& batch, const Options& options) {
  validate(options, batch.terms());
  require_least_squares(options.family, "online descent");
  if (state.rows > 0 && batch.terms() != state.coefficients.size()) {
    fail("the batch has {} terms, but those before it had {}", batch.terms(), state.coefficients.size());
  }
  if (batch.targets() != 1) fail("the batch has {} targets; online descent takes one", batch.targets());
  if (options.grid.lambdas.size() != 1) fail("online descent takes one λ, not {}", options.grid.lambdas.size());
  if (options.descent.early_stopping || options.descent.schedule == Schedule::search) {
    fail("online descent keeps no rows, so it cannot hold any out for early stopping or a search for the rate");
  }
}

/// Merges a centred batch's marginals, by the pairwise update of Chan, Golub and LeVeque (1979).
void absorb(State& state, MemoryRows& batch) {
  const Rows::Statistics& added = batch.statistics();
  Vector shift(added.mean.size() + 1);
  Vector variance(shift.size());
  shift << added.mean, added.y_centre;
  variance << added.curvature, added.y_squares;
  if (state.rows == 0) {
    state.mean = shift;
    state.squares.setZero(shift.size());
  }
  shift -= state.mean;
  const double share = added.weight / (state.weight + added.weight);
  state.squares += added.weight * variance + state.weight * share * shift.cwiseAbs2();
  state.mean += share * shift;
  state.weight += added.weight;
  state.rows += batch.shape().rows;
}

/// A start that solves or draws does so on the first batch, which is too little for the automatic one to go by.
Vector first_coefficients(const MemoryRows& batch, double lambda, const Options& options) {
  MemoryRows own(batch.data(), options.fit_intercept);
  const Start start = options.descent.start == Start::automatic ? Start::zeros : options.descent.start;
  return starting_point(own, 0, lambda, start, options);
}

void set_pace(State& state, Batcher& batcher, const Stepper& stepper, const DescentOptions& options, Index rows) {
  batcher.tune(stepper);
  const double share = state.updates == 0 ? 1 : static_cast<double>(rows) / static_cast<double>(state.rows);
  state.eigenvalue += share * (batcher.eigenvalue() - state.eigenvalue);
  if (options.learning_rate) {
    batcher.limit_sharing(*options.learning_rate / (1 - stepper.momentum()));
    state.pace.set(options, *options.learning_rate);
    return;
  }
  // A rate that followed each batch would count those with extreme rows for less. So it follows their mean, and a
  // batch lowers it only as far as safety demands, which ends as it decays.
  double rate = batcher.noisy_rate(stepper, state.eigenvalue) * cut_factor(state.cuts);
  if (options.schedule == Schedule::automatic) rate /= 1 + state.motion.elapsed / settling_time;
  batcher.spread_long_rows(stepper);
  state.pace.set(options, std::min(rate, batcher.automatic_rate(stepper)));
  if (options.schedule == Schedule::automatic) state.pace.mean = Pace::Mean::late;
}

/// Of the batch or of all rows, whichever is greater.
double null_loss(const Rows::Statistics& batch, const Rows::Statistics& all) {
  const double offset = batch.y_centre[0] - all.y_centre[0];
  return std::max(batch.y_squares[0] + offset * offset, all.y_squares[0]) / 2;
}

void append(std::vector<double>& history, double value) {
  if (history.size() == history_length) history.erase(history.begin());
  history.push_back(value);
}

/// One pass over the batch. False if the automatic rate diverged.
bool learn(State& state, MemoryRows& batch, const Options& options) {
  const bool first = state.rows == 0;
  absorb(state, batch);
  state.fit_intercept = options.fit_intercept;
  state.l1_ratio = options.grid.mix(options.penalty.l1_ratio);
  state.lambda = options.grid.lambdas[0] / options.grid.unit(state.weight, state.l1_ratio);
  PastRows past(state, batch.terms());
  const Rows::Statistics& statistics = past.statistics();
  const ElasticNet penalty(past, options, state.l1_ratio);
  const DescentOptions& descent = options.descent;
  const Optimizer optimizer = descent.optimizer == Optimizer::automatic ? Optimizer::plain : descent.optimizer;
  Stepper stepper(statistics, 0, penalty, state.lambda, descent, optimizer, !descent.learning_rate);
  Motion& motion = state.motion;
  if (first) motion.beta = stepper.feasible(first_coefficients(batch, state.lambda, options));
  stepper.equip(motion);

  RowSums rows(batch.design(), batch.sample(), statistics.centre, batch.data().y.data(), statistics.y_centre[0]);
  Batcher batcher(rows, options);
  set_pace(state, batcher, stepper, descent, rows.size());
  const double before = rows.evaluate(stepper.result(motion)).loss;
  Random random(options.run.seed, Random::order + state.updates++);
  batcher.run(stepper, motion, state.pace, nullptr, random);
  EvaluatedPoint after = rows.evaluate(stepper.result(motion));
  if (after.loss > std::max(before, blown_up * null_loss(batch.statistics(), statistics)) || std::isinf(after.loss)) {
    if (descent.learning_rate) reject_rate(*descent.learning_rate, batcher.safe_rate(stepper));
    return false;
  }
  state.coefficients = std::move(after.beta);
  append(state.history.validation_loss, before);
  append(state.history.training_loss, after.loss);
  append(state.history.objective, after.loss + stepper.penalty(state.coefficients));
  append(state.history.learning_rate, state.pace.current());
  return true;
}

}  // namespace

void OnlineDescent::update(const Dataset& batch, const Options& options) {
  const Run run(options.run);
  check_batch(*state_, batch, options);
  MemoryRows view(batch.contents(), true);
  for (int cuts = state_->cuts;; cuts = one_more_cut(cuts)) {
    State next = *state_;
    next.cuts = cuts;
    if (!learn(next, view, options)) continue;
    *state_ = std::move(next);
    return;
  }
}

}  // namespace riata
