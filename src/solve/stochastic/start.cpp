#include "solve/stochastic/start.hpp"

#include "base/random.hpp"
#include "solve/direct/direct.hpp"

namespace riata::descent {
namespace {

/// λ is large from this share of the least that keeps a term at zero, or where the ridge term doubles its curvature.
constexpr double large_l1 = 0.1;
constexpr double small_penalty = 0.01;  // The same two shares, up to which λ is small.
/// In multiply-adds of a matrix product: some twenty epochs, which read each value twice and wait for memory.
constexpr double descent_cost_per_value = 400;
constexpr double weak_correlation = 0.3;
constexpr double ridge_for_ols = 1e-3;  // On standardised columns: it moves only the directions that are ill decided.

bool nearly_independent(Rows& rows, IndexSpan terms) {
  if (std::ssize(terms) >= rows.shape().rows) return false;
  const Matrix& gram = rows.gram();
  for (const Index j : terms) {
    for (const Index k : terms) {
      if (k < j && std::abs(gram(k, j)) > weak_correlation * std::sqrt(gram(j, j)) * std::sqrt(gram(k, k)))
        return false;
    }
  }
  return true;
}

Vector solve_directly(Rows& rows, Index target, double lambda, bool standardize, const Options& options) {
  Options direct{.fit_intercept = options.fit_intercept, .standardize = standardize, .run = options.run};
  direct.penalty.factors = options.penalty.factors;
  const ElasticNet ridge(rows, direct, 0);
  const ElasticNet penalty = lambda > 0 ? ridge : ridge.with_reference_levels(rows);
  Batch batch(rows, penalty, {{.target = target, .l1_ratio = 0, .lambdas = {lambda}}});
  (lambda > 0 ? solve_ridge : solve_least_squares)(rows, direct.solver, batch);
  return as_vector(batch.paths[0].solutions[0].dense(penalty.size()));
}

}  // namespace

Start choose_start(Rows& rows, Index target, const ElasticNet& penalty, double lambda) {
  const Rows::Statistics& statistics = rows.statistics();
  const Indices terms = penalty.free_terms();
  const double y_deviation = std::sqrt(statistics.y_squares[target]);
  bool large = true;
  bool small = true;
  for (const Index j : terms) {
    const TermPenalty term = penalty.at(j, lambda);
    const double curvature = statistics.curvature[j];
    large &= term.l1 >= large_l1 * std::abs(statistics.correlations(j, target)) || term.l2 >= curvature;
    small &= term.l1 <= small_penalty * y_deviation * std::sqrt(curvature) && term.l2 <= small_penalty * curvature;
  }
  const double stored = rows.shape().stored;
  const auto n = static_cast<double>(rows.shape().rows);
  const auto p = static_cast<double>(penalty.size());
  const double side = std::min(n, p);
  const double direct_cost = stored * stored / (2 * std::max(n, p)) + side * side * side / 6;
  if (large || direct_cost > descent_cost_per_value * stored) return Start::zeros;
  return small && nearly_independent(rows, terms) ? Start::ols : Start::ridge;
}

Vector starting_point(Rows& rows, Index target, const Risk& risk, double lambda, Start start, const Options& options) {
  const std::vector<double>& given = options.solver.start;
  if (given.size() == 1) return Vector::Constant(risk.coefficients(), given[0]);
  if (!given.empty()) return as_vector(given);
  if (start == Start::ols) return solve_directly(rows, target, 0, true, options);
  if (start == Start::ridge) {
    return solve_directly(rows, target, lambda > 0 ? lambda : ridge_for_ols, options.standardize || lambda == 0,
                          options);
  }
  Vector beta = Vector::Zero(risk.coefficients());
  if (start != Start::random) return beta;
  Random random(options.run.seed, Random::start);
  const double deviation = options.descent.start_deviation * risk.unit();
  const Vector variances = risk.variances();
  for (Index j = 0; j < beta.size(); ++j) {
    const double draw = deviation * random.normal();
    if (variances[j] > 0) beta[j] = draw / std::sqrt(variances[j]);
  }
  return beta;
}

}  // namespace riata::descent
