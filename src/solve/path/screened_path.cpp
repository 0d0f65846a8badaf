#include <algorithm>
#include <functional>
#include <ranges>

#include "base/run.hpp"
#include "solve/path/continuation.hpp"
#include "solve/path/matrix_free.hpp"
#include "solve/path/screen.hpp"
#include "solve/quadratic/minimiser.hpp"

namespace riata {
namespace {

/// A term that is foreseen further than this from entering is not worth a slot.
constexpr double least_entry_score = 0.7;

/// Up to `count` terms with the best finite scores, in ascending order. Ties go to the first.
Indices likeliest(const Vector& scores, Index count) {
  Indices terms;
  double bar = least_entry_score;
  const auto cut = [&] {
    std::ranges::nth_element(terms, terms.begin() + count - 1, {}, [&](Index j) { return std::pair(-scores[j], j); });
    terms.resize(count);
    bar = scores[terms.back()];
  };
  for (Index j = 0; j < scores.size(); ++j) {
    if (scores[j] > bar && scores[j] < infinity) terms.push_back(j);
    if (std::ssize(terms) == 4 * count) cut();
  }
  if (std::ssize(terms) > count) cut();
  std::ranges::sort(terms);
  return terms;
}

/// Solves a batch of λ on the working set, checks them all against the other terms at once, and solves again those
/// that left a term out. A solution that no outside term objects to has the working set's certificate.
class ScreenedPath {
 public:
  ScreenedPath(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options, Path& path)
      : rows_(rows),
        task_(task),
        penalty_(penalty),
        options_(options),
        path_(path),
        stops_(plan_stops(rows, task, penalty, options)),
        set_(rows, task.target, penalty),
        screen_(rows, task.target, penalty),
        minimiser_(options),
        least_candidates_(cost::least_candidates(rows)),
        largest_set_(cost::largest_gram_side(rows)) {}

  void run() {
    if (!admit_start()) return finish_matrix_free();
    const Stage stage("fitting", static_cast<double>(stops_.size()));
    while (next_ < stops_.size() || !batch_.empty()) {
      extend_batch();
      if (!refresh_working_set()) return finish_matrix_free();
      const std::size_t attempted = batch_.size();
      check(solve_batch());
      stage.advance(static_cast<double>(attempted - batch_.size()));
    }
    path_.method = minimiser_.name() + " on a working set";
  }

 private:
  struct Attempt {
    Stop stop;
    Solution solution;
    bool solved = false;
  };

  /// Terms that have no L1 threshold, or do not start at zero, are in from the start. False if they are too many.
  bool admit_start() {
    const Vector start = starting_point(penalty_, options_);
    const bool thresholds = stops_.back().lambda > 0;
    Indices terms;
    for (Index j = 0; j < start.size(); ++j) {
      if (start[j] != 0 || (!penalty_.is_held(j) && (penalty_.l1()[j] == 0 || !thresholds))) {
        terms.push_back(j);
      } else if (!penalty_.is_held(j)) {
        all_in_ = false;
      }
    }
    if (std::ssize(terms) > largest_set_) return false;
    set_.admit(terms, {});
    set_.quadratic().assign(start(terms));
    return true;
  }

  /// Solves the λ values that are left, from the last solution.
  void finish_matrix_free() {
    std::vector<Stop> left = batch_ | std::views::transform(&Attempt::stop) | std::ranges::to<std::vector>();
    left.append_range(stops_ | std::views::drop(next_));
    std::erase_if(left, std::mem_fn(&Stop::is_waypoint));
    Task rest = task_;
    rest.lambdas.assign_range(left | std::views::transform(&Stop::lambda));
    SolverOptions options = options_;
    if (!trail_.empty()) options.start = trail_.back().dense(penalty_.size());
    Path found{.solutions = std::vector<Solution>(left.size())};
    solve_matrix_free(rows_, rest, penalty_, options, found);
    for (const auto& [stop, solution] : std::views::zip(left, found.solutions)) {
      path_.solutions[*stop.position] = std::move(solution);
    }
    path_.method = trail_.empty() ? found.method : minimiser_.name() + " on a working set, then " + found.method;
  }

