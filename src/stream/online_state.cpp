#include "stream/online_state.hpp"

#include "solve/certificate.hpp"
#include "solve/stochastic/divergence.hpp"

namespace riata {
namespace {

using namespace descent;

constexpr double format_version = 2;  // The first had only least squares.

/// Calls `visit` on every number and array that is saved.
template <class State, class Visitor>
void each_field(State& s, double version, const Visitor& visit) {
  const auto each = [&](auto&... fields) { (visit(fields), ...); };
  each(s.rows, s.weight, s.mean, s.squares, s.updates, s.eigenvalue, s.cuts, s.pace.batches, s.pace.rows);
  each(s.motion.beta, s.motion.ahead, s.motion.signs, s.motion.mean, s.motion.first, s.motion.second);
  each(s.motion.moment_steps, s.motion.mean_weight, s.motion.elapsed);
  each(s.parameters, s.fit_intercept, s.lambda, s.l1_ratio);
  each(s.history.training_loss, s.history.validation_loss, s.history.objective, s.history.learning_rate);
  if (version > 1) each(s.curvature, s.measured_rows, s.family, s.outputs, s.power, s.threshold);
}

[[noreturn]] void reject_state() { fail("the saved state of an online descent is damaged, or is from a newer riata"); }

bool is_consistent(const OnlineDescent::State& s) {
  const Index p = s.parameters.size();
  const Motion& motion = s.motion;
  for (const Vector* part : {&motion.beta, &motion.ahead, &motion.signs, &motion.mean, &motion.first, &motion.second}) {
    if (part->size() != 0 && (part->size() != p || s.rows == 0)) return false;
  }
  if (s.family >= Family::cox || s.outputs < 1 || p % s.outputs != 0 || s.curvature <= 0) return false;
  if ((s.outputs > 1) != (s.family == Family::multinomial) || (s.rows > 0 && p <= s.levels())) return false;
  const Index columns = s.rows > 0 ? (p - s.levels()) / s.outputs + 1 : 0;
  return s.mean.size() == columns && s.squares.size() == columns && (s.rows == 0 || motion.beta.size() == p) &&
         (motion.mean_weight == 0 || (motion.mean.size() == p && s.rows > 0)) &&
         s.history.objective.size() == s.history.training_loss.size();
}

}  // namespace

void OnlineDescent::State::set_loss(Family chosen, const LossOptions& loss) {
  family = chosen;
  outputs = family == Family::multinomial ? loss.classes : 1;
  power = family == Family::tweedie ? loss.power : 0;
  threshold = family == Family::huber ? loss.threshold.value_or(0) : 0;
}

OnlineDescent::OnlineDescent() : state_(std::make_unique<State>()) {}
OnlineDescent::~OnlineDescent() = default;
OnlineDescent::OnlineDescent(OnlineDescent&&) noexcept = default;
OnlineDescent& OnlineDescent::operator=(OnlineDescent&&) noexcept = default;

OnlineDescent::OnlineDescent(const Path& fitted, bool fit_intercept, Index rows, double weight) : OnlineDescent() {
  const Index p = fitted.terms;
  if (fitted.solutions.empty() || std::ssize(fitted.means) != p || std::ssize(fitted.deviations) != p) {
    fail("the path to carry on from needs a solution, and a mean and a deviation for each term");
  }
  if (rows < 1 || !std::isfinite(weight) || weight <= 0) fail("the path's rows and their weight must be positive");
  const Solution& last = fitted.solutions.back();
  State& s = *state_;
  s.rows = rows;
  s.weight = weight;
  s.set_loss(fitted.family, fitted.loss);
  if (s.outputs != last.outputs()) fail("the path's solutions do not have the outputs of its family");
  s.fit_intercept = fit_intercept;
  s.lambda = last.lambda;
  s.l1_ratio = fitted.l1_ratio;
  s.mean.setZero(p + 1);
  s.squares.resize(p + 1);
  const Vector beta = as_vector(last.dense(p));
  Vector levels = s.outputs > 1 ? Vector(as_vector(last.intercepts)) : Vector::Constant(1, last.intercept);
  levels += beta.reshaped(s.outputs, p) * as_vector(fitted.means);
  s.parameters.resize(beta.size() + s.levels());
  s.parameters << beta, levels.head(s.levels());
  // Where there is a link, the target's mean has no part in the descent.
  if (fit_intercept) s.mean << as_vector(fitted.means), levels[0];
  s.squares << weight * as_vector(fitted.deviations).cwiseAbs2(), weight * fitted.target_variance;

  // The fit stands in for one pass in default batches, so that new rows count no more than its own did.
  const auto seen = static_cast<double>(rows);
  const double undecayed = seen / static_cast<double>(2 * (DescentOptions().batch_size + p));
  const double elapsed = settling_time * (std::sqrt(1 + 2 * undecayed / settling_time) - 1);
  s.motion.beta = s.motion.mean = s.parameters;
  s.motion.elapsed = elapsed;
  s.motion.mean_weight = elapsed * elapsed * elapsed / 3;
  if (s.family == Family::binomial || s.family == Family::multinomial) {
    // A few rows that are all classed well have next to no curvature. So a doubtful row is counted before them.
    s.eigenvalue = s.curvature = 0.25;
    s.measured_rows = 1;
  }
  s.pace = {.batches = seen / static_cast<double>(DescentOptions().batch_size), .rows = seen};
}

Index OnlineDescent::rows() const { return state_->rows; }

Path OnlineDescent::path() const {
  const State& s = *state_;
  if (s.rows == 0) fail("online descent has had no rows yet");
  const Index p = s.terms();
  const Vector centre = s.fit_intercept ? s.mean : Vector::Zero(p + 1);
  const Vector variance = s.squares / s.weight + (s.mean - centre).cwiseAbs2();
  const bool learnt = !s.history.objective.empty();
  const double loss = learnt ? s.history.training_loss.back() : undefined;
  const Rows::Statistics centres{.centre = centre.head(p), .y_centre = centre.tail(1), .y_squares = variance.tail(1)};
  Solution solution = s.family == Family::gaussian
                          ? make_solution(centres, 0, s.lambda, {}, s.parameters, loss, {})
                          : solution_at(s.parameters, centres.centre, s.outputs, s.lambda, loss);
  solution.certificate = {
      .gap = undefined, .objective = learnt ? s.history.objective.back() : undefined, .status = Status::stopped};
  solution.iterations = s.updates;
  solution.history = s.history;
  solution.history.best_epoch = std::ssize(s.history.objective);
  solution.history.stop = StopReason::end_of_batch;
  if (s.cuts > 0) solution.history.advice = advice_on_cuts(s.cuts);
  LossOptions settings{.classes = s.outputs > 1 ? s.outputs : 0};
  if (s.power > 0) settings.power = s.power;
  if (s.threshold > 0) settings.threshold = s.threshold;
  return {.l1_ratio = s.l1_ratio,
          .terms = p,
          .solutions = {std::move(solution)},
          .method = "online gradient descent",
          .passes = 1,
          .means = to_std(s.mean.head(p)),
          .deviations = to_std(variance.head(p).cwiseSqrt()),
          .target_variance = variance[p],
          .family = s.family,
          .loss = settings};
}

std::vector<double> OnlineDescent::save() const {
  std::vector<double> saved{format_version};
  each_field(*state_, format_version, [&](const auto& field) {
    if constexpr (requires { field.size(); }) {
      saved.push_back(static_cast<double>(field.size()));
      saved.insert(saved.end(), field.data(), field.data() + field.size());
    } else {
      saved.push_back(static_cast<double>(field));
    }
  });
  return saved;
}

OnlineDescent OnlineDescent::load(std::span<const double> saved) {
  const auto take = [&](double least, double most) {
    if (saved.empty() || std::isnan(saved[0]) || saved[0] < least || saved[0] > most) reject_state();
    return std::exchange(saved, saved.subspan(1))[0];
  };
  const double version = take(1, format_version);
  OnlineDescent result;
  each_field(*result.state_, version, [&]<class Field>(Field& field) {
    if constexpr (requires { field.size(); }) {
      field.resize(static_cast<Index>(take(0, static_cast<double>(saved.size()) - 1)));
      for (double& value : field) value = take(-infinity, infinity);
    } else if constexpr (std::is_same_v<Field, Family>) {
      field = static_cast<Family>(static_cast<int>(take(0, std::to_underlying(Family::automatic))));
    } else {
      constexpr auto most = static_cast<double>(std::numeric_limits<Field>::max());
      field = static_cast<Field>(take(0, std::is_same_v<Field, Index> ? most / 2 : most));
    }
  });
  if (!saved.empty() || !is_consistent(*result.state_)) reject_state();
  return result;
}

}  // namespace riata
