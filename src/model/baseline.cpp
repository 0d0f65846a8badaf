#include "model/baseline.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/model.hpp"
#include "table/dataset.hpp"

namespace riata {
namespace {

struct Subject {
  double time = 0;
  double log_risk = 0;  ///< log w + η.
  double weight = 0;
  bool event = false;
};

/// log(e^a + e^b). Either may be −∞.
double log_sum(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low == -infinity ? high : high + std::log1p(std::exp(low - high));
}

/// With S the risk of the subjects still there, d events of total weight W and risk D add W/S by Breslow's rule, and by
/// Efron's Σ (W/d) / (S − kD/d) over k < d. The subjects come by falling time.
BaselineHazard::Stratum stratum_of(std::span<const Subject> subjects, Ties ties) {
  BaselineHazard::Stratum stratum;
  double log_at_risk = -infinity;
  const auto same_time = [](const Subject& a, const Subject& b) { return a.time == b.time; };
  for (const auto tied : subjects | std::views::chunk_by(same_time)) {
    for (const Subject& subject : tied) log_at_risk = log_sum(log_at_risk, subject.log_risk);
    Index events = 0;
    double weight = 0;
    double share = 0;  // D/S.
    for (const Subject& subject : tied | std::views::filter(&Subject::event)) {
      ++events;
      weight += subject.weight;
      if (ties == Ties::efron) share += std::exp(subject.log_risk - log_at_risk);
    }
    if (events == 0) continue;
    const auto d = static_cast<double>(events);
    double sum = 0;
    for (Index k = 0; k < events; ++k) sum += 1 / (d - static_cast<double>(k) * share);
    stratum.times.push_back(tied.front().time);
    stratum.log_hazards.push_back(std::log(weight * sum) - log_at_risk);
  }
  std::ranges::reverse(stratum.times);
  std::ranges::reverse(stratum.log_hazards);
  for (auto&& [earlier, later] : std::views::pairwise(stratum.log_hazards)) later = log_sum(earlier, later);
  return stratum;
}

}  // namespace

double BaselineHazard::Stratum::survival(double eta, double time) const {
  const Index passed = std::ranges::upper_bound(times, time) - times.begin();
  return passed == 0 ? 1 : std::exp(-std::exp(log_hazards[passed - 1] + eta));
}

BaselineHazard baseline_hazard(const Model& model, const Dataset& training) {
  const Dataset::Contents& rows = training.contents();
  const Matrix eta = linear_predictors(model, training);
  const std::optional<Input>& levels = model.encoding->strata;
  std::vector<std::vector<Subject>> strata(levels ? levels->levels.size() : 1);
  for (Index row = 0; row < eta.rows(); ++row) {
    const double weight = rows.weights.size() > 0 ? rows.weights[row] : 1;
    if (weight == 0) continue;
    strata.at(rows.strata.size() > 0 ? static_cast<std::size_t>(rows.strata[row]) : 0)
        .push_back({.time = rows.y(row, 0),
                    .log_risk = std::log(weight) + eta(row, 0),
                    .weight = weight,
                    .event = rows.event.size() == 0 || rows.event[row] != 0});
  }
  BaselineHazard hazard;
  for (std::vector<Subject>& subjects : strata) {
    std::ranges::stable_sort(subjects, std::greater(), &Subject::time);
    hazard.strata.push_back(stratum_of(subjects, model.loss.ties));
  }
  return hazard;
}

}  // namespace riata
