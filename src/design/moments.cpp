#include "design/moments.hpp"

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
  const double share = other.weight / (weight + other.weight);
  const Vector difference = (other.mean - mean) + (other.mean_error - mean_error);
  const Vector spread = difference * std::sqrt(weight * share);
  for (Index j = 0; j < columns(); ++j) scatter.col(j) += other.scatter.col(j) + spread[j] * spread;
  if (share <= 0.5) {
    add_exactly(mean, mean_error + share * difference, mean, mean_error);
  } else {
    add_exactly(other.mean, other.mean_error - weight / (weight + other.weight) * difference, mean, mean_error);
  }
  rows += other.rows;
  weight += other.weight;
  return *this;
}

Marginals Moments::marginals(Index targets) const {
  return {rows, weight, mean, scatter.diagonal(), scatter.topRightCorner(columns() - targets, targets), mean_error};
}

Vector placeholders(const Terms& terms) {
  Vector fill = Vector::Zero(terms.count + std::ssize(terms.incomplete));
  for (const auto& [term, placeholder] : terms.incomplete) fill[term] = placeholder;
  return fill;
}

Vector observed_means(const Vector& mean, const Terms& terms) {
  Vector observed = mean.head(terms.count);
  Index indicator = terms.count;
  for (const auto& [term, placeholder] : terms.incomplete) {
    const double present = 1 - mean[indicator++];
    observed[term] = present > 0 ? placeholder + (mean[term] - placeholder) / present : placeholder;
  }
  return observed;
}

Moments refill(const Moments& moments, const Terms& terms, const Vector& fill) {
  if (terms.incomplete.empty()) return moments;
  // The filled column is x + (fill − placeholder)·indicator: a linear map, applied to the columns and then the rows.
  Moments moved = moments;
  Index indicator = terms.count;
  for (const auto& [term, placeholder] : terms.incomplete) {
    const double step = fill[term] - placeholder;
    moved.mean[term] += step * moments.mean[indicator];
    moved.scatter.col(term) += step * moved.scatter.col(indicator);
    moved.scatter.row(term) += step * moved.scatter.row(indicator);
    // One observed value makes the column constant, but the sum above leaves rounding behind.
    constexpr double cancelled = 64 * epsilon;
    if (moved.scatter(term, term) <= cancelled * moments.scatter(term, term)) {
      moved.scatter.col(term).setZero();
      moved.scatter.row(term).setZero();
    }
    ++indicator;
  }
  Indices kept = index_range(0, terms.count);
  for (Index target = indicator; target < moments.columns(); ++target) kept.push_back(target);
  Moments result;
  result.rows = moments.rows;
  result.weight = moments.weight;
  result.mean = moved.mean(kept);
  result.mean_error = moved.mean_error(kept);
  result.scatter = moved.scatter(kept, kept);
  return result;
}

}  // namespace riata
