#pragma once

#include "design/row_sums.hpp"
#include "riata/options.hpp"

namespace riata::descent {

/// What only the optimiser can tell of a descent that has ended.
struct Symptoms {
  const Terms& terms;
  int cuts = 0;             ///< Times that an automatic rate diverged.
  double within_reach = 0;  ///< A lower bound on the objective's excess over its minimum.
  double rate = 0;
  double automatic_rate = 0;
  Vector ridge;  ///< The curvature of each term's penalty.
  Vector scale;  ///< The reciprocal of each term's whole curvature.
};

/// Watches a descent from outside: it keeps the history and the best coefficients, says when to stop, and advises.
class Progress {
 public:
  Progress(const Options& options, RowSums* held_out, double null_loss, const Evaluation& start, double objective);

  void record(const Evaluation& point, double objective, double rate);

  [[nodiscard]] Index epochs() const { return std::ssize(history_.objective); }
  /// The objective, or the held-out loss if that decides, has made no progress for as long as patience lasts.
  [[nodiscard]] bool stalled() const;
  void renew_patience();
  /// A stopping rule is met.
  [[nodiscard]] bool finished() const;

  /// The best coefficients; or the last, where a number of epochs alone was asked for.
  [[nodiscard]] const Evaluation& chosen() const { return keeps_best() ? best_ : last_; }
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
  [[nodiscard]] std::string collinearity(const Symptoms& symptoms) const;

  const DescentOptions& descent_;
  double tolerance_;
  RowSums* held_out_;
  double least_loss_;
  DescentHistory history_;
  Watch training_;
  Watch validation_;
  Evaluation best_;
  double best_score_;
  Evaluation last_;
  Evaluation movement_;  ///< The last change in the coefficients and in their gradient.
};

}  // namespace riata::descent
