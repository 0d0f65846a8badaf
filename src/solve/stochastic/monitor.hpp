#pragma once

#include <optional>

#include "solve/stochastic/risk.hpp"

namespace riata::descent {

/// What only the optimiser can tell of a descent that has ended.
struct Symptoms {
  const Terms& terms;
  int cuts = 0;             ///< Times that an automatic rate diverged.
  double within_reach = 0;  ///< A lower bound on the objective's excess over its minimum.
  bool worse_than_empty = false;
  double rate = 0;
  double automatic_rate = 0;
  Vector ridge;  ///< The curvature of each coefficient's penalty.
  Vector scale;  ///< The reciprocal of its whole curvature.
};

/// Watches a descent from outside: it keeps the history and the best coefficients, says when to stop, and advises.
class Monitor {
 public:
  Monitor(const Options& options, Index coefficients, Risk* held_out, double null_loss, const EvaluatedPoint& start,
          double objective);

  void record(const EvaluatedPoint& point, double objective, double rate);

  [[nodiscard]] Index epochs() const { return std::ssize(history_.objective); }
  /// The objective, or the held-out loss if that decides, has made no progress for as long as patience lasts.
  [[nodiscard]] bool stalled() const;
  void renew_patience();
  /// From now on a stall ends the descent only if the gap too has stopped falling. Call it after every epoch.
  void record_gap(double gap);
  /// The rule that ends the descent, other than the tolerance, or none.
  [[nodiscard]] StopReason stop() const;
  /// Makes the last coefficients the best: a certificate is finer than a comparison of objectives.
  void choose_last();

  /// The best coefficients; or the last, where a number of epochs alone was asked for.
  [[nodiscard]] const EvaluatedPoint& chosen() const { return keeps_best() ? best_ : last_; }
  [[nodiscard]] DescentHistory history() const;
  [[nodiscard]] std::string advice(const Symptoms& symptoms) const;

 private:
  /// Counts the epochs since a loss last fell by more than the tolerance.
  struct Watch {
    double level = infinity;
    Index waited = 0;
  };

  [[nodiscard]] bool keeps_best() const { return descent_.early_stopping || !descent_.epochs; }
  void watch(Watch& watch, double loss) const;
  [[nodiscard]] std::string diagnosis(const Symptoms& symptoms) const;
  [[nodiscard]] std::string collinearity(const Symptoms& symptoms) const;

  const DescentOptions& descent_;
  double tolerance_;
  Index most_epochs_;
  Index coefficients_;  ///< The parameters that are not levels.
  Risk* held_out_;
  double least_loss_;
  DescentHistory history_;
  Watch training_;
  Watch validation_;
  std::optional<Watch> gap_;
  EvaluatedPoint best_;
  double best_score_;
  EvaluatedPoint last_;
  EvaluatedPoint movement_;  ///< The last change in the coefficients and in their gradient.
};

}  // namespace riata::descent
