#include "solve/newton/screening.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "base/run.hpp"
#include "solve/cost_model.hpp"
#include "solve/newton/costs.hpp"

namespace riata {
namespace {

/// A goal that is only on the way to another needs no more than its terms.
constexpr double waypoint_tolerance = 0.05;

class ScreenedSolver {
 public:
  ScreenedSolver(const Objective& objective, std::vector<Goal> goals, Waypoint start, const SolverOptions& options,
                 const Delivery& deliver)
      : objective_(objective),
        penalty_(objective.penalty()),
        options_(options),
        deliver_(deliver),
        limits_(cost::lambda_batch(objective.rows())),
        goals_(std::from_range, goals | std::views::as_rvalue) {
    before_.push_back(std::move(start));
  }

  void run() {
    while (!goals_.empty()) {
      const bool may_narrow = goals_[0].lambda > 0 && cost::narrowing_pays(objective_.rows(), candidates());
      const Index count = may_narrow ? next_batch() : 0;
      const Indices terms = may_narrow ? working_set(goals_[count - 1].lambda) : Indices();
      if (!may_narrow || !cost::narrowing_pays(objective_.rows(), std::ssize(terms))) return finish_on_all();
      check(solve_narrowed(terms, count));
    }
  }

 private:
  [[nodiscard]] Index candidates() const { return cost::least_newton_candidates(objective_.rows()); }

  /// The λ at which the first block would leave its origin.
  [[nodiscard]] double entry_lambda(const Point& point, double lambda) const {
    const Iterate at = objective_.iterate(point);
    double scale = 1;
    for (Index block = 0; block < penalty_.blocks(); ++block)
      scale = std::min(scale, penalty_.dual_scale(block, lambda, at));
    return lambda / scale;
  }

  /// How many goals are solved together. A first one that is far down the path gets a waypoint before it.
  Index next_batch() {
    Waypoint& last = before_.back();
    if (last.lambda == beyond_any_lambda) last.lambda = entry_lambda(last.point, goals_[0].lambda);
    const double reach = (goals_[0].start ? goals_[0].lambda : last.lambda) / limits_.widest;
    if (goals_[0].lambda * limits_.widest < reach && std::isfinite(reach)) {
      goals_.push_front({.lambda = reach, .tolerance = waypoint_tolerance, .separated = goals_[0].separated});
      on_waypoint_ = true;
      return 1;
    }
    Index count = 1;
    while (count < std::min(std::ssize(goals_), limits_.most) && goals_[count].lambda >= reach) ++count;
    return count;
  }

  /// The terms of the blocks that are in use, of those that the last check found wanting, and of those whose gradients
  /// are heading for their thresholds.
  Indices working_set(double lambda) {
    if (!retrying_) marked_.assign(penalty_.blocks(), false);
    for (const Waypoint& waypoint : before_) mark_used(objective_, waypoint.point, marked_);
    const auto failed = goals_ | std::views::take_while([](const Goal& goal) { return goal.start.has_value(); });
    for (const Goal& goal : failed) mark_used(objective_, *goal.start, marked_);
    const Index intake = std::max<Index>(candidates(), std::ranges::count(marked_, true));
    const auto mark_eager = [&](const Point& point, double at_lambda, Index most) {
      for (const Index block : eager_blocks(objective_, point, at_lambda, marked_, most)) marked_[block] = true;
    };
    for (const Index block : std::exchange(borderline_, {})) marked_[block] = true;
    const Goal* last_failed = nullptr;
    for (const Goal& goal : failed) last_failed = &goal;
    if (last_failed != nullptr) mark_eager(*goals_[0].start, goals_[0].lambda, intake);

    // The gradient goes on as it has, in a straight line over λ.
    const Waypoint& far = last_failed != nullptr ? before_.back() : before_.front();
    const double near_lambda = last_failed != nullptr ? last_failed->lambda : before_.back().lambda;
    Point foreseen = last_failed != nullptr ? *last_failed->start : before_.back().point;
    if (far.lambda > near_lambda) {
      constexpr double boldest = 3;
      const double reach = std::min((near_lambda - lambda) / (far.lambda - near_lambda), boldest);
      foreseen.gradient += reach * (foreseen.gradient - far.point.gradient);
    }
    constexpr double foresight = 0.6;
    mark_eager(foreseen, foresight * lambda, intake);

    if (!std::ranges::contains(marked_, true)) marked_[0] = true;  // A design has at least one column.
    Indices terms;
    for (Index block = 0; block < penalty_.blocks(); ++block) {
      if (!marked_[block]) continue;
      for (const Index c : penalty_.coefficients(block)) terms.push_back(c / objective_.outputs());
    }
    std::ranges::sort(terms);
    terms.erase(std::ranges::unique(terms).begin(), terms.end());
    return terms;
  }

