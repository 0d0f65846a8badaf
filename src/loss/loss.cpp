#include "loss/loss.hpp"

#include <algorithm>

namespace riata {

Matrix Curvature::times(const ConstMatrixRef& change) const {
  Matrix result = diagonal.cwiseProduct(change);
  if (coupling.size() == 0) return result;
  const Vector shared = coupling.cwiseProduct(change).rowwise().sum();
  result -= shared.asDiagonal() * coupling;
  return result;
}

Loss::Sums& Loss::Sums::operator+=(const Sums& other) {
  value += other.value;
  error_squares += other.error_squares;
  peak_curvature = std::max(peak_curvature, other.peak_curvature);
  pearson += other.pearson;
  return *this;
}

Loss::Evaluation Loss::evaluate(const Response& response, const ConstMatrixRef& eta) const {
  Matrix gradient = eta;
  const Sums sums = differentiate(response, 0, gradient);
  return {sums, std::move(gradient)};
}

}  // namespace riata
