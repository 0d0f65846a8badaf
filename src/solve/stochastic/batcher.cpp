#include "solve/stochastic/batcher.hpp"

#include <algorithm>
#include <utility>

#include "base/run.hpp"

namespace riata::descent {
namespace {

constexpr double step_overhead = 1024;    // What any step costs, in non-zeros.
constexpr double non_zeros_per_term = 4;  // A step with this many spends most of its time on them.

/// Past the cache, rows are shuffled in runs that fill whole cache lines in every layout, so long as a step mixes
/// enough runs. It goes by the shape alone, so that storage does not change the order.
constexpr Index run_length = 32;
constexpr Index fewest_runs = 8;
constexpr Index cached_cells = 4'000'000;
constexpr Index fewest_rows_in_runs = 16'384;

constexpr Index fewest_probed_rows = 1024;  // Fewer would inflate the eigenvalue by more than a batch's own noise does.
constexpr int power_iterations = 8;
constexpr double eigenvalue_margin = 1.1;  // Power iteration comes from below.

constexpr double values_per_checkpoint = 1e6;

Index batch_size(const Options& options, Index rows) {
  if (options.solver.method == Solver::gradient_descent) return rows;
  return options.solver.method == Solver::sgd ? 1 : std::min(options.descent.batch_size, rows);
}

Index rows_in(std::span<const Visit> visits) {
  Index rows = 0;
  for (const Visit& visit : visits) rows += visit.size;
  return rows;
}

}  // namespace

void Pace::set(const DescentOptions& options, double first_rate, double curvature) {
  constexpr double slow_curvature = 0.05;  // γ = μη₀ is best where the least eigenvalue is μ; erring low is safer.
  rate = first_rate;
  decay = options.schedule == Schedule::decay ? options.decay.value_or(slow_curvature * curvature * rate) : 0;
  power = options.power;
  mean = options.average ? Mean::even : Mean::none;
  mean_after = static_cast<double>(options.average_after);
}

Batcher::Batcher(Risk& risk, const Options& options)
    : risk_(risk), rows_(risk.rows()), shuffle_(options.descent.shuffle), batch_(batch_size(options, rows_.size())) {
  const auto terms = static_cast<double>(rows_.terms());
  if (rows_.width() < terms) {
    const double batch_cost = static_cast<double>(batch_) * rows_.width() + step_overhead;
    group_ = std::min(1 + static_cast<Index>(non_zeros_per_term * terms / batch_cost), (rows_.size() - 1) / batch_ + 1);
  }
  cut();
}

void Batcher::cut() {
  const Index n = rows_.size();
  const bool large = n >= fewest_rows_in_runs && n * rows_.terms() > cached_cells;
  visit_length_ = large && batch_ * group_ >= fewest_runs * run_length ? run_length : 1;
  visits_ = visits_of(n, visit_length_);
  visited_ = n;
  spread_ = false;
}

void Batcher::limit_sharing(double rate) {
  const double bearable = std::max(1 / (2 * rate * eigenvalue_), 1.0);
  if (bearable >= static_cast<double>(group_)) return;
  group_ = static_cast<Index>(bearable);
  cut();
}

std::vector<Visit> Batcher::probe(Index count) const {
  const Index n = rows_.size();
  const Vector& curvatures = risk_.curvatures();
  std::vector<Visit> visits(count, {.size = 1});
  if (risk_.is_quadratic()) {
    for (Index k = 0; k < count; ++k) visits[k].begin = k * n / count;
    return visits;
  }
  const double spacing = curvatures.sum() / static_cast<double>(count);
  Index row = 0;
  double reached = curvatures[0];
  for (Index k = 0; k < count; ++k) {
    while (reached < (static_cast<double>(k) + 0.5) * spacing && row + 1 < n) reached += curvatures[++row];
    visits[k].begin = row;
  }
  return visits;
}

Vector Batcher::term_scales(const Stepper& stepper) const {
  return stepper.scale()(Eigen::seqN(0, rows_.terms(), risk_.outputs()));
}

Vector Batcher::norms(const Stepper& stepper) {
  Vector found = rows_.norms(term_scales(stepper), risk_.levels() > 0 ? 1 : 0);
  if (!risk_.is_quadratic()) found.array() *= risk_.curvatures().array();
  return found;
}

void Batcher::tune(const Stepper& stepper) {
  const Index n = rows_.size();
  if (visited_ > n) cut();
  spread_ = false;
  mean_norm_ = stepper.trace();

  const Index wanted = whole() ? std::max(n / power_iterations, 4 * rows_.terms()) : batch_ * group_;
  const Index count = std::min(n, std::max(wanted, fewest_probed_rows));
  const std::vector<Visit> visits = probe(count);
  const double total = risk_.is_quadratic() ? static_cast<double>(n) : risk_.curvatures().sum();
  const double factor = total / (static_cast<double>(count) * rows_.weight());

  const Vector roots = term_scales(stepper).cwiseSqrt();
  Random random(0, Random::probe);
  Vector v(roots.size());
  for (double& value : v) value = random.uniform() - 0.25;  // Columns tend to correlate positively.
  for (int iteration = 0; iteration < power_iterations; ++iteration) {
    v = roots.cwiseProduct(v.normalized());
    v = factor * roots.cwiseProduct(rows_.curve(visits, count, v));
  }
  // The scaled diagonal is about the curvature throughout. The levels can add no more than their own.
  eigenvalue_ = eigenvalue_margin * std::max(v.norm(), stepper.curvature());
  if (risk_.levels() > 0) eigenvalue_ += risk_.mean_curvature();
}

double Batcher::noisy_rate(const Stepper& stepper, double eigenvalue) const {
  const double noise = 2 * mean_norm_ / (static_cast<double>(batch_) * (1 - stepper.momentum()));
  return 1 / (static_cast<double>(group_) * eigenvalue + noise);
}

double Batcher::automatic_rate(const Stepper& stepper) const {
  if (!whole()) return noisy_rate(stepper, eigenvalue_);
  return static_cast<double>(batch_) / (static_cast<double>(rows_.size()) * eigenvalue_);
}

double Batcher::safe_rate(const Stepper& stepper) {
  constexpr double usual_adam_rate = 0.001;  // Adam's steps do not grow with the gradient.
  if (stepper.optimizer() == Optimizer::adam) return usual_adam_rate;
  if (batch_ == rows_.size()) return 1 / eigenvalue_;
  const double longest = std::max(norms(stepper).maxCoeff(), 2 * mean_norm_);
  return 1 / (eigenvalue_ + longest / (static_cast<double>(batch_) * (1 - stepper.momentum())));
}

void Batcher::spread_long_rows(const Stepper& stepper) {
  if (whole() || std::exchange(spread_, true)) return;
  const Vector lengths = norms(stepper);
  mean_norm_ = std::max(mean_norm_, lengths.mean());
  const double bearable = static_cast<double>(batch_) * (1 - stepper.momentum()) / automatic_rate(stepper);
  if (lengths.maxCoeff() <= bearable) return;

  // The copies of a visit lie evenly over the epoch, so that they are apart even without shuffling.
  const Index n = rows_.size();
  std::vector<std::pair<Index, Visit>> placed;
  for (Visit visit : visits_) {
    const Index copies = 1 + static_cast<Index>(lengths.segment(visit.begin, visit.size).maxCoeff() / bearable);
    visit.share = 1 / static_cast<float>(copies);
    for (Index copy = 0; copy < copies; ++copy) placed.emplace_back((visit.begin + copy * n / copies) % n, visit);
  }
  if (!shuffle_) std::ranges::stable_sort(placed, {}, &std::pair<Index, Visit>::first);
  visits_.clear();
  for (const auto& [place, visit] : placed) visits_.push_back(visit);
  visited_ = rows_in(visits_);
}

void Batcher::step(Stepper& stepper, Motion& motion, Pace& pace, const Stepper::Gradient& gradient,
                   double share) const {
  const double rows = share * static_cast<double>(rows_.size());
  const double batches = rows / static_cast<double>(batch_);
  const double rate = pace.current() * batches;
  const double time = rate * stepper.curvature();
  pace.batches += batches;
  pace.rows += rows;
  double weight = 0;
  if (pace.mean == Pace::Mean::none) motion.mean_weight = 0;
  if (pace.mean == Pace::Mean::even && pace.rows >= pace.mean_after) weight = rows;
  if (pace.mean == Pace::Mean::late) weight = time * (motion.elapsed + time) * (motion.elapsed + time);
  stepper.step(motion, gradient, rate, weight);
}

void Batcher::run(Stepper& stepper, Motion& motion, Pace& pace, const EvaluatedPoint* anchor, Random& random) {
  if (shuffle_ && !whole()) random.shuffle(std::span(visits_));
  const Index per_step = whole() ? std::ssize(visits_) : visits_per_step();
  double unchecked = 0;
  for (std::span<const Visit> left = visits_; !left.empty();) {
    const Index count = std::min(per_step, std::ssize(left));
    const auto rows = static_cast<double>(rows_in(left.first(count)));
    const double share = rows / static_cast<double>(visited_);
    const Vector& sum = risk_.gradient(left, count, stepper.query(motion), anchor);
    step(stepper, motion, pace, {.sum = sum, .factor = 1 / (share * rows_.weight()), .anchor = anchor}, share);
    left = left.subspan(count);
    if (unchecked += rows* rows_.width() + step_overhead; unchecked > values_per_checkpoint) {
      unchecked = 0;
      checkpoint();
    }
  }
}

void Batcher::run(Stepper& stepper, Motion& motion, Pace& pace, const Vector& gradient) const {
  step(stepper, motion, pace, {.sum = gradient, .noisy = false}, 1);
}

}  // namespace riata::descent
