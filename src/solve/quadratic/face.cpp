#include "solve/quadratic/face.hpp"

namespace riata {

void Face::open(Quadratic& quadratic, const ElasticNet& penalty, double lambda, IndexSpan terms) {
  quadratic_ = &quadratic;
  const Vector& of_loss = quadratic.gradient();
  beta_ = quadratic.beta();
  terms_.assign(terms.begin(), terms.end());
  for (Vector* values : {&gradient_, &ridge_, &low_, &high_}) values->resize(quadratic.size());
  for (Index k = 0; k < size(); ++k) {
    const TermPenalty term = penalty.at(terms_[k], lambda);
    const double beta = beta_[terms_[k]];
    const bool positive = beta != 0 ? beta > 0 : of_loss[terms_[k]] < 0;
    gradient_[k] = of_loss[terms_[k]] + term.l2 * beta + (positive ? term.l1 : -term.l1);
    ridge_[k] = term.l2;
    low_[k] = term.l1 > 0 && positive ? std::max(term.lower, 0.0) : term.lower;
    high_[k] = term.l1 > 0 && !positive ? std::min(term.upper, 0.0) : term.upper;
  }
}

/// The length of step at which the term at position k meets its edge.
double Face::reach(Index k, double direction) const {
  return direction != 0 ? (edge(k, direction) - beta_[terms_[k]]) / direction : infinity;
}

Index Face::crossings(const Vector& d) const {
  Index count = 0;
  for (Index k = 0; k < size(); ++k) {
    const double end = beta_[terms_[k]] + d[k];
    count += static_cast<Index>(end < low_[k]) + static_cast<Index>(end > high_[k]);
  }
  return count;
}

Face::Projection Face::project(const ConstVectorRef& d, double length) const {
  Projection result;
  for (Index k = 0; k < size(); ++k) {
    if (reach(k, d[k]) > length) continue;
    result.positions.push_back(k);
    result.terms.push_back(terms_[k]);
  }
  result.correction.resize(std::ssize(result.positions));
  for (Index c = 0; c < result.correction.size(); ++c) {
    const Index k = result.positions[c];
    result.correction[c] = edge(k, d[k]) - beta_[terms_[k]] - length * d[k];
  }
  return result;
}

/// The fall of the objective over the step s = length·d + e, which is −gradient·s − sᵀAs/2. Only e's part of A is new.
double Face::gain(const ConstVectorRef& d, const ConstVectorRef& ad, double length,
                  const Projection& projection) const {
  const Vector& e = projection.correction;
  const Vector he = quadratic_->times(projection.terms, projection.terms, e);
  double result = -length * gradient().dot(d) - length * length * d.dot(ad) / 2;
  for (Index c = 0; c < e.size(); ++c) {
    const Index k = projection.positions[c];
    result -= e[c] * (gradient_[k] + length * ad[k] + (he[c] + ridge_[k] * e[c]) / 2);
  }
  return result;
}

const Indices& Face::advance(const ConstVectorRef& d, const ConstVectorRef& ad) {
  double first_edge = infinity;
  for (Index k = 0; k < size(); ++k) first_edge = std::min(first_edge, reach(k, d[k]));
  stopped_.clear();
  if (first_edge > 1) {
    for (Index k = 0; k < size(); ++k) beta_[terms_[k]] = std::clamp(beta_[terms_[k]] + d[k], low_[k], high_[k]);
    return stopped_;
  }

  // A longer step that is projected onto the face stops many terms at once (Bertsekas, 1982). It is taken if it gains
  // more than the step to the first edge, which is always safe.
  constexpr double shortest_trial = 0.1;
  const double safe_gain = -first_edge * gradient().dot(d) - first_edge * first_edge * d.dot(ad) / 2;
  double length = 1;
  Projection projection = project(d, length);
  while (length > first_edge && !(gain(d, ad, length, projection) > safe_gain)) {
    length = length / 2 > std::max(first_edge, shortest_trial) ? length / 2 : first_edge;
    projection = project(d, length);
  }

  for (Index k = 0; k < size(); ++k) beta_[terms_[k]] = std::clamp(beta_[terms_[k]] + length * d[k], low_[k], high_[k]);
  for (const Index k : projection.positions) beta_[terms_[k]] = edge(k, d[k]);
  gradient_.head(size()) += length * ad + quadratic_->times(terms_, projection.terms, projection.correction);
  stopped_ = std::move(projection.positions);
  drop_stopped();
  return stopped_;
}

void Face::drop_stopped() {
  Index kept = 0;
  auto next = stopped_.begin();
  for (Index k = 0; k < size(); ++k) {
    if (next != stopped_.end() && *next == k) {
      ++next;
      continue;
    }
    terms_[kept] = terms_[k];
    for (Vector* values : {&gradient_, &ridge_, &low_, &high_}) (*values)[kept] = (*values)[k];
    ++kept;
  }
  terms_.resize(kept);
}

}  // namespace riata
