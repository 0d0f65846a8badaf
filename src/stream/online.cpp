#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "rows/memory_rows.hpp"
#include "solve/stochastic/divergence.hpp"
#include "solve/stochastic/start.hpp"
#include "stream/online_state.hpp"
#include "table/encoding.hpp"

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
  if (!batch.classes().empty())
    fail("online descent takes classes as the numbers 0, 1, ..., since a batch may lack some of their labels");
  if (options.family == Family::multinomial && options.loss.classes < 2)
    fail("online descent needs the number of classes beforehand, in loss.classes");
  if (options.family == Family::huber && !options.loss.threshold)
    fail("online descent keeps no rows to find Huber's threshold from, so it must be given");
  if (state.rows > 0 && batch.terms() != state.terms()) {
    fail("the batch has {} terms, but those before it had {}", batch.terms(), state.terms());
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

/// Keeps the predictor of a loss with levels as it was when the centres move. A coefficient whose column has turned out
/// far wider was learnt on too small a scale, and would throw η far off, so it shrinks (Ross and others, 2013).
void follow_statistics(State& state, const Rows::Statistics& before, const Rows::Statistics& now) {
  constexpr double notable_widening = 2;
  const Index p = state.terms();
  const Eigen::ArrayXd widening = (now.curvature.array() / before.curvature.array()).sqrt();
  const Vector shrinkage = (widening > notable_widening && before.curvature.array() > 0).select(widening.inverse(), 1);
  for (Vector* parameters : {&state.motion.beta, &state.motion.ahead, &state.motion.mean}) {
    if (parameters->size() == 0) continue;
    Eigen::Map<Matrix> slopes(parameters->data(), state.outputs, p);
    slopes *= shrinkage.asDiagonal();
    if (state.levels() > 0) parameters->tail(state.levels()) += slopes * (now.centre - before.centre);
  }
}

void append(std::vector<double>& history, double value) {
  if (history.size() == history_length) history.erase(history.begin());
  history.push_back(value);
}

/// What one batch does to a state that has absorbed it.
class Update {
 public:
  Update(State& state, MemoryRows& batch, const Loss* loss, const Options& options)
      : state_(state),
        batch_(batch),
        options_(options),
        descent_(options.descent),
        past_(state, batch.terms()),
        penalty_(ElasticNet(past_, options, state.l1_ratio).repeated(state.outputs)),
        rows_(batch.design(), batch.sample(), past_.statistics().centre, batch.data().y.data(),
              past_.statistics().y_centre[0], batch.data().offset.size() > 0 ? batch.data().offset.data() : nullptr),
        risk_(rows_, past_.statistics(), 0, loss, options.fit_intercept),
        batcher_(risk_, options),
        random_(options.run.seed, Random::order + state.updates++) {}

  const Rows::Statistics& statistics() { return past_.statistics(); }

  /// A start that solves or draws does so on the first batch, which is too little for the automatic one to go by.
  void start() {
    MemoryRows own(batch_.data(), options_.fit_intercept);
    const Start kind = descent_.start == Start::automatic ? Start::zeros : descent_.start;
    const Vector beta = make_stepper().feasible(starting_point(own, 0, risk_, state_.lambda, kind, options_));
    state_.motion.beta = risk_.with_levels(beta, Risk::Evidence::partial);
  }

  /// False if the automatic rate diverged.
  bool learn() {
    Motion& motion = state_.motion;
    risk_.measure(motion.beta);
    const Index rows = rows_.size();
    state_.measured_rows += rows;
    pool(state_.curvature, risk_.mean_curvature());
    Stepper stepper = make_stepper();
    stepper.equip(motion);
    batcher_.tune(stepper);
    pool(state_.eigenvalue, batcher_.eigenvalue());

    const double before = risk_.evaluate(stepper.result(motion)).loss;
    if (descent_.learning_rate) {
      batcher_.limit_sharing(*descent_.learning_rate / (1 - stepper.momentum()));
      state_.pace.set(descent_, *descent_.learning_rate, state_.curvature);
      batcher_.run(stepper, motion, state_.pace, nullptr, random_);
    } else {
      run_automatically(stepper);
    }
    EvaluatedPoint after = risk_.evaluate(stepper.result(motion));
    if (after.loss > std::max(before, blown_up * usual_loss()) || std::isinf(after.loss)) {
      if (descent_.learning_rate) reject_rate(*descent_.learning_rate, batcher_.safe_rate(stepper));
      return false;
    }
    state_.parameters = std::move(after.beta);
    append(state_.history.validation_loss, before);
    append(state_.history.training_loss, after.loss);
    append(state_.history.objective, after.loss + stepper.penalty(state_.parameters));
    append(state_.history.learning_rate, state_.pace.current());
    return true;
  }

 private:
  [[nodiscard]] Stepper make_stepper() const {
    const Optimizer optimizer = descent_.optimizer == Optimizer::automatic ? Optimizer::plain : descent_.optimizer;
    return {risk_, state_.curvature, penalty_, state_.lambda, descent_, optimizer, !descent_.learning_rate};
  }

  /// A curvature has no bound where one row is far from its fit, so a batch can at most double such a mean.
  void pool(double& mean, double own) const {
    const double share = static_cast<double>(rows_.size()) / static_cast<double>(state_.measured_rows);
    const double change = share * (own - mean);
    mean = share == 1 ? own : mean + (risk_.is_quadratic() ? change : std::min(change, mean));
  }

  /// A rate that followed each batch would count those with extreme rows for less. So it follows their mean, and a
  /// batch lowers it only as far as safety demands, which ends as it decays. Where the curvature depends on the target,
  /// that would still favour the common class, so the batch is gone over again for what is left of the rate.
  void run_automatically(Stepper& stepper) {
    constexpr int most_rounds = 32;
    const bool settles = descent_.schedule == Schedule::automatic;
    double left = batcher_.noisy_rate(stepper, state_.eigenvalue) * cut_factor(state_.cuts);
    if (settles) left /= 1 + state_.motion.elapsed / settling_time;
    for (int round = 1;; ++round) {
      batcher_.spread_long_rows(stepper);
      const double rate = std::min(left, batcher_.automatic_rate(stepper));
      state_.pace.set(descent_, rate, state_.curvature);
      if (settles) state_.pace.mean = Pace::Mean::late;
      batcher_.run(stepper, state_.motion, state_.pace, nullptr, random_);
      left -= rate;
      if (left == 0 || risk_.is_quadratic() || round == most_rounds) return;
      risk_.measure(state_.motion.beta);
      batcher_.tune(stepper);
    }
  }

  /// That of a model that is off by a unit of η, on the batch or on all rows, whichever is greater.
  double usual_loss() {
    if (!risk_.is_quadratic())
      return std::max(state_.curvature, risk_.mean_curvature()) * std::pow(risk_.unit(), 2) / 2;
    const Rows::Statistics& own = batch_.statistics();
    const double offset = own.y_centre[0] - statistics().y_centre[0];
    return std::max(own.y_squares[0] + offset * offset, statistics().y_squares[0]) / 2;
  }

  State& state_;
  MemoryRows& batch_;
  const Options& options_;
  const DescentOptions& descent_;
  PastRows past_;
  ElasticNet penalty_;
  RowSums rows_;
  Risk risk_;
  Batcher batcher_;
  Random random_;
};

/// One pass over the batch. Empty if the automatic rate diverged.
std::optional<State> after_batch(const State& old, MemoryRows& batch, const Options& options, int cuts) {
  const std::unique_ptr<const Loss> loss = loss_to_descend(options);
  State state = old;
  absorb(state, batch);
  state.cuts = cuts;
  state.set_loss(options.family, options.loss);
  state.fit_intercept = options.fit_intercept;
  if (old.rows > 0 && (state.family != old.family || state.outputs != old.outputs || state.levels() != old.levels()))
    fail("the family, its classes and its intercept must stay as they were for the batches before this one");
  state.l1_ratio = options.grid.mix(options.penalty.l1_ratio);
  state.lambda = options.grid.lambdas[0] / options.grid.unit(state.weight, state.l1_ratio);
  Update update(state, batch, loss.get(), options);
  if (old.rows == 0) update.start();
  if (old.rows > 0 && loss) follow_statistics(state, PastRows(old, batch.terms()).statistics(), update.statistics());
  if (!update.learn()) return std::nullopt;
  // The next batch has its own curvature.
  if (loss) state.cuts = 0;
  return state;
}

}  // namespace

void OnlineDescent::update(const Dataset& batch, const Options& given) {
  const Run run(given.run);
  check_batch(*state_, batch, given);
  Dataset::Contents rows = batch.contents();
  Notices advice;
  const Options options = settle(*rows.encoding, rows.terms, given, advice);
  check_targets(rows, *rows.encoding, options);
  if (options.family == Family::gaussian) absorb_offset(rows);
  MemoryRows view(rows, true);
  for (int cuts = state_->cuts;; cuts = one_more_cut(cuts)) {
    if (std::optional<State> next = after_batch(*state_, view, options, cuts)) {
      *state_ = std::move(*next);
      return;
    }
  }
}

}  // namespace riata
