#pragma once

#include "solve/stochastic/batcher.hpp"
#include "solve/stochastic/monitor.hpp"

namespace riata::descent {

/// The rows that a descent learns from and is checked on.
struct Training {
  Rows& rows;
  Risk& risk;  ///< Of `rows`.
  Risk* held_out = nullptr;
  double null_loss = 0;  ///< With no terms.
  /// The last word on a point at this λ, given what its own gradient shows.
  std::function<Certificate(const EvaluatedPoint&, double lambda, const Certificate&)> confirm;
};

/// The end of a descent at one λ.
struct Outcome {
  EvaluatedPoint point;
  Certificate certificate;
  DescentHistory history;
  std::optional<double> safe_rate;  ///< Set if a rate that was given diverged. The point is then of no use.
};

/// Runs epochs at one λ after another, until a stopping rule is met.
class Trainer {
 public:
  /// `searched` is the rate that a search chose. Like an automatic one, it is cut if it diverges.
  Trainer(const Training& training, const Options& options, std::optional<double> searched = std::nullopt);

  /// The penalty has an entry for each coefficient. `near` says that the start is likely to be near the optimum.
  Outcome descend(const ElasticNet& penalty, double lambda, EvaluatedPoint start, bool near);

  /// The rate that would be used from this point at this λ if none were given.
  double usual_rate(const ElasticNet& penalty, double lambda, const EvaluatedPoint& from);
  /// What was used, in words.
  [[nodiscard]] std::string method() const;

 private:
  void prepare(const ElasticNet& penalty, double lambda, const EvaluatedPoint& at);
  /// The loss's curvature was never measured, or has changed since, and the rate is to follow it.
  [[nodiscard]] bool is_stale(const EvaluatedPoint& at) const;
  void restart(const EvaluatedPoint& from);
  void set_rate();
  EvaluatedPoint run_epoch(const EvaluatedPoint& current);
  /// Moves `current` on by one epoch. False if a rate that was given diverged.
  bool advance(EvaluatedPoint& current, double ceiling);
  [[nodiscard]] double objective(const EvaluatedPoint& point) const {
    return point.loss + stepper_->penalty(point.beta);
  }
  [[nodiscard]] Certificate certificate(const EvaluatedPoint& point, const ElasticNet& penalty, double lambda) const;
  /// Whether a certificate that meets the tolerance ends the descent.
  bool is_enough(const Certificate& found, const EvaluatedPoint& point, double lambda, bool seeks_optimum);
  [[nodiscard]] Symptoms examine(const EvaluatedPoint& point, const ElasticNet& penalty, double lambda);

  Training training_;
  Risk& risk_;
  const Options& options_;
  const DescentOptions& descent_;
  std::optional<double> searched_;
  bool steered_;  ///< On the automatic schedule: epochs are anchored, and one that raises the objective is undone.
  bool wary_;     ///< Of long rows. Looking for them takes a pass, which on large data waits for a sign of trouble.
  Vector deviations_;
  Batcher batcher_;
  Random random_;
  std::optional<double> tuned_at_;     ///< The strength of the ridge term when the eigenvalue was estimated.
  std::optional<double> measured_at_;  ///< The loss when its curvature was measured.
  int cuts_ = 0;                       ///< Tenfold, for divergence.

  std::optional<Stepper> stepper_;
  bool fista_ = false;
  Motion motion_;
  Pace pace_;
  bool anchored_ = false;
  double slowing_ = 1;  ///< What else has been taken off the rate at this λ.
  Index epochs_since_restart_ = 0;
  std::optional<Certificate> confirmed_;
  double refused_gap_ = infinity;  ///< The last one that was not confirmed.
  Vector earlier_gradient_;        ///< At the coefficients before the current ones.
};

}  // namespace riata::descent