  void extend_batch() {
    if (!batch_.empty() && batch_.back().stop.is_waypoint()) return;
    const double top = batch_.empty() ? stops_[next_].lambda : batch_.front().stop.lambda;
    const auto [most, widest] = cost::lambda_batch(rows_);
    while (next_ < stops_.size() && std::ssize(batch_) < most && stops_[next_].lambda * widest >= top) {
      batch_.push_back({stops_[next_++]});
      if (batch_.back().stop.is_waypoint()) break;  // A waypoint is there to inform the next working set.
    }
  }

  /// Fills the slots with the terms in use, the known violators, and the likeliest to enter by the batch's end.
  /// False if the set would be too large.
  bool refresh_working_set() {
    if (all_in_) return true;
    Vector scores = screen_.entry_scores(batch_.back().stop.lambda);
    const Indices& terms = set_.terms();
    const Vector& beta = set_.quadratic().beta();
    for (Index slot = 0; slot < beta.size(); ++slot) {
      if (beta[slot] != 0 || set_.penalty().l1()[slot] == 0) scores[terms[slot]] = infinity;
    }
    for (const Index slot : minimiser_.factored_terms()) scores[terms[slot]] = infinity;
    for (const Attempt& attempt : batch_) {
      for (const Index term : attempt.solution.support) scores[term] = infinity;
    }
    const Index in_use = (scores.array() == infinity).count();
    // Violators come first, but a flood of them means that the last solution was far off, so most will not stay.
    constexpr double precedence = 1e6;
    for (const Index term : violators_) scores[term] += precedence;

    const Index candidates = std::min(least_candidates_ + 2 * in_use, (largest_set_ - in_use) / 2);
    if (candidates < 1) return false;
    Indices newcomers;
    for (const Index term : likeliest(scores, candidates)) {
      scores[term] = infinity;
      if (set_.slot(term) < 0) newcomers.push_back(term);
    }
    // While a λ is being solved again, no term leaves: so the set grows, and the checks must end.
    const bool repeating = batch_.front().solved && batch_.front().stop.lambda == repeated_lambda_;
    repeated_lambda_ = batch_.front().solved ? batch_.front().stop.lambda : undefined;
    Indices spare;
    for (Index slot = 0; slot < std::ssize(terms) && !repeating; ++slot) {
      if (scores[terms[slot]] < infinity) spare.push_back(slot);
    }
    if (std::ssize(terms) + std::ssize(newcomers) - std::ssize(spare) > largest_set_) return false;
    if (!newcomers.empty()) set_.admit(newcomers, spare);
    return true;
  }

  Screen::Solved solve_batch() {
    Quadratic& quadratic = set_.quadratic();
    const Index count = std::ssize(batch_);
    Screen::Solved solved{Vector(count), Matrix(quadratic.size(), count), Matrix(quadratic.residual().size(), count)};
    for (Index k = 0; k < count;) {
      // A factor passes from one λ to the next, but iteration needs only a fair start, so threads can take a λ each.
      constexpr Index most_abreast = 4;
      const Index abreast = minimiser_.iterates() ? std::min<Index>({thread_count(), most_abreast, count - k}) : 1;
      std::vector<std::unique_ptr<Quadratic>> copies(abreast - 1);
      for (auto& copy : copies) copy = quadratic.clone();
      std::vector<Minimiser> minimisers(abreast - 1, abreast > 1 ? minimiser_ : Minimiser(options_));
      parallel_for(abreast, [&](Index lane) {
        const bool last = lane + 1 == abreast;
        solve_one(last ? quadratic : *copies[lane], last ? minimiser_ : minimisers[lane], k + lane, solved);
      });
      for (const Index end = k + abreast; k < end; ++k) {
        if (trail_.empty() || batch_[k].stop.lambda < trail_.back().lambda) trail_.push_back(batch_[k].solution);
        if (trail_.size() > 2) trail_.erase(trail_.begin());
      }
    }
    return solved;
  }

