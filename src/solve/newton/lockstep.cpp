#include "solve/newton/lockstep.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "base/run.hpp"
#include "solve/newton/costs.hpp"

namespace riata {
namespace {

class LaneTeam final : public ModelSource {
 public:
  LaneTeam(const Objective& objective, std::span<const Goal> goals, std::span<const Waypoint> before,
           const SolverOptions& options)
      : objective_(objective), goals_(goals), before_(before), options_(options) {}

  void run(const Delivery& deliver) {
    for (std::size_t delivered = 0; delivered < goals_.size();) {
      checkpoint();
      for (const Index k : live_) lanes_[k].review(*this);
      admit();
      for (; delivered < lanes_.size() && lanes_[delivered].finished(); ++delivered) {
        deliver(std::move(lanes_[delivered].reached()));
      }
      std::erase_if(live_, [&](Index k) { return lanes_[k].finished(); });
      if (!live_.empty()) step();
    }
  }

  Supplied supply(const Lane& lane, Need need) override {
    const bool worn = lane.steps() == 0 && served_ > cost::hessian_payback * worth_;
    if (need == Need::any && shared_ && lane.supplied().serial != serial_ && !worn && lane.is_covered_by(*shared_)) {
      return {nearest_shared().clone(), Need::any, serial_};
    }
    Indices blocks = blocks_for(lane);
    const Index size = std::ssize(objective_.coefficients(blocks));
    const Rows& rows = objective_.rows();
    holds_hessian_ = lane.lambda() == 0 || cost::holds_hessian(rows, objective_.outputs(), size);
    if (!holds_hessian_) {
      shared_.reset();
      return {make_row_model(objective_, lane.point().at, std::move(blocks), options_, lane.damping()), Need::exact};
    }
    // If a lane is this slow, the sample may lack rows that matter.
    constexpr Index patience = 8;
    const double share = need == Need::exact || lane.steps() > patience ? 1 : cost::hessian_share(rows, size);
    Supplied made{make_gram_model(objective_, lane.point().at, std::move(blocks), options_, share, lane.damping()),
                  share == 1 ? Need::exact : Need::own};
    shared_ = made.model->clone();
    made.serial = ++serial_;
    served_ = 0;
    worth_ = cost::hessian_steps(rows, objective_.outputs(), size, width().most);
    return made;
  }

  [[nodiscard]] double price(Index coefficients) const override {
    // The lanes that come after it gain too.
    const Index lanes = std::max<Index>(std::ssize(live_), 1);
    return cost::hessian_steps(objective_.rows(), objective_.outputs(), coefficients, lanes) /
           std::sqrt(static_cast<double>(lanes));
  }

 private:
  [[nodiscard]] cost::Lanes width() const {
    return cost::lanes(objective_.rows(), objective_.outputs(), holds_hessian_);
  }

  /// The latest copy of the shared model, whose factor is nearest to the one that a new lane needs.
  [[nodiscard]] const LocalModel& nearest_shared() const {
    for (const Index k : live_ | std::views::reverse) {
      const Supplied& held = lanes_[k].supplied();
      if (held.model && held.serial == serial_ && lanes_[k].steps() > 0) return *held.model;
    }
    return *shared_;
  }

  /// The blocks in use, and some more that are eager to enter.
  [[nodiscard]] Indices blocks_for(const Lane& lane) const {
    const Penalty& penalty = objective_.penalty();
    if (lane.lambda() == 0 || cost::hessian_takes_all(objective_.rows(), objective_.outputs())) {
      return index_range(0, penalty.blocks());
    }
    std::vector<bool> marked(penalty.blocks());
    mark_used(objective_, lane.point(), marked);
    if (holds_hessian_ && !live_.empty()) mark_used(objective_, lanes_[live_.back()].point(), marked);
    Indices blocks;
    for (Index block = 0; block < penalty.blocks(); ++block) {
      if (marked[block]) blocks.push_back(block);
    }
    constexpr Index least_intake = 48;
    const Index intake = std::max(least_intake, holds_hessian_ ? std::ssize(blocks) / 2 : penalty.blocks());
    // A model that is not kept need not look ahead.
    constexpr double foresight = 0.7;
    const double lambda = (holds_hessian_ ? foresight : 0.95) * lane.lambda();
    const Indices pressing = eager_blocks(objective_, lane.point(), lane.lambda(), marked, intake);
    for (const Index block : pressing) marked[block] = true;
    blocks.append_range(pressing);
    blocks.append_range(eager_blocks(objective_, lane.point(), lambda, marked, intake - std::ssize(pressing)));
    std::ranges::sort(blocks);
    return blocks;
  }

  /// The k-th latest point that has had a step at its own λ. Null if there are not so many.
  [[nodiscard]] std::pair<double, const Point*> earlier(Index k) const {
    for (const Lane& lane : lanes_ | std::views::reverse) {
      if ((lane.steps() > 0 || lane.finished()) && k-- == 0) return {lane.lambda(), &lane.point()};
    }
    if (k >= std::ssize(before_)) return {0, nullptr};
    return {before_.rbegin()[k].lambda, &before_.rbegin()[k].point};
  }

