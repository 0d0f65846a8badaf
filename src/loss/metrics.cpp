#include "loss/metrics.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.hpp"
#include "riata/notice.hpp"

namespace riata {
namespace {

// In the order of `Metric`.
constexpr std::array<std::string_view, 6> names{"deviance", "mse", "mae", "error_rate", "auc", "concordance"};
constexpr std::array<std::string_view, 6> labels{"deviance", "MSE", "MAE", "error rate", "AUC", "concordance"};

/// Sums of weights by rank (Fenwick, 1994).
class WeightByRank {
 public:
  explicit WeightByRank(Index ranks) : nodes_(ranks + 1) {}

  void add(Index rank, double weight) {
    for (Index node = rank + 1; node < std::ssize(nodes_); node += node & -node) nodes_[node] += weight;
  }

  [[nodiscard]] double below(Index rank) const {
    double sum = 0;
    for (Index node = rank; node > 0; node -= node & -node) sum += nodes_[node];
    return sum;
  }

 private:
  std::vector<double> nodes_;
};

struct Subject {
  double stratum = 0;
  double time = 0;
  bool event = false;
  double weight = 0;
  double risk = 0;
  Index rank = 0;  ///< Of its risk among the distinct ones of its stratum.
};

/// Adds to the weight of the pairs in which one row is known to outlive the other, and of those in which it has the
/// lower risk. A row that is censored at the time of an event outlives it; two events at one time are not compared.
void count_pairs(std::span<Subject> stratum, double& comparable, double& concordant) {
  std::ranges::sort(stratum, {}, &Subject::risk);
  for (std::size_t i = 1; i < stratum.size(); ++i)
    stratum[i].rank = stratum[i - 1].rank + (stratum[i].risk > stratum[i - 1].risk ? 1 : 0);
  const Index ranks = stratum.back().rank + 1;
  const auto moment = [](const Subject& subject) { return std::pair(-subject.time, subject.event); };
  std::ranges::sort(stratum, {}, moment);
  WeightByRank survivors(ranks);
  const auto together = [&](const Subject& a, const Subject& b) { return moment(a) == moment(b); };
  for (const auto tied : stratum | std::views::chunk_by(together)) {
    for (const Subject& subject : tied | std::views::filter(&Subject::event)) {
      comparable += subject.weight * survivors.below(ranks);
      concordant += subject.weight * (survivors.below(subject.rank) + survivors.below(subject.rank + 1)) / 2;
    }
    for (const Subject& subject : tied) survivors.add(subject.rank, subject.weight);
  }
}

double concordance(const Response& response, const ConstVectorRef& risks) {
  std::vector<Subject> subjects(risks.size());
  for (Index i = 0; i < risks.size(); ++i) {
    subjects[i] = {.stratum = response.strata.size() > 0 ? response.strata[i] : 0,
                   .time = response.y(i, 0),
                   .event = response.event.size() == 0 || response.event[i] != 0,
                   .weight = response.weights[i],
                   .risk = risks[i]};
  }
  if (response.strata.size() > 0) std::ranges::sort(subjects, {}, &Subject::stratum);
  double comparable = 0;
  double concordant = 0;
  for (auto first = subjects.begin(); first != subjects.end();) {
    const auto last = std::ranges::upper_bound(first, subjects.end(), first->stratum, {}, &Subject::stratum);
    count_pairs({first, last}, comparable, concordant);
    first = last;
  }
  return comparable > 0 ? concordant / comparable : undefined;
}

double mean_auc(const Loss& loss, const Response& response, const ConstMatrixRef& eta) {
  // η keeps apart the rows whose probabilities round to 1.
  if (eta.cols() == 1) return auc(tiers(eta.col(0), response.y.col(0), response.weights));
  const Matrix probabilities = loss.inverse_link(eta);
  const Matrix members = outcomes(loss, response);
  double sum = 0;
  for (Index k = 0; k < eta.cols(); ++k) {
    const double share = response.weights.dot(members.col(k));
    if (share > 0) sum += share * auc(tiers(probabilities.col(k), members.col(k), response.weights));
  }
  return sum;
}

double error_rate(const Response& response, const ConstMatrixRef& eta) {
  Matrix wrong = confusion(response, eta);
  wrong.diagonal().setZero();
  return wrong.sum();
}

}  // namespace

std::string_view metric_name(Metric metric) { return names[std::to_underlying(metric)]; }

std::string_view metric_label(Metric metric, Family family) {
  if (metric == Metric::deviance && family == Family::gaussian) return "MSE";
  return metric == Metric::mse && has_classes(family) ? "Brier score" : labels[std::to_underlying(metric)];
}

bool suits(Metric metric, Family family) {
  if (metric == Metric::deviance) return true;
  if (metric == Metric::auc || metric == Metric::error_rate) return has_classes(family);
  return (metric == Metric::concordance) == (family == Family::cox);
}

void require_suited(Metric metric, Family family) {
  if (suits(metric, family)) return;
  std::vector<std::string_view> suited;
  for (const auto [position, name] : std::views::enumerate(names)) {
    if (suits(static_cast<Metric>(position), family)) suited.push_back(name);
  }
  fail("{} does not suit the {} family, whose metrics are {}", spell_option("metric", metric_name(metric)),
       family_name(family), fmt::join(suited, ", "));
}

double measure(Metric metric, const Loss& loss, const Response& response, const ConstMatrixRef& eta) {
  const auto residuals = [&] -> Matrix { return outcomes(loss, response) - loss.inverse_link(eta); };
  switch (metric) {
    case Metric::deviance:
      return 2 * loss.evaluate(response, eta).value;
    case Metric::mse:
      return response.weights.dot(residuals().rowwise().squaredNorm());
    case Metric::mae:
      return response.weights.dot(residuals().cwiseAbs().rowwise().sum());
    case Metric::error_rate:
      return error_rate(response, eta);
    case Metric::auc:
      return mean_auc(loss, response, eta);
    case Metric::concordance:
      return concordance(response, eta.col(0));
  }
  std::unreachable();
}

DevianceAndMse deviance_and_mse(const Loss& loss, const Response& response, MatrixRef eta) {
  // Under a canonical link a row's derivative is its residual, whose squares the loss sums as it goes.
  const Family family = loss.family();
  const bool canonical = has_classes(family) || family == Family::poisson || family == Family::gaussian;
  const double mse = canonical || !suits(Metric::mse, family) ? undefined : measure(Metric::mse, loss, response, eta);
  const Loss::Sums sums = loss.differentiate(response, 0, eta);
  return {2 * sums.value, canonical ? sums.error_squares : mse};
}

Matrix outcomes(const Loss& loss, const Response& response) {
  if (loss.family() != Family::multinomial) return response.y;
  Matrix members = Matrix::Zero(response.y.rows(), loss.outputs());
  for (Index i = 0; i < members.rows(); ++i) members(i, static_cast<Index>(response.y(i, 0))) = 1;
  return members;
}

Matrix confusion(const Response& response, const ConstMatrixRef& eta) {
  const Index classes = std::max<Index>(eta.cols(), 2);
  Matrix weights = Matrix::Zero(classes, classes);
  for (Index i = 0; i < eta.rows(); ++i) {
    const double y = response.y(i, 0);
    if (eta.cols() == 1) {
      const Index likeliest = eta(i, 0) > 0 ? 1 : 0;
      weights(0, likeliest) += response.weights[i] * (1 - y);
      weights(1, likeliest) += response.weights[i] * y;
    } else {
      const auto row = eta.row(i);
      weights(static_cast<Index>(y), std::max_element(row.begin(), row.end()) - row.begin()) += response.weights[i];
    }
  }
  return weights;
}

std::vector<Tier> tiers(const ConstVectorRef& scores, const ConstVectorRef& outcomes, const Vector& weights) {
  std::vector<Tier> ranked(scores.size());
  for (Index i = 0; i < scores.size(); ++i) ranked[i] = {scores[i], weights[i], weights[i] * outcomes[i]};
  std::ranges::sort(ranked, std::greater(), &Tier::score);
  std::size_t count = 0;
  for (const Tier row : ranked) {
    if (count == 0 || row.score != ranked[count - 1].score) ranked[count++] = {.score = row.score};
    ranked[count - 1].weight += row.weight;
    ranked[count - 1].total += row.total;
  }
  ranked.resize(count);
  return ranked;
}

double auc(std::span<const Tier> ranked) {
  double positive = 0;
  double negative = 0;
  double ordered = 0;
  for (const Tier& tier : ranked) {
    ordered += (tier.weight - tier.total) * (positive + tier.total / 2);
    positive += tier.total;
    negative += tier.weight - tier.total;
  }
  return positive > 0 && negative > 0 ? ordered / positive / negative : undefined;
}

}  // namespace riata
