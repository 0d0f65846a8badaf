// A regression problem and what it means, in plain loops and long double. Nothing here calls the engine's solvers.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "riata/error.hpp"
#include "riata/path.hpp"
#include "support.hpp"

namespace riata::test {

using Real = long double;
using Values = std::vector<double>;

struct Problem {
  Matrix x;
  Values y;
  Values weights;  ///< Empty means all 1.

  [[nodiscard]] double weight(Index row) const { return weights.empty() ? 1 : weights[row]; }
  [[nodiscard]] Arrays arrays() const {
    return {.x = DenseMatrix::column_major(x.data(), x.rows(), x.cols()), .y = y, .weights = weights};
  }
  [[nodiscard]] Dataset data() const { return Dataset(arrays()); }
  [[nodiscard]] Dataset data(const Stored& stored) const {
    return Dataset({.x = stored.view, .y = y, .weights = weights});
  }

  [[nodiscard]] Problem copy_of(const Indices& rows) const {
    Problem part{Matrix(std::ssize(rows), x.cols()), {}, {}};
    for (Index i = 0; i < std::ssize(rows); ++i) {
      for (Index j = 0; j < x.cols(); ++j) part.x(i, j) = x(rows[i], j);
      part.y.push_back(y[rows[i]]);
      part.weights.push_back(weight(rows[i]));
    }
    return part;
  }

  [[nodiscard]] Real residual(const Solution& solution, Index row) const {
    Real left = Real{y[row]} - solution.intercept;
    for (std::size_t s = 0; s < solution.support.size(); ++s) {
      left -= Real{x(row, solution.support[s])} * solution.coefficients[s];
    }
    return left;
  }

  [[nodiscard]] double mse(const Solution& solution) const {
    Real squares = 0;
    Real total = 0;
    for (Index i = 0; i < x.rows(); ++i) {
      squares += weight(i) * residual(solution, i) * residual(solution, i);
      total += weight(i);
    }
    return static_cast<double>(squares / total);
  }
};

inline Values random_values(Index count, std::uint64_t seed, double density = 1) {
  const Matrix values = random_matrix(count, 1, seed, density);
  return {values.data(), values.data() + count};
}

/// y depends on the first few columns. With `weighted`, about a tenth of the weights are zero.
inline Problem random_problem(Index n, Index p, std::uint64_t seed, bool weighted = false, double density = 1) {
  Problem problem{random_matrix(n, p, seed, density), random_values(n, seed + 1000), {}};
  for (Index i = 0; i < n; ++i) {
    problem.y[i] = 2 + problem.y[i] / 2;
    for (Index j = 0; j < std::min<Index>(p, 6); ++j) problem.y[i] += (j % 2 == 0 ? 1.5 : -1) * problem.x(i, j);
  }
  if (weighted) {
    problem.weights = random_values(n, seed + 2000, 0.9);
    for (double& weight : problem.weights) weight = weight == 0 ? 0 : 0.2 + std::abs(weight);
    problem.weights[0] = 1;
  }
  return problem;
}

inline Options options_for(double l1_ratio, Values lambdas = {}, Solver method = Solver::automatic) {
  Options options;
  options.penalty.l1_ratio = l1_ratio;
  options.grid.lambdas = std::move(lambdas);
  options.solver.method = method;
  return options;
}

/// The objective of a problem under some options. Both must outlive it.
class Reference {
 public:
  Reference(const Problem& problem, const Options& options) : problem_(problem), options_(options) {
    for (Index i = 0; i < n_; ++i) total_ += problem.weight(i);
    for (Index j = 0; j <= p_; ++j) {
      // Summing from one of its own cells gives a constant column its exact mean.
      Real sum = 0;
      for (Index i = 0; i < n_; ++i) sum += problem.weight(i) * (cell(i, j) - cell(0, j));
      centre_.push_back(options.fit_intercept ? cell(0, j) + sum / total_ : 0);
      deviation_.push_back(std::sqrt(covariance(j, j)));
    }
  }

  [[nodiscard]] double deviation(Index j) const { return static_cast<double>(deviation_[j]); }
  /// Of the centred columns. Column p is y.
  [[nodiscard]] Real covariance(Index j, Index k) const {
    Real sum = 0;
    for (Index i = 0; i < n_; ++i) sum += problem_.weight(i) * (cell(i, j) - centre_[j]) * (cell(i, k) - centre_[k]);
    return sum / total_;
  }

