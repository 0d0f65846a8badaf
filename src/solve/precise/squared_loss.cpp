#include "solve/precise/squared_loss.hpp"

#include <algorithm>

#include "solve/cost_model.hpp"
#include "solve/direct/least_squares.hpp"

namespace riata {

std::optional<PreciseLoss> PreciseLoss::of(Rows& rows, Index target, Indices terms) {
  const Index count = std::ssize(terms);
  Rows* unsummed = count <= most_precise_terms ? rows.unsummed() : nullptr;
  std::optional<DoubledMatrix> found = unsummed != nullptr ? unsummed->precise_products(target, terms) : std::nullopt;
  if (!found) return std::nullopt;
  if (unsummed != &rows) rows.count_pass();

  // The centres that the cells were taken from are rounded, so what is left of the means comes off here.
  DoubledMatrix& sums = *found;
  const Doubled per_weight = Doubled(1) / sums(count + 1, count + 1);
  DoubledVector means(count + 1);
  for (Index j = 0; rows.intercept() && j <= count; ++j) means[j] = sums(j, count + 1) * per_weight;
  for (Index k = 0; k <= count; ++k) {
    for (Index j = 0; j <= count; ++j) sums(j, k) = sums(j, k) * per_weight - means[j] * means[k];
  }
  const Rows::Statistics& statistics = unsummed->statistics();
  const RankRule rule(rows);
  PreciseLoss loss;
  loss.gram_ = sums.topLeftCorner(count, count);
  loss.xy_ = sums.col(count).head(count);
  loss.y_squares_ = sums(count, count);
  loss.centre_ = doubled(statistics.centre(terms)) + means.head(count);
  loss.y_centre_ = means[count] + statistics.y_centre[target];
  loss.deviations_ = rows.statistics().curvature(terms).cwiseSqrt();
  loss.noise_ = rule.tolerance * rule.size(terms);
  loss.terms_ = std::move(terms);
  return loss;
}

std::optional<PreciseFactor::Dependence> PreciseFactor::append(Index term) {
  const Doubled diagonal = loss_->gram()(term, term) + ridge_[term];
  DoubledVector column(members_.size());
  for (Index k = 0; k < column.size(); ++k) column[k] = loss_->gram()(members_[k], term);
  DoubledCholesky::Border border = cholesky_.border(std::move(column), diagonal);
  constexpr double surely_independent = 1e-4;  // No combination that leaves the members their rank has so much noise.
  if (!(border.pivot_squared.high > surely_independent * diagonal.high)) {
    Dependence found{cholesky_.backward(border.row)};
    found.noise = loss_->noise()[term] + rounded(found.combination).cwiseAbs().dot(loss_->noise()(members_));
    if (!(border.pivot_squared.high > found.noise * found.noise)) return found;
  }
  cholesky_.append(std::move(border));
  members_.push_back(term);
  return std::nullopt;
}

void PreciseFactor::keep(const std::function<bool(Index)>& test) {
  const auto first = std::ranges::find_if_not(members_, test);
  const Indices later(first, members_.end());
  members_.erase(first, members_.end());
  cholesky_.truncate(std::ssize(members_));
  for (const Index term : later) {
    if (test(term)) append(term);
  }
}

}  // namespace riata