  void admit() {
    const auto unfinished = [&] {
      return std::ranges::count_if(live_, [&](Index k) { return !lanes_[k].finished(); });
    };
    for (Index joined = 0; lanes_.size() < goals_.size();) {
      const cost::Lanes limits = width();
      const Goal& goal = goals_[lanes_.size()];
      const auto [lambda, nearest] = earlier(0);
      const bool ready = goal.start || (joined < limits.joining && goal.lambda * limits.widest >= lambda);
      if (unfinished() >= (ready ? limits.most : 1)) return;
      std::optional<Point> guess = goal.start ? std::nullopt : extrapolate(goal.lambda, limits);
      Point start = goal.start ? *goal.start : *nearest;
      if (guess && !holds_hessian_) {
        // Here a solve is dearer than a pass.
        Point moved = std::move(objective_.evaluate({std::exchange(guess, std::nullopt)->at})[0]);
        if (moved.loss <= start.loss) start = std::move(moved);
      }
      live_.push_back(std::ssize(lanes_));
      Lane& lane = lanes_.emplace_back(objective_, goal, options_, std::move(start));
      if (guess) lane.foresee(*std::move(guess));
      lane.review(*this);
      joined += goal.start || lane.finished() ? 0 : 1;
    }
  }

  /// The parameters and gradient at λ, by a polynomial in log λ through the latest points: a parabola where a model
  /// will mend what it gets wrong at the kinks, and else a line that stops short of changing signs.
  [[nodiscard]] std::optional<Point> extrapolate(double lambda, const cost::Lanes& limits) const {
    std::vector<std::pair<double, const Point*>> knots;
    for (Index k = 0; k < (holds_hessian_ ? 3 : 2); ++k) {
      const auto [own, point] = earlier(k * limits.joining);
      const double last = knots.empty() ? 0 : knots.back().first;
      const double distance = std::log(own / lambda);
      // A knot that is far off says little, and one that is near another magnifies its error.
      constexpr double least_spacing = 1.3;
      if (point == nullptr || !(distance > least_spacing * last) || distance - last > std::log(limits.widest)) break;
      knots.emplace_back(distance, point);
    }
    if (knots.size() < 2) return std::nullopt;
    const Point& nearest = *knots[0].second;
    Point guess = nearest;
    for (const auto& [distance, point] : knots | std::views::drop(1)) {
      double weight = 1;  // Lagrange's.
      for (const double other : knots | std::views::keys) weight *= other == distance ? 1 : other / (other - distance);
      guess.at += weight * (point->at - nearest.at);
      guess.gradient += weight * (point->gradient - nearest.gradient);
    }
    if (holds_hessian_) return guess;
    for (Index c = 0; c < guess.at.size() - objective_.outputs(); ++c) {
      if (!(guess.at[c] * nearest.at[c] > 0)) guess.at[c] = 0;
    }
    const Penalty& penalty = objective_.penalty();
    for (Index block = 0; block < penalty.blocks(); ++block) penalty.proximal_step(block, 0, 0, guess.at);
    return guess;
  }

  void step() {
    std::vector<Vector> candidates(live_.size());
    double work = 0;
    for (const Index k : live_) work += std::pow(lanes_[k].supplied().model->coefficients().size(), 2);
    const auto propose = [&](Index m) { candidates[m] = lanes_[live_[m]].propose(); };
    constexpr double solves = 8;  // The products with the Hessian in one step.
    if (task_count(solves * work) > 1) {
      parallel_for(std::ssize(live_), propose);
    } else {
      std::ranges::for_each(index_range(0, std::ssize(live_)), propose);
    }
    std::vector<Point> trials = objective_.evaluate(std::move(candidates));
    for (std::size_t m = 0; m < live_.size(); ++m) lanes_[live_[m]].take(std::move(trials[m]));
    served_ += static_cast<double>(live_.size());
  }

  const Objective& objective_;
  std::span<const Goal> goals_;
  std::span<const Waypoint> before_;
  const SolverOptions& options_;
  std::deque<Lane> lanes_;  ///< One for each goal that has been started.
  Indices live_;

  bool holds_hessian_ = true;  ///< As the latest model did.
  std::unique_ptr<LocalModel> shared_;
  Index serial_ = 0;
  double worth_ = 0;   ///< What it cost,
  double served_ = 0;  ///< and the steps since.
};

}  // namespace

void mark_used(const Objective& objective, const Point& point, std::vector<bool>& marked) {
  const Iterate at = objective.iterate(point);
  for (Index block = 0; block < std::ssize(marked); ++block) {
    if (!objective.penalty().is_screened(block, beyond_any_lambda, at)) marked[block] = true;
  }
}

Indices eager_blocks(const Objective& objective, const Point& point, double lambda, const std::vector<bool>& marked,
                     Index most) {
  const Penalty& penalty = objective.penalty();
  const Iterate at = objective.iterate(point);
  std::vector<std::pair<double, Index>> waiting;
  for (Index block = 0; most > 0 && block < penalty.blocks(); ++block) {
    if (marked[block] || penalty.is_screened(block, lambda, at)) continue;
    waiting.emplace_back(penalty.dual_scale(block, lambda, at), block);
  }
  if (std::ssize(waiting) > most) {
    std::ranges::nth_element(waiting, waiting.begin() + most);
    waiting.resize(most);
  }
  return waiting | std::views::values | std::ranges::to<Indices>();
}

void solve_in_lockstep(const Objective& objective, std::span<const Goal> goals, std::span<const Waypoint> before,
                       const SolverOptions& options, const Delivery& deliver) {
  LaneTeam(objective, goals, before, options).run(deliver);
}

}  // namespace riata
