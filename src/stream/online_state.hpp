#pragma once

#include "riata/online.hpp"
#include "solve/stochastic/batcher.hpp"

namespace riata {

/// The automatic rate has halved when the rates so far sum to this, by when all but the flattest directions have
/// settled. From there it falls as 1/√t, which suits the mean of the steps (Polyak and Juditsky, 1992).
inline constexpr double settling_time = 20;

struct OnlineDescent::State {
  Index rows = 0;
  double weight = 0;
  Vector mean;     ///< Of the terms, then the target.
  Vector squares;  ///< About those means.

  descent::Motion motion;
  descent::Pace pace;
  Index updates = 0;
  double eigenvalue = 0;  ///< The mean of the batches' estimates.
  int cuts = 0;

  Vector coefficients;
  bool fit_intercept = true;
  double lambda = 0;
  double l1_ratio = 1;
  DescentHistory history;
};

}  // namespace riata
