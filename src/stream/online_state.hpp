#pragma once

#include "riata/online.hpp"
#include "solve/stochastic/batcher.hpp"

namespace riata {

/// The automatic rate has halved when `Motion::elapsed` is this, by when all but the flattest directions have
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
  double eigenvalue = 0;  ///< This and the next are means of the batches' estimates,
  double curvature = 1;
  Index measured_rows = 0;  ///< over so many rows.
  int cuts = 0;

  Vector parameters;  ///< Of the result, as `descent::Risk` lays them out.
  Family family = Family::gaussian;
  Index outputs = 1;
  double power = 0;  ///< This and the next are as in `LossOptions`, and 0 for the families that have none.
  double threshold = 0;
  bool fit_intercept = true;
  double lambda = 0;
  double l1_ratio = 1;
  DescentHistory history;

  [[nodiscard]] Index terms() const { return mean.size() - 1; }
  [[nodiscard]] Index levels() const { return family != Family::gaussian && fit_intercept ? outputs : 0; }
  void set_loss(Family chosen, const LossOptions& loss);
};

}  // namespace riata
