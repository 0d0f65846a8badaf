#include "design/missing.hpp"

#include <cmath>

namespace riata {

ObservedCells observed_cells(const Design& design, const Terms& terms, const Sample& sample) {
  ObservedCells found{.mean = Vector::Zero(terms.count),
                      .weight = Vector::Constant(terms.count, sample.total_weight())};
  const Sample unweighted{.size = sample.size, .rows = sample.rows};
  const Vector zeros = Vector::Zero(design.cols());
  Matrix cells(sample.size, 1);
  const auto values = cells.col(0).array();
  const Vector all_weights = sample.weights.size() > 0 ? sample.weights : Vector(Vector::Ones(sample.size));
  for (const Terms::Incomplete& incomplete : terms.incomplete) {
    const Index term = incomplete.term;
    design.read_columns(unweighted, zeros, {&term, 1}, cells);
    const Vector weights = values.isNaN().select(0, all_weights);
    Index heaviest = 0;
    found.weight[term] = weights.sum();
    if (weights.maxCoeff(&heaviest) == 0) continue;
    const double anchor = cells(heaviest, 0);
    found.mean[term] = anchor + weights.dot(values.isNaN().select(0, values - anchor).matrix()) / found.weight[term];
  }
  return found;
}

Vector placeholders(const Terms& terms) {
  Vector fill = Vector::Zero(terms.count + std::ssize(terms.incomplete));
  for (const auto& [term, placeholder] : terms.incomplete) fill[term] = placeholder;
  return fill;
}

std::vector<Moments> self_filled_moments(const Design& design, const Terms& terms, std::span<const Sample> samples,
                                         const Matrix& y) {
  if (terms.incomplete.empty()) return design.moments(samples, y);
  const Vector shared = placeholders(terms);
  std::vector<Moments> moments = design.filled(shared)->moments(samples, y);
  for (std::size_t s = 0; s < samples.size(); ++s) {
    if (moments[s].fill_with_means(terms, shared)) continue;
    Vector own = shared;
    own.head(terms.count) = observed_cells(design, terms, samples[s]).mean;
    moments[s] = std::move(design.filled(own)->moments(samples.subspan(s, 1), y)[0]);
    moments[s].fill_with_means(terms, own);
  }
  return moments;
}

}  // namespace riata