  void solve_one(Quadratic& quadratic, Minimiser& minimiser, Index k, Screen::Solved& solved) {
    auto& [stop, solution, tried] = batch_[k];
    if (tried) {
      quadratic.assign(in_slots(solution));
    } else if (minimiser.iterates() && trail_.size() == 2) {
      quadratic.assign(extrapolate(stop.lambda));
    }
    const Index iterations =
        solution.iterations + minimiser.minimise(quadratic, set_.penalty(), stop.lambda, stop.is_waypoint());
    if (stop.is_waypoint()) {
      solution = make_solution(rows_.statistics(), task_.target, stop.lambda, set_.terms(), quadratic.beta(), 0, {});
    } else {
      const Iterate point = quadratic.iterate();
      solution = make_solution(rows_.statistics(), task_.target, stop.lambda, set_.terms(), point.beta, point.loss,
                               certify(point, set_.penalty(), stop.lambda, options_.tolerance));
    }
    solution.iterations = iterations;
    tried = true;
    solved.lambdas[k] = stop.lambda;
    solved.beta.col(k) = quadratic.beta();
    solved.residuals.col(k) = quadratic.residual();
  }

  /// Follows the line through the last two solutions, as far as each term keeps its sign and bounds.
  [[nodiscard]] Vector extrapolate(double lambda) const {
    const Vector before = in_slots(trail_[0]);
    Vector beta = in_slots(trail_[1]);
    constexpr double furthest = 4;
    const double ahead = std::min((trail_[1].lambda - lambda) / (trail_[0].lambda - trail_[1].lambda), furthest);
    for (Index slot = 0; slot < beta.size(); ++slot) {
      const TermPenalty term = set_.penalty().at(slot, lambda);
      const double next = beta[slot] + ahead * (beta[slot] - before[slot]);
      beta[slot] = std::clamp(next * beta[slot] > 0 ? next : 0.0, term.lower, term.upper);
    }
    return beta;
  }

  [[nodiscard]] Vector in_slots(const Solution& solution) const {
    Vector beta = Vector::Zero(std::ssize(set_.terms()));
    for (std::size_t s = 0; s < solution.support.size(); ++s) {
      if (const Index slot = set_.slot(solution.support[s]); slot >= 0) beta[slot] = solution.coefficients[s];
    }
    return beta;
  }

  /// Leaves in the batch only the attempts that failed.
  void check(const Screen::Solved& solved) {
    const auto verdicts = all_in_ ? std::vector<Screen::Verdict>(batch_.size()) : screen_.check(set_, solved);
    violators_.clear();
    std::vector<Attempt> failed;
    for (std::size_t k = 0; k < batch_.size(); ++k) {
      auto& [stop, solution, tried] = batch_[k];
      const Indices& found = verdicts[k].violators;
      violators_.append_range(found);
      if (stop.is_waypoint()) {
        const bool missed = cost::repeats_waypoint(std::ssize(found), std::ssize(solution.support));
        if (missed && minimiser_.iterates() && stop.lambda != repeated_lambda_) failed.push_back(std::move(batch_[k]));
      } else if (found.empty()) {
        solution.certificate.gap += verdicts[k].added_gap(solution.certificate.objective);
        path_.solutions[*stop.position] = std::move(solution);
      } else {
        failed.push_back(std::move(batch_[k]));
      }
    }
    batch_ = std::move(failed);
  }

  Rows& rows_;
  const Task& task_;
  const ElasticNet& penalty_;
  const SolverOptions& options_;
  Path& path_;
  std::vector<Stop> stops_;
  std::size_t next_ = 0;
  WorkingSet set_;
  Screen screen_;
  Minimiser minimiser_;
  Index least_candidates_;
  Index largest_set_;
  bool all_in_ = true;
  std::vector<Attempt> batch_;
  std::vector<Solution> trail_;  ///< The last two solutions on the way down.
  Indices violators_;
  double repeated_lambda_ = undefined;
};

}  // namespace

void solve_on_working_set(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options,
                          Path& path) {
  ScreenedPath(rows, task, penalty, options, path).run();
}

}  // namespace riata
