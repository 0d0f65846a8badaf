#include <algorithm>
#include <functional>

#include "base/run.hpp"
#include "solve/continuation.hpp"
#include "solve/minimiser.hpp"
#include "solve/screen.hpp"

namespace riata {
namespace {

constexpr Index most_in_batch = 16;
constexpr double widest_batch = 2.1;  ///< Its largest λ over its smallest. Foresight fades beyond that.
constexpr Index least_candidates = 200;
constexpr double least_outlook = 0.5;  ///< A term that is foreseen further than this from entering is not worth a slot.

/// Solves a batch of λ on the working set, checks them all against the other terms at once, and solves again those
/// that left a term out. A solution that no outside term objects to has the working set's certificate.
class ScreenedPath {
 public:
  ScreenedPath(Source& source, const Task& task, const Penalty& penalty, const SolverOptions& options, Path& path)
      : source_(source),
        task_(task),
        penalty_(penalty),
        options_(options),
        path_(path),
        stops_(plan_stops(source, task, penalty, options)),
        set_(source, task.target, penalty),
        screen_(source, task.target, penalty),
        minimiser_(options) {}

  void run() {
    admit_start();
    const Stage stage("fitting", static_cast<double>(stops_.size()));
    while (next_ < stops_.size() || !batch_.empty()) {
      extend_batch();
      refresh_working_set();
      const std::size_t attempted = batch_.size();
      check(solve_batch());
      stage.advance(static_cast<double>(attempted - batch_.size()));
    }
    path_.method = std::string(minimiser_.name(set_.quadratic())) + " on a working set";
  }

 private:
  struct Attempt {
    Stop stop;
    Solution solution;
    bool solved = false;
  };

  /// Terms that have no L1 threshold, or do not start at zero, are in from the start.
  void admit_start() {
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
    set_.admit(terms, {});
    set_.quadratic().assign(start(terms));
  }

  void extend_batch() {
    const double top = batch_.empty() ? stops_[next_].lambda : batch_.front().stop.lambda;
    while (next_ < stops_.size() && std::ssize(batch_) < most_in_batch && stops_[next_].lambda * widest_batch >= top) {
      batch_.push_back({stops_[next_++]});
    }
  }

  /// Fills the slots with the terms in use, the known violators, and the likeliest to enter by the batch's end.
  void refresh_working_set() {
    if (all_in_) return;
    Vector outlook = screen_.outlook(batch_.back().stop.lambda);
    const Indices& terms = set_.terms();
    const Vector& beta = set_.quadratic().beta();
    for (Index slot = 0; slot < beta.size(); ++slot) {
      if (beta[slot] != 0 || set_.penalty().l1()[slot] == 0) outlook[terms[slot]] = infinity;
    }
    if (set_.quadratic().hessian() != nullptr) {
      for (const Index slot : minimiser_.factored_terms()) outlook[terms[slot]] = infinity;
    }
    for (const Attempt& attempt : batch_) {
      for (const Index term : attempt.solution.support) outlook[term] = infinity;
    }
    const Index in_use = (outlook.array() == infinity).count();
    // Violators come first, but a flood of them means that the last solution was far off, so most will not stay.
    constexpr double precedence = 1e6;
    for (const Index term : violators_) outlook[term] += precedence;

    std::vector<std::pair<double, Index>> ranked;
    for (Index j = 0; j < outlook.size(); ++j) {
      if (outlook[j] > least_outlook && outlook[j] < infinity) ranked.emplace_back(outlook[j], -j);
    }
    const auto wanted = std::min(std::ssize(ranked), least_candidates + 2 * in_use);
    std::ranges::nth_element(ranked, ranked.begin() + wanted, std::greater());
    Indices newcomers;
    for (Index k = 0; k < wanted; ++k) {
      const Index term = -ranked[k].second;
      outlook[term] = infinity;
      if (set_.slot(term) < 0) newcomers.push_back(term);
    }
    std::ranges::sort(newcomers);
    // While a λ is being solved again, no term leaves: so the set grows, and the checks must end.
    const bool repeating = batch_.front().solved && batch_.front().stop.lambda == repeated_lambda_;
    repeated_lambda_ = batch_.front().solved ? batch_.front().stop.lambda : undefined;
    Indices spare;
    for (Index slot = 0; slot < std::ssize(terms) && !repeating; ++slot) {
      if (outlook[terms[slot]] < infinity) spare.push_back(slot);
    }
    if (!newcomers.empty()) set_.admit(newcomers, spare);
  }

  /// The result has a row per slot and a column per λ.
  Matrix solve_batch() {
    Quadratic& quadratic = set_.quadratic();
    Matrix b(quadratic.size(), batch_.size());
    for (Index k = 0; k < b.cols(); ++k) {
      auto& [stop, solution, solved] = batch_[k];
      if (solved) quadratic.assign(in_slots(solution));
      const Index iterations = solution.iterations + minimiser_.minimise(quadratic, set_.penalty(), stop.lambda);
      const Point point = quadratic.point();
      solution = make_solution(source_.statistics(), task_.target, stop.lambda, set_.terms(), point.beta, point.loss,
                               certify(point, set_.penalty(), stop.lambda, options_.tolerance));
      solution.iterations = iterations;
      solved = true;
      b.col(k) = point.beta;
    }
    return b;
  }

  [[nodiscard]] Vector in_slots(const Solution& solution) const {
    Vector beta = Vector::Zero(std::ssize(set_.terms()));
    for (std::size_t s = 0; s < solution.support.size(); ++s) {
      beta[set_.slot(solution.support[s])] = solution.coefficients[s];
    }
    return beta;
  }

  /// Leaves in the batch only the attempts that failed.
  void check(const Matrix& b) {
    Vector lambdas(b.cols());
    for (Index k = 0; k < b.cols(); ++k) lambdas[k] = batch_[k].stop.lambda;
    const auto found = all_in_ ? std::vector<Indices>(b.cols()) : screen_.violators(set_, b, lambdas);
    violators_.clear();
    std::vector<Attempt> failed;
    for (Index k = 0; k < b.cols(); ++k) {
      violators_.insert(violators_.end(), found[k].begin(), found[k].end());
      if (batch_[k].stop.position < 0) continue;
      if (found[k].empty()) {
        path_.solutions[batch_[k].stop.position] = std::move(batch_[k].solution);
      } else {
        failed.push_back(std::move(batch_[k]));
      }
    }
    batch_ = std::move(failed);
  }

  Source& source_;
  const Task& task_;
  const Penalty& penalty_;
  const SolverOptions& options_;
  Path& path_;
  std::vector<Stop> stops_;
  std::size_t next_ = 0;
  WorkingSet set_;
  Screen screen_;
  Minimiser minimiser_;
  bool all_in_ = true;
  std::vector<Attempt> batch_;
  Indices violators_;
  double repeated_lambda_ = undefined;
};

}  // namespace

void solve_on_working_set(Source& source, const Task& task, const Penalty& penalty, const SolverOptions& options,
                          Path& path) {
  ScreenedPath(source, task, penalty, options, path).run();
}

}  // namespace riata