  std::vector<Reached> solve_narrowed(const Indices& terms, Index count) {
    const Index outputs = objective_.outputs();
    places_.clear();
    for (const Index term : terms) places_.append_range(std::views::iota(term * outputs, (term + 1) * outputs));
    const std::unique_ptr<Rows> rows = objective_.rows().narrowed(terms);
    const std::unique_ptr<Penalty> penalty = penalty_.restricted(places_);
    const Objective narrow(*rows, objective_.target(), objective_.loss(), *penalty, objective_.yardsticks());
    const Index size = objective_.deviations().size();
    places_.append_range(std::views::iota(size - outputs, size));
    const auto narrowed = [&](const Point& point) {
      return Point{point.at(places_),    point.gradient(places_), point.loss,   point.rounding,
                   point.peak_curvature, point.error_squares,     point.pearson};
    };
    std::vector<Waypoint> before;
    for (const Waypoint& waypoint : before_) before.push_back({waypoint.lambda, narrowed(waypoint.point)});
    std::vector<Goal> goals;
    for (const Goal& goal : goals_ | std::views::take(count)) {
      goals.push_back({goal.lambda, goal.tolerance, goal.may_separate, goal.separated});
      if (goal.start) goals.back().start = narrowed(*goal.start);
    }
    std::vector<Reached> batch;
    solve_in_lockstep(narrow, goals, before, options_, [&](Reached&& reached) { batch.push_back(std::move(reached)); });
    return batch;
  }

  /// A narrow certificate holds for all the terms if the others are screened at its dual point.
  void check(std::vector<Reached> batch) {
    const Index size = objective_.deviations().size();
    std::vector<Vector> parameters(batch.size(), Vector::Zero(size));
    for (std::size_t k = 0; k < batch.size(); ++k) parameters[k](places_) = batch[k].point.at;
    std::vector<Point> points = objective_.evaluate(std::move(parameters));
    std::vector<Indices> wanting(batch.size());
    parallel_for(std::ssize(batch), [&](Index k) {
      Iterate at = objective_.iterate(points[k]);
      if (batch[k].verdict.certificate.status == Status::converged) at.rounding = batch[k].verdict.rounding;
      for (Index block = 0; block < penalty_.blocks(); ++block) {
        if (!marked_[block] && !penalty_.is_screened(block, goals_[k].lambda, at)) wanting[k].push_back(block);
      }
    });
    const Index passed = std::ranges::find_if_not(wanting, &Indices::empty) - wanting.begin();
    retrying_ = passed == 0;
    if (std::exchange(on_waypoint_, false)) {
      remember({goals_[0].lambda, std::move(points[0])});
      goals_.pop_front();
      retrying_ = false;
      return;
    }
    if (passed < std::ssize(batch) && std::ssize(wanting[passed]) <= candidates()) borderline_ = wanting[passed];
    for (Index k = std::ssize(batch) - 1; k >= passed; --k) goals_[k].start = std::move(points[k]);
    for (Index k = 0; k < passed; ++k) {
      if (k + memory >= passed) remember({goals_[0].lambda, points[k]});
      batch[k].point = std::move(points[k]);
      for (Index& c : batch[k].growing) c = places_[c];
      goals_.pop_front();
      deliver_(std::move(batch[k]));
    }
  }

  void remember(Waypoint waypoint) {
    if (std::ssize(before_) == memory) before_.erase(before_.begin());
    before_.push_back(std::move(waypoint));
  }

  void finish_on_all() {
    if (std::exchange(on_waypoint_, false)) goals_.pop_front();
    const auto goals = std::vector(std::from_range, goals_ | std::views::as_rvalue);
    solve_in_lockstep(objective_, goals, before_, options_, deliver_);
  }

  static constexpr Index memory = 7;  ///< Solved points that the next batch starts from.

  const Objective& objective_;
  const Penalty& penalty_;
  const SolverOptions& options_;
  const Delivery& deliver_;
  cost::LambdaBatch limits_;
  std::deque<Goal> goals_;  ///< Those that are left. One that failed its check has a start.
  std::vector<Waypoint> before_;
  bool on_waypoint_ = false;  ///< The first goal is one.
  bool retrying_ = false;     ///< No goal passed the last check, so the working set only grows.
  std::vector<bool> marked_;  ///< The blocks of the working set.
  Indices borderline_;        ///< The blocks that made the first goal fail, where they are few.
  Indices places_;            ///< Of the narrow parameters among all.
};

}  // namespace

void solve_with_screening(const Objective& objective, std::vector<Goal> goals, Waypoint start,
                          const SolverOptions& options, const Delivery& deliver) {
  ScreenedSolver(objective, std::move(goals), std::move(start), options, deliver).run();
}

}  // namespace riata
