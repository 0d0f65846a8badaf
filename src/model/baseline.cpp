#include "model/baseline.hpp"

#include <algorithm>
#include <cmath>

#include "loss/cox.hpp"
#include "model/model.hpp"
#include "rows/memory_rows.hpp"

namespace riata {
namespace {

/// log(e^a + e^b)
double log_sum(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

}  // namespace

double BaselineHazard::Stratum::survival(double eta, double time) const {
  const Index passed = std::ranges::upper_bound(times, time) - times.begin();
  return passed == 0 ? 1 : std::exp(-std::exp(log_hazards[passed - 1] + eta));
}

BaselineHazard baseline_hazard(const Model& model, const Dataset& training) {
  const MemoryRows rows(training.contents(), true);
  const Response response = rows.response(*make_loss(model.family, model.loss), 0);
  Vector eta = linear_predictors(model, training);
  if (!rows.sample().rows.empty()) eta = Vector(eta(rows.sample().rows));
  const Vector steps = PartialLikelihood(response, eta.head(rows.sample().size), model.loss.ties).log_hazards();

  const std::optional<Input>& levels = model.encoding->strata;
  BaselineHazard hazard;
  hazard.strata.resize(levels ? levels->levels.size() : 1);
  const RiskSets& sets = *response.risk_sets;
  for (Index k = steps.size() - 1; k >= 0; --k) {
    const Index row = sets.order[sets.times[k].events];
    auto& [times, log_hazards] =
        hazard.strata.at(response.strata.size() > 0 ? static_cast<Index>(response.strata[row]) : 0);
    times.push_back(response.y(row, 0));
    log_hazards.push_back(log_hazards.empty() ? steps[k] : log_sum(log_hazards.back(), steps[k]));
  }
  return hazard;
}

}  // namespace riata
