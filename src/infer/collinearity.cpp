#include <algorithm>
#include <cmath>

#include "infer/regression.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

/// By power iteration, which comes within a percent or so from below.
double estimate_norm(const Matrix& a) {
  constexpr int steps = 30;
  Vector v = Vector::LinSpaced(a.cols(), 1, 2);
  for (int step = 0; step < steps; ++step) v = inner_product(a, product(a, v.normalized()));
  return std::sqrt(v.norm());
}

/// Of a factor with rows of unit length, given with its inverse.
double condition_number(const Matrix& factor, const Matrix& inverse) {
  constexpr Index most_for_svd = 500;  // Beyond this it would take longer than all the other checks.
  if (factor.rows() > most_for_svd) return estimate_norm(factor) * estimate_norm(inverse);
  const Vector values = singular_values(factor);
  return values[0] / values[values.size() - 1];
}

/// The intercept is estimable unless some dependence among the uncentred terms involves the constant.
bool entangles_intercept(const Basis& basis, const Rows::Statistics& statistics) {
  const LeastSquares& fit = basis.fit();
  const Vector centre = statistics.centre(fit.basis);
  const Vector size = centre.cwiseAbs() + statistics.curvature(fit.basis).cwiseSqrt();
  for (Index d = 0; d < std::ssize(fit.dependent); ++d) {
    const double constant = statistics.centre[fit.dependent[d]] - centre.dot(fit.combination.col(d));
    if (std::abs(constant) > basis.rounding() * size.dot(fit.combination.col(d).cwiseAbs())) return true;
  }
  return false;
}

void list_dependencies(const LeastSquares& fit, Diagnosis& found) {
  for (Index d = 0; d < std::ssize(fit.dependent); ++d) {
    Indices set{fit.dependent[d]};
    for (Index k = 0; k < std::ssize(fit.basis); ++k) {
      if (fit.combination(k, d) != 0) set.push_back(fit.basis[k]);
    }
    std::sort(set.begin() + 1, set.end());
    found.dependencies.push_back(std::move(set));
  }
  std::ranges::sort(found.dependencies);
}

}  // namespace

void measure_collinearity(const Regression& fit, Diagnosis& diagnosis) {
  if (!fit.basis || fit.basis->terms().empty()) return;
  const Basis& basis = *fit.basis;
  const Rows::Statistics& statistics = fit.view.statistics();
  const Index k = std::ssize(basis.terms());
  const auto set_vif = [&](Index term, double vif) {
    for (Index slot = term; slot < fit.beta.size(); slot += fit.view.terms().count) {
      diagnosis.terms[slot].vif = vif;
      if (vif == infinity && diagnosis.has_std_errors) diagnosis.terms[slot].standing = Diagnosis::Standing::dependent;
    }
  };

  // On standardised terms, the VIFs are the diagonal of the inverse Gram matrix.
  const Vector deviations = statistics.curvature(basis.terms()).cwiseSqrt();
  const Matrix inverse =
      (std::sqrt(statistics.weight) * deviations).asDiagonal() * basis.to_coefficients().topLeftCorner(k, k);
  const Vector vif = inverse.rowwise().squaredNorm();
  for (Index position = 0; position < k; ++position) {
    set_vif(basis.terms()[position], basis.is_entangled(position) ? infinity : vif[position]);
  }
  if (basis.fit().dependent.empty()) {
    const Matrix lower = basis.fit().lower.triangularView<Eigen::Lower>();
    diagnosis.condition_number = condition_number(deviations.cwiseInverse().asDiagonal() * lower, inverse);
    return;
  }
  diagnosis.condition_number = infinity;
  for (const Index term : basis.fit().dependent) set_vif(term, infinity);
  if (diagnosis.has_std_errors && entangles_intercept(basis, statistics)) {
    for (Diagnosis::Estimate& intercept : diagnosis.intercepts) intercept.standing = Diagnosis::Standing::dependent;
  }
  // With as many independent terms as rows, every further term depends on all of them, which is no news.
  if (basis.size() < fit.residuals.size()) list_dependencies(basis.fit(), diagnosis);
}

}  // namespace riata