  [[nodiscard]] double objective(const Solution& solution) const {
    Real sum = problem_.mse(solution) / 2;
    for (std::size_t s = 0; s < solution.support.size(); ++s) {
      const Index j = solution.support[s];
      const Real beta = solution.coefficients[s];
      sum += solution.lambda * (l1(j) * std::abs(beta) + l2(j) * beta * beta / 2);
    }
    return static_cast<double>(sum);
  }

  /// Each centred column's weighted mean product with the residual, and last the residual's own mean.
  [[nodiscard]] std::vector<Real> correlations(const Solution& solution) const {
    std::vector<Real> weighted(n_);
    std::vector<Real> result(p_ + 1);
    for (Index i = 0; i < n_; ++i) {
      weighted[i] = problem_.weight(i) * problem_.residual(solution, i) / total_;
      result[p_] += weighted[i];
    }
    for (Index j = 0; j < p_; ++j) {
      for (Index i = 0; i < n_; ++i) result[j] += (cell(i, j) - centre_[j]) * weighted[i];
    }
    return result;
  }

  /// The steepest feasible way down for any one coefficient or the intercept, free of units. 0 at the optimum.
  [[nodiscard]] double breach(const Solution& solution) const {
    const Values beta = solution.dense(p_);
    const std::vector<Real> g = correlations(solution);
    Real worst = std::abs(options_.fit_intercept ? g[p_] : solution.intercept);
    for (Index j = 0; j < p_; ++j) {
      const double lower = given(options_.penalty.lower, j, -infinity);
      const double upper = given(options_.penalty.upper, j, infinity);
      if (!(beta[j] >= lower && beta[j] <= upper)) return infinity;
      if (deviation_[j] == 0 && beta[j] != std::clamp(0.0, lower, upper)) return infinity;
      if (deviation_[j] == 0) continue;
      const Real pull = g[j] - solution.lambda * l2(j) * beta[j];
      const Real kink = solution.lambda * l1(j);
      if (beta[j] < upper) worst = std::max(worst, (pull - (beta[j] >= 0 ? kink : -kink)) / deviation_[j]);
      if (beta[j] > lower) worst = std::max(worst, (-pull - (beta[j] <= 0 ? kink : -kink)) / deviation_[j]);
    }
    return static_cast<double>(deviation_[p_] > 0 ? worst / deviation_[p_] : worst);
  }

  /// The least λ at which all coefficients are zero, where all are penalised and none is bounded.
  [[nodiscard]] double entry_lambda() const {
    Real largest = 0;
    for (Index j = 0; j < p_; ++j) largest = std::max(largest, std::abs(covariance(j, p_)) / l1(j));
    return static_cast<double>(largest);
  }

  /// Primal less dual objective of a plain lasso, at the residual shrunk until it is feasible.
  [[nodiscard]] double lasso_gap(const Solution& solution) const {
    const std::vector<Real> g = correlations(solution);
    Real c = 1;
    for (Index j = 0; j < p_; ++j) c = std::min(c, solution.lambda * l1(j) / std::abs(g[j]));
    Real dual = 0;
    for (Index i = 0; i < n_; ++i) {
      const Real theta = c * problem_.residual(solution, i);
      dual += problem_.weight(i) * theta * (cell(i, p_) - centre_[p_] - theta / 2) / total_;
    }
    return objective(solution) - static_cast<double>(dual);
  }

  struct Linear {
    Solution solution;
    double freedom = 0;  ///< The trace of the hat matrix, without the intercept.
  };

