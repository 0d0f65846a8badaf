#include "stream/loss_sums.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include "rows/memory_errors.hpp"

namespace riata {
namespace {

/// A ranking is exact up to this many scores. Past it, they are pooled into half as many tiers of equal weight, whose
/// own pairs count as ties. Those pairs are few, and ordered nearly at random.
constexpr Index most_tiers = 2048;

void pool(std::vector<Tier>& ranked) {
  if (std::ssize(ranked) <= most_tiers) return;
  double enough = 0;
  for (const Tier& tier : ranked) enough += 2 * tier.weight / most_tiers;
  std::vector<Tier> pooled(1);
  for (const Tier& tier : ranked) {
    if (pooled.back().weight > 0 && pooled.back().weight + tier.weight / 2 > enough) pooled.emplace_back();
    Tier& last = pooled.back();
    last.weight += tier.weight;
    last.total += tier.total;
    last.score += tier.weight / last.weight * (tier.score - last.score);
  }
  ranked = std::move(pooled);
}

void merge(std::vector<Tier>& ranked, std::span<const Tier> more) {
  std::vector<Tier> both;
  std::ranges::merge(ranked, more, std::back_inserter(both), std::greater(), &Tier::score, &Tier::score);
  ranked.clear();
  for (const Tier& tier : both) {
    if (ranked.empty() || ranked.back().score != tier.score) ranked.push_back({.score = tier.score});
    ranked.back().weight += tier.weight;
    ranked.back().total += tier.total;
  }
  pool(ranked);
}

std::vector<std::vector<Tier>> rankings_of(const MemoryRows& batch, const Path& path, const Loss& loss,
                                           const Matrix& members, const Vector& weights) {
  const Vector centre = as_vector(path.means);
  const auto design = filled_design(batch.data(), centre);
  const Indices known = index_range(0, weights.size()) | std::views::filter([&](Index i) { return weights[i] > 0; }) |
                        std::ranges::to<Indices>();
  std::vector<std::vector<Tier>> rankings;
  for (const Solution& solution : path.solutions) {
    Matrix scores = batch.linear_predictors(*design, centre, predictors_of({&solution, 1}, centre));
    if (scores.cols() > 1) scores = loss.inverse_link(scores);
    for (Index k = 0; k < scores.cols(); ++k)
      pool(rankings.emplace_back(tiers(scores(known, k), members(known, k), weights(known))));
  }
  return rankings;
}

}  // namespace

void add_scaled(std::vector<Rows::Evaluation>& sum, const std::vector<Rows::Evaluation>& part, double factor) {
  sum.resize(std::max(sum.size(), part.size()));
  for (const auto& [total, more] : std::views::zip(sum, part)) {
    if (total.gradient.size() == 0) total.gradient.setZero(more.gradient.rows(), more.gradient.cols());
    total.loss += factor * more.loss;
    total.gradient += factor * more.gradient;
    total.peak_curvature = std::max(total.peak_curvature, more.peak_curvature);
    total.error_squares += factor * more.error_squares;
    total.pearson += factor * more.pearson;
    total.mean_offset += factor * more.mean_offset;
  }
}

ErrorSums ErrorSums::of(MemoryRows& batch, const Path& path, Metric metric) {
  const Rows::Errors found = batch.errors(path, 0, is_mean_over_rows(metric) ? metric : Metric::deviance);
  if (found.weight == 0) return {};
  ErrorSums sums{.weight = found.weight, .totals = Matrix(found.mse.size(), 3)};
  sums.totals << found.mse, found.deviance, (found.metric.size() > 0 ? found.metric : found.deviance);
  sums.totals *= found.weight;
  if (path.family != Family::multinomial && metric != Metric::auc) return sums;

  const auto loss = make_loss(path.family, path.loss);
  const Response response = batch.response(*loss, 0);
  const Matrix members = outcomes(*loss, response);
  Vector weights = batch.sample().weights.size() > 0 ? batch.sample().weights : Vector::Ones(batch.sample().size);
  for (const Index absent : path.absent_classes) weights = (response.y.array() == absent).select(0, weights);
  if (loss->outputs() > 1) sums.class_weights = members.transpose() * weights;
  if (metric == Metric::auc) sums.rankings = rankings_of(batch, path, *loss, members, weights);
  return sums;
}

ErrorSums& ErrorSums::operator+=(const ErrorSums& other) {
  if (other.weight == 0) return *this;
  if (weight == 0) return *this = other;
  weight += other.weight;
  totals += other.totals;
  class_weights += other.class_weights;
  for (const auto& [own, more] : std::views::zip(rankings, other.rankings)) merge(own, more);
  return *this;
}

Rows::Errors ErrorSums::errors(Index solutions, Metric metric) const {
  const Matrix means = weight > 0 ? Matrix(totals / weight) : Matrix::Constant(solutions, 3, undefined);
  Rows::Errors found{.mse = means.col(0), .weight = weight, .deviance = means.col(1)};
  if (metric != Metric::deviance) found.metric = means.col(2);
  const Vector shares = class_weights.size() > 0 ? Vector(class_weights / weight) : Vector::Ones(1);
  found.variance = 1 - shares.squaredNorm();
  if (!rankings.empty()) found.metric.setZero();
  for (Index r = 0; r < std::ssize(rankings); ++r) {
    if (const double share = shares[r % shares.size()]; share > 0)
      found.metric[r / shares.size()] += share * auc(rankings[r]);
  }
  return found;
}

}  // namespace riata
