#pragma once

#include "penalty/elastic_net.hpp"

namespace riata {

/// A change of the lasso's active set. `Real` is the precision in which the path is followed.
template <class Real>
struct Event {
  Real lambda = 0;
  Index term = -1;  ///< −1 if the path reaches its end first.
  double sign = 0;  ///< Of the term that enters, or 0 for one that leaves.
};

/// The path between two knots (Efron, Hastie, Johnstone and Tibshirani, 2004).
///
/// The active terms have β(λ) = base − λ·direction, and the waiting ones the correlations level + λ·slope with the
/// residual. Holding both at λ = 0, rather than stepping, keeps small knots exact beside large ones.
template <class Real>
struct Stretch {
  IndexSpan active;
  const double* signs;
  const Real* base;
  const Real* direction;
  IndexSpan waiting;
  const Real* level;
  const Real* slope;

  /// Of the active terms. With `drops`, only rounding can have the wrong sign.
  [[nodiscard]] Vector coefficients(Real lambda, bool drops) const {
    Vector beta(active.size());
    for (Index k = 0; k < beta.size(); ++k) {
      beta[k] = static_cast<double>(base[k] - lambda * direction[k]);
      if (drops && beta[k] * signs[k] < 0) beta[k] = 0;
    }
    return beta;
  }

  /// What `next_event` needs beside the path itself. The vectors have an entry for every term.
  struct Rules {
    const ElasticNet& penalty;
    const Vector& deviations;
    const std::vector<bool>& dependent;  ///< These may not enter.
    double y_deviation;
    bool drops;        ///< Without them, it is least angle regression.
    double precision;  ///< Of `Real`, as a share of that of a double.
  };

  /// The first event at or below `lambda`, and above `end`.
  [[nodiscard]] Event<Real> next_event(Real lambda, double end, const Rules& rules) const {
    // Among events that tie, the lowest term goes first, which cannot cycle (Murty, 1974).
    const double tie = 1e-12 * std::sqrt(rules.precision);
    const Real below = Real(1) - tie;
    const Real above = Real(1) + tie;
    Event<Real> best{end};
    const auto offer = [&](Real at, Index term, double sign) {
      at = at < lambda * below ? at : lambda;
      const bool ties = at >= best.lambda * below && best.term >= 0 && term < best.term;
      if (at > best.lambda * above || ties) best = {at, term, sign};
    };
    // A term must be past its limit by more than rounding at the end, or dependent terms would enter on noise.
    const Vector last = coefficients(end, false);
    const double rounding = rules.precision * gradient_rounding(rules.y_deviation, last, rules.deviations(active));
    for (Index k = 0; k < std::ssize(waiting); ++k) {
      const Index j = waiting[k];
      const TermPenalty term = rules.penalty.at(j, 1);
      const double sign = level[k] > 0 ? 1 : -1;
      const Real room = term.l1 - slope[k] * sign;  // It enters where |level| = λ·room.
      const Real size = level[k] * sign;
      if (size <= best.lambda * room * below || size - room * end <= rounding * rules.deviations[j]) continue;
      if (!rules.dependent[j] && (sign > 0 ? term.upper : term.lower) != 0)
        offer(room > 0 ? size / room : lambda, j, sign);
    }
    for (Index k = 0; rules.drops && k < std::ssize(active); ++k) {
      if (-signs[k] * last[k] * rules.deviations[active[k]] <= rounding) continue;
      offer(direction[k] * signs[k] < 0 ? base[k] / direction[k] : lambda, active[k], 0);
    }
    return best;
  }
};

}  // namespace riata
