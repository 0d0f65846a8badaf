#include "design/moments.hpp"

#include <cmath>
#include <utility>

#include "linalg/product.hpp"

namespace riata {
namespace {

/// mean + error ← base + step, keeping what the addition rounds off (Knuth's two-sum).
void add_exactly(const Vector& base, const Vector& step, Vector& mean, Vector& error) {
  Vector sum = base + step;
  const Vector taken = sum - base;
  error = (base - (sum - taken)) + (step - taken);
  mean = std::move(sum);
}

/// The share of the weight that lies on cells that are not missing.
double observed_share(const Moments& moments, Index indicator) {
  return (1 - moments.mean[indicator]) - moments.mean_error[indicator];
}

/// x ← x + step·indicator, which moves the missing cells alone.
void move_missing(Moments& moments, const Moments::Incomplete& columns, double step) {
  const auto [term, indicator] = columns;
  const double change = moments.mean_error[term] + step * moments.mean[indicator];
  const double before = std::exchange(moments.mean[term], moments.mean[term] + change);
  moments.mean_error[term] = change - (moments.mean[term] - before);
  moments.scatter.col(term) += step * moments.scatter.col(indicator);
  moments.scatter.row(term) += step * moments.scatter.row(indicator);
}

/// Moves the missing cells of both to the mean of their observed cells together.
void fill_alike(Moments& a, Moments& b) {
  for (const Moments::Incomplete& columns : a.incomplete) {
    const auto [term, indicator] = columns;
    const double in_a = a.weight * observed_share(a, indicator);
    const double in_b = b.weight * observed_share(b, indicator);
    if (in_a <= 0 || in_b <= 0) {
      // A column with no observed cell is a constant, and takes the other's value exactly.
      Moments& blank = in_a <= 0 ? a : b;
      const Moments& other = in_a <= 0 ? b : a;
      blank.mean[term] = other.mean[term];
      blank.mean_error[term] = other.mean_error[term];
      continue;
    }
    const double difference = (b.mean[term] - a.mean[term]) + (b.mean_error[term] - a.mean_error[term]);
    move_missing(a, columns, difference * (in_b / (in_a + in_b)));
    move_missing(b, columns, -difference * (in_a / (in_a + in_b)));
  }
}

/// Of rows whose missing cells hold the same values.
void merge(Moments& own, const Moments& other) {
  const double share = other.weight / (own.weight + other.weight);
  const Vector difference = (other.mean - own.mean) + (other.mean_error - own.mean_error);
  const Vector spread = difference * std::sqrt(own.weight * share);
  for (Index j = 0; j < own.columns(); ++j) own.scatter.col(j) += other.scatter.col(j) + spread[j] * spread;
  // A step from the heavier side, so that a light row far away does not cost the mean its digits.
  if (share <= 0.5) {
    add_exactly(own.mean, own.mean_error + share * difference, own.mean, own.mean_error);
  } else {
    const double own_share = own.weight / (own.weight + other.weight);
    add_exactly(other.mean, other.mean_error - own_share * difference, own.mean, own.mean_error);
  }
  own.rows += other.rows;
  own.weight += other.weight;
}

}  // namespace

Moments::Moments(Index columns)
    : mean(Vector::Zero(columns)), mean_error(Vector::Zero(columns)), scatter(Matrix::Zero(columns, columns)) {}

Moments Moments::from_shifted(Index rows, const Vector& shift, const ConstMatrixRef& sums) {
  const Index q = shift.size();
  return from_shifted(rows, shift, sums.topLeftCorner(q, q), sums.row(q).head(q + 1));
}

Moments Moments::from_shifted(Index rows, const Vector& shift, Matrix sums, const Vector& totals) {
  const Index q = shift.size();
  Moments moments;
  moments.rows = rows;
  moments.weight = totals[q];
  const Vector step = totals.head(q) / moments.weight;
  add_exactly(shift, step, moments.mean, moments.mean_error);
  moments.scatter = std::move(sums);
  for (Index j = 0; j < q; ++j) {
    moments.scatter.col(j).tail(q - j) -= step[j] * totals.segment(j, q - j);
    if (moments.scatter(j, j) < 0) moments.scatter(j, j) = 0;
  }
  mirror_lower(moments.scatter);
  return moments;
}

Moments& Moments::operator+=(const Moments& other) {
  if (other.rows == 0) return *this;
  if (rows == 0) return *this = other;
  if (incomplete.empty()) {
    merge(*this, other);
  } else {
    Moments moved = other;
    fill_alike(*this, moved);
    merge(*this, moved);
  }
  return *this;
}

Marginals Moments::marginals(Index targets) const {
  return {rows, weight, mean, scatter.diagonal(), scatter.topRightCorner(columns() - targets, targets), mean_error};
}

bool Moments::fill_with_means(const Terms& terms, const Vector& summed_with) {
  constexpr double most_cancelled = 64;  // Six bits: what any long sum may lose.
  bool accurate = true;
  for (const Terms::Incomplete& each : terms.incomplete) {
    const Index term = each.term;
    const Index indicator = terms.count + std::ssize(incomplete);
    incomplete.push_back({.term = term, .indicator = indicator});
    const double observed = observed_share(*this, indicator);
    if (observed <= 0 || rows == 0) {
      mean[term] = mean_error[term] = 0;
      continue;
    }
    const double before = scatter(term, term);
    move_missing(*this, incomplete.back(), ((mean[term] - summed_with[term]) + mean_error[term]) / observed);
    if (most_cancelled * scatter(term, term) < before) accurate = false;
  }
  return accurate;
}

Moments without_indicators(Moments moments) {
  if (moments.incomplete.empty()) return moments;
  Indices kept = index_range(0, moments.incomplete.front().indicator);
  kept.append_range(index_range(moments.incomplete.back().indicator + 1, moments.columns()));
  Moments result;
  result.rows = moments.rows;
  result.weight = moments.weight;
  result.mean = moments.mean(kept);
  result.mean_error = moments.mean_error(kept);
  result.scatter = moments.scatter(kept, kept);
  return result;
}

Moments refill(Moments moments, const ConstVectorRef& fill) {
  for (const Moments::Incomplete& columns : moments.incomplete) {
    const Index term = columns.term;
    move_missing(moments, columns, (fill[term] - moments.mean[term]) - moments.mean_error[term]);
  }
  return without_indicators(std::move(moments));
}

}  // namespace riata
