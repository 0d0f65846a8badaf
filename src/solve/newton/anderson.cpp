#include "solve/newton/anderson.hpp"

#include <algorithm>

#include "linalg/cholesky.hpp"

namespace riata {

const Vector& Anderson::add(LocalModel& model, const Point& point, double lambda) {
  constexpr std::size_t depth = 5;  // Older points are too far away for the loss to be quadratic.
  if (history_.size() == depth) history_.pop_back();
  history_.push_front(
      {point.at, point.gradient, point.loss, model.minimise(point.at, point.gradient, point.loss, lambda, 0)});
  return history_.front().proposal.target;
}

Vector Anderson::combined(LocalModel& model, double lambda) const {
  const Index others = std::ssize(history_) - 1;
  if (others < 1) return {};
  const Entry& latest = history_.front();
  const Vector step = latest.proposal.target - latest.at;
  Matrix products(others, others);
  Vector slopes(others);
  for (Index a = 0; a < others; ++a) {
    const Entry& entry = history_[a + 1];
    const Vector difference = entry.proposal.target - entry.at - step;
    slopes[a] = difference.dot(latest.proposal.image);
    for (Index b = 0; b <= a; ++b) {
      products(a, b) = products(b, a) = difference.dot(history_[b + 1].proposal.image - latest.proposal.image);
    }
  }
  // The newest come first, so of those that are nearly dependent the oldest are left out.
  Cholesky factor;
  factor.append_from(products, index_range(0, others), std::vector<double>(others));
  Vector shares = -slopes(factor.members());
  factor.solve(shares.data());
  if (shares.size() == 0 || !shares.allFinite()) return {};

  const auto combine = [&](const auto& part) {
    Vector sum = part(latest);
    for (Index m = 0; m < shares.size(); ++m)
      sum += shares[m] * (part(history_[factor.members()[m] + 1]) - part(latest));
    return sum;
  };
  Vector target = combine([](const Entry& entry) -> const Vector& { return entry.proposal.target; });
  const bool same_face = std::ranges::all_of(model.coefficients(), [&](Index c) {
    const double plain = latest.proposal.target[c];
    return plain == 0 ? target[c] == 0 : plain * target[c] > 0;
  });
  if (same_face) return target;
  const Vector at = combine([](const Entry& entry) -> const Vector& { return entry.at; });
  const Vector gradient = combine([](const Entry& entry) -> const Vector& { return entry.gradient; });
  return model.minimise(at, gradient, latest.loss, lambda, 0).target;
}

}  // namespace riata
