#pragma once

#include <gmock/gmock.h>

#include "riata/error.hpp"
#include "riata/path.hpp"
#include "support.hpp"

namespace riata::test {

inline constexpr std::array every_variant{Solver::gradient_descent, Solver::minibatch, Solver::sgd};

/// Correlated columns in their own units, of which every third decides a noisy target.
struct Problem {
  Matrix x;
  Vector y;
  Vector weights;

  Problem(Index rows, Index cols, std::uint64_t seed, double density = 1)
      : x(random_matrix(rows, cols, seed, density)) {
    if (density == 1) x.colwise() += Vector(random_matrix(rows, 1, seed + 1));
    y = random_matrix(rows, 1, seed + 2).array() + 5;
    for (Index j = 0; j < cols; ++j) {
      if (j % 3 == 0) y += (j % 2 == 0 ? 1 : -0.5) * x.col(j);
      x.col(j) = (x.col(j).array() + (density == 1 ? static_cast<double>(j) : 0)) * std::pow(8.0, j % 4 - 1);
    }
    x = x.cast<float>().cast<double>();
  }

  [[nodiscard]] Dataset data(const MatrixView& view) const {
    return Dataset({.x = view,
                    .y = {y.data(), y.data() + y.size()},
                    .weights = {weights.data(), weights.data() + weights.size()}});
  }
  [[nodiscard]] Dataset data() const { return data(DenseMatrix::column_major(x.data(), x.rows(), x.cols())); }

  [[nodiscard]] Problem slice(Index begin, Index size) const {
    Problem part = *this;
    part.x = x.middleRows(begin, size);
    part.y = y.segment(begin, size);
    if (weights.size() > 0) part.weights = weights.segment(begin, size);
    return part;
  }

  [[nodiscard]] Solution fit(const Options& options) const { return fit_path(data(), options).solutions.at(0); }
  [[nodiscard]] Vector beta(const Solution& solution) const { return as_vector(solution.dense(x.cols())); }

  /// The contract's objective, in plain code.
  [[nodiscard]] double objective(const Solution& solution, const Options& options) const {
    const Vector w = weights.size() > 0 ? Vector(weights / weights.sum()) : Vector::Constant(y.size(), 1.0 / y.size());
    const Vector b = beta(solution);
    Vector residual = y.array() - solution.intercept;
    double penalty = 0;
    for (Index j = 0; j < x.cols(); ++j) {
      residual -= b[j] * x.col(j);
      const double centre = options.fit_intercept ? w.dot(x.col(j)) : 0;
      const double deviation = std::sqrt(w.dot((x.col(j).array() - centre).square().matrix()));
      const double scaled = b[j] * (options.standardize ? deviation : 1);
      const double mix = options.penalty.l1_ratio;
      const double factor = options.penalty.factors.empty() ? 1 : options.penalty.factors[j];
      penalty += factor * (mix * std::abs(scaled) + (1 - mix) * scaled * scaled / 2);
    }
    return w.dot(residual.cwiseAbs2()) / 2 + solution.lambda * penalty;
  }

  /// Of a solution's objective over the exact solver's, as a share of that.
  [[nodiscard]] double excess(const Solution& solution, Options options) const {
    options.solver = {};
    options.grid.lambdas = {solution.lambda};
    return objective(solution, options) / objective(fit(options), options) - 1;
  }
};

inline Options descent_options(Solver method, double lambda, double l1_ratio) {
  Options options;
  options.solver.method = method;
  options.grid.lambdas = {lambda};
  options.penalty.l1_ratio = l1_ratio;
  options.descent.batch_size = 32;
  return options;
}

inline auto throws(const std::string& words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); }

}  // namespace riata::test