  /// The fit of some terms (by default all) with the ridge term alone, by Gauss–Jordan elimination.
  [[nodiscard]] Linear ridge(double lambda, Indices terms = {}) const {
    if (terms.empty()) terms = index_range(0, p_);
    const Index m = std::ssize(terms);
    // Each row is [H + λD | H | Xᵀy].
    std::vector<std::vector<Real>> rows(m, std::vector<Real>(2 * m + 1));
    for (Index a = 0; a < m; ++a) {
      for (Index b = 0; b < m; ++b) rows[a][b] = rows[a][m + b] = covariance(terms[a], terms[b]);
      rows[a][a] += lambda * l2(terms[a]);
      rows[a][2 * m] = covariance(terms[a], p_);
    }
    for (Index a = 0; a < m; ++a) {
      for (Index b = 0; b < m; ++b) {
        const Real factor = b == a ? 0 : rows[b][a] / rows[a][a];
        for (Index c = a; c <= 2 * m; ++c) rows[b][c] -= factor * rows[a][c];
      }
    }
    Linear result{{.lambda = lambda, .support = terms}};
    Real intercept = centre_[p_];
    for (Index a = 0; a < m; ++a) {
      const Real beta = rows[a][2 * m] / rows[a][a];
      result.solution.coefficients.push_back(static_cast<double>(beta));
      intercept -= centre_[terms[a]] * beta;
      result.freedom += static_cast<double>(rows[a][m + a] / rows[a][a]);
    }
    result.solution.intercept = static_cast<double>(intercept);
    return result;
  }

 private:
  static double given(const Values& values, std::size_t j, double otherwise) {
    return values.empty() ? otherwise : values[std::min(j, values.size() - 1)];
  }
  [[nodiscard]] Real cell(Index i, Index j) const { return j < p_ ? problem_.x(i, j) : problem_.y[i]; }
  [[nodiscard]] Real scale(Index j) const { return options_.standardize ? deviation_[j] : 1; }
  [[nodiscard]] Real factor(Index j) const { return given(options_.penalty.factors, j, 1); }
  [[nodiscard]] Real l1(Index j) const { return options_.penalty.l1_ratio * factor(j) * scale(j); }
  [[nodiscard]] Real l2(Index j) const { return (1 - options_.penalty.l1_ratio) * factor(j) * scale(j) * scale(j); }

  const Problem& problem_;
  const Options& options_;
  Index n_ = problem_.x.rows();
  Index p_ = problem_.x.cols();
  Real total_ = 0;
  std::vector<Real> centre_;
  std::vector<Real> deviation_;
};

/// Every solution says that it converged, meets the optimality conditions, and gives its own error and objective.
inline testing::AssertionResult optimal(const Problem& problem, const Options& options, const Path& path,
                                        double tolerance = 1e-9) {
  if (path.solutions.empty()) return testing::AssertionFailure() << "no solutions";
  const Reference reference(problem, options);
  for (const Solution& solution : path.solutions) {
    const double breach = reference.breach(solution);
    const double objective = reference.objective(solution);
    const double rounding = 1e-13 * solution.intercept;  // All the residual there is, where y is constant.
    const double slack = tolerance * (objective + path.target_variance) + rounding * rounding;
    const bool honest = std::abs(solution.training_mse - problem.mse(solution)) <= slack &&
                        std::abs(solution.certificate.objective - objective) <= slack;
    const bool converged = solution.certificate.status == Status::converged;
    if (breach <= tolerance && honest && converged && std::ranges::is_sorted(solution.support)) continue;
    return testing::AssertionFailure() << path.method << " at lambda " << solution.lambda << ": breach " << breach
                                       << ", converged " << converged << ", objective "
                                       << solution.certificate.objective << " for " << objective;
  }
  return testing::AssertionSuccess();
}

/// Equal to within `tolerance` of the largest expected value.
inline testing::AssertionResult same(const Values& found, const Values& expected, double tolerance = 1e-9) {
  if (found.size() != expected.size()) return testing::AssertionFailure() << "sizes differ";
  double size = 0;
  for (const double value : expected) size = std::max(size, std::abs(value));
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (std::abs(found[k] - expected[k]) <= tolerance * size) continue;
    return testing::AssertionFailure() << "entry " << k << " is " << found[k] << ", off by " << found[k] - expected[k];
  }
  return testing::AssertionSuccess();
}

/// Each solution's coefficients and then its intercept.
inline Values parameters(const std::vector<Solution>& solutions, Index terms) {
  Values all;
  for (const Solution& solution : solutions) {
    for (const double value : solution.dense(terms)) all.push_back(value);
    all.push_back(solution.intercept);
  }
  return all;
}

inline Values parameters(const Path& path) { return parameters(path.solutions, path.terms); }

inline bool mentions(const std::string& text, const char* words) { return text.contains(words); }

template <class Call>
testing::AssertionResult refuses(const Call& call, const char* words) {
  try {
    static_cast<void>(call());
  } catch (const Error& error) {
    return testing::AssertionResult(mentions(error.what(), words)) << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace riata::test
