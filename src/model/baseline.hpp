#pragma once

#include <vector>

#include "riata/model.hpp"

namespace riata {

/// The cumulative hazard H(t) of a row whose η is 0. It is kept as its logarithm, which is in range however far from 0
/// the training rows' η lie.
struct BaselineHazard {
  struct Stratum {
    std::vector<double> times;        ///< Those of its events, ascending, each once.
    std::vector<double> log_hazards;  ///< log H, from each time up to the next.

    /// exp(−H(t) e^η).
    [[nodiscard]] double survival(double eta, double time) const;
  };

  std::vector<Stratum> strata;  ///< For each level of `Encoding::strata`, or else one.
};

/// Breslow's estimate or, if the model has Efron's ties, its counterpart (Therneau and Grambsch 2000, section 10.2).
BaselineHazard baseline_hazard(const Model& model, const Dataset& training);

}  // namespace riata
