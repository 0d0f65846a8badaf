// The numbers behind the figures of held-out predictions.
#include "select/assessment.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "loss/metrics.hpp"

namespace riata {
namespace {

constexpr double finest_step = 1e-3;  // Of a curve in the unit square: less than a pixel.
constexpr int calibration_bins = 10;
constexpr int risk_groups = 3;

/// Cuts tiers into up to `count` runs of about equal weight, by rising score. The weights sum to 1.
std::vector<std::span<const Tier>> quantile_runs(std::span<const Tier> ranked, int count) {
  std::vector<std::span<const Tier>> runs;
  double below = 0;
  int last = -1;
  for (const Tier& tier : ranked | std::views::reverse) {
    const int run = std::min(static_cast<int>((below + tier.weight / 2) * count), count - 1);
    if (std::exchange(last, run) != run) runs.emplace_back();
    runs.back() = {&tier, runs.back().size() + 1};
    below += tier.weight;
  }
  return runs;
}

Tier sum_of(std::span<const Tier> ranked) {
  Tier sum;
  for (const Tier& tier : ranked)
    sum = {sum.score + tier.weight * tier.score, sum.weight + tier.weight, sum.total + tier.total};
  return sum;
}

void add_calibration(Assessment::Outcome& outcome, std::span<const Tier> ranked) {
  for (const std::span<const Tier> run : quantile_runs(ranked, calibration_bins)) {
    const Tier sum = sum_of(run);
    outcome.predicted.push_back(sum.score / sum.weight);
    outcome.observed.push_back(sum.total / sum.weight);
  }
}

void add_gains(Assessment::Outcome& outcome, std::span<const Tier> ranked, bool is_class) {
  const Tier all = sum_of(ranked);
  if (!(all.total > 0)) return;
  outcome.taken = outcome.gain = {0};
  if (is_class) outcome.false_positive_rate = {0};
  // The other classes are summed on their own: a difference of two running sums could fall by rounding.
  const auto rest_of = [&](const Tier& tier) { return is_class ? tier.weight - tier.total : tier.weight; };
  const double all_rest = std::ranges::fold_left(ranked | std::views::transform(rest_of), 0.0, std::plus());
  double rest = 0;
  Tier sum;
  double drawn = 0;  // How far along the curve its last point is.
  for (const Tier& tier : ranked) {
    sum.weight += tier.weight;
    sum.total += tier.total;
    rest += rest_of(tier);
    const double gain = sum.total / all.total;
    const double others = all_rest > 0 ? rest / all_rest : 0;
    if (gain + others < drawn + finest_step && &tier != &ranked.back()) continue;
    drawn = gain + others;
    outcome.taken.push_back(sum.weight / all.weight);
    outcome.gain.push_back(gain);
    if (is_class) outcome.false_positive_rate.push_back(others);
  }
}

/// `scores` rise with `means`, and do not round to a limit as they do.
Assessment::Outcome assess_outcome(Family family, const Response& response, const ConstVectorRef& actual,
                                   const ConstVectorRef& means, const ConstVectorRef& scores) {
  Assessment::Outcome outcome{.mean = response.weights.dot(actual), .auc = undefined};
  add_calibration(outcome, tiers(means, actual, response.weights));
  if (family == Family::gaussian || family == Family::huber) return outcome;
  if (has_classes(family) || response.offset.size() == 0) {
    const std::vector<Tier> ranked = tiers(scores, actual, response.weights);
    add_gains(outcome, ranked, has_classes(family));
    if (has_classes(family)) outcome.auc = auc(ranked);
  } else {
    // A long exposure alone would put a row first, which is no merit of the model's. Taking the offset back off η
    // leaves rounding, which must not order rows of one rate.
    constexpr double rate_grain = 1e-9;
    const Vector exposures = (response.offset.array() - response.offset.maxCoeff()).exp();
    const Vector log_rates = ((scores - response.offset) / rate_grain).array().round();
    add_gains(outcome, tiers(log_rates, actual.cwiseQuotient(exposures), response.weights.cwiseProduct(exposures)),
              false);
  }
  return outcome;
}

/// Of the rows whose η is in a run of tiers.
Assessment::RiskGroup kaplan_meier(const Response& response, const ConstVectorRef& eta, std::span<const Tier> run) {
  const Vector inside =
      (eta.array() >= run.back().score && eta.array() <= run.front().score).select(response.weights, 0);
  const Vector events = response.event.size() > 0 ? response.event : Vector::Ones(eta.size());
  std::vector<Tier> times = tiers(response.y.col(0), events, inside);
  std::erase_if(times, [](const Tier& time) { return time.weight == 0; });
  // By falling time, each one's weight becomes that at risk.
  for (std::size_t k = 1; k < times.size(); ++k) times[k].weight += times[k - 1].weight;
  Assessment::RiskGroup group{.times = {0}, .survival = {1}};
  double survival = 1;
  for (const Tier& time : times | std::views::reverse) {
    survival *= 1 - time.total / time.weight;
    if (survival > group.survival.back() - finest_step && &time != &times.front()) continue;
    group.times.push_back(time.score);
    group.survival.push_back(survival);
  }
  return group;
}

}  // namespace

Assessment assess(const Loss& loss, const Response& response, const ConstMatrixRef& eta, double weight,
                  const std::vector<std::string>& labels) {
  const Family family = loss.family();
  Assessment result{.family = family, .rows = eta.rows()};
  if (family == Family::cox) {
    const std::vector<Tier> ranked = tiers(eta.col(0), response.y.col(0), response.weights);
    for (const std::span<const Tier> run : quantile_runs(ranked, risk_groups))
      result.risk_groups.push_back(kaplan_meier(response, eta.col(0), run));
    return result;
  }
  const Matrix actual = outcomes(loss, response);
  const Matrix means = loss.inverse_link(eta);
  const ConstMatrixRef scores = eta.cols() == 1 ? eta : ConstMatrixRef(means);
  for (Index k = 0; k < eta.cols(); ++k)
    result.outcomes.push_back(assess_outcome(family, response, actual.col(k), means.col(k), scores.col(k)));
  if (!has_classes(family)) return result;
  const Matrix weights = weight * confusion(response, eta);
  result.confusion = to_std(weights.transpose().reshaped());
  result.classes = labels;
  for (Index k = std::ssize(labels); k < weights.rows(); ++k) result.classes.push_back(std::to_string(k));
  // Of two classes, the one outcome is the later.
  for (Index k = 0; k < eta.cols(); ++k) result.outcomes[k].label = result.classes[k + weights.rows() - eta.cols()];
  return result;
}

}  // namespace riata
