#include <cmath>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "rows/memory_errors.hpp"
#include "rows/memory_rows.hpp"
#include "select/likelihood.hpp"
#include "solve/direct/direct.hpp"

namespace riata {
namespace {

/// The coefficients that are free to move, as j·K + k. The penalty has one for each.
Indices free_coefficients(const Solution& solution, const ElasticNet& penalty) {
  const Index outputs = solution.outputs();
  Indices free;
  for (Index s = 0; s < std::ssize(solution.coefficients); ++s) {
    const Index j = solution.support[s / outputs] * outputs + s % outputs;
    if (penalty.at(j, solution.lambda).smooth_at(solution.coefficients[s])) free.push_back(j);
  }
  return free;
}

/// For any loss: trace((H + λD)⁻¹H) over the free coefficients and the intercepts, where H is the loss's Hessian and
/// D the ridge term's. Directions in which neither has curvature do not count.
double freedom_by_hessian(MemoryRows& rows, const Loss& loss, const ElasticNet& penalty, const Solution& solution) {
  const Indices free = free_coefficients(solution, penalty);
  const Index outputs = loss.outputs();
  const Index levels = rows.intercept() && loss.has_level() ? outputs : 0;
  const Index most = rows.sample().size * std::max<Index>(outputs - 1, 1);
  if (penalty.l1_ratio() == 1 && solution.lambda > 0) {
    // The lasso's are independent, but that the same change in all of a term's K coefficients changes nothing.
    Index count = std::ssize(free) + levels - (levels > 1 ? 1 : 0);
    for (Index s = 0; outputs > 1 && s + outputs <= std::ssize(free); ++s)
      count -= free[s] / outputs == free[s + outputs - 1] / outputs ? 1 : 0;
    return static_cast<double>(std::min(count, most));
  }
  if (std::ssize(free) > most) return undefined;  // It would cost far more than the fit, for criteria that fail there.
  check_gram_size(std::ssize(free), "counting degrees of freedom");
  const Matrix hessian = rows.hessian(loss, 0, predictors_of({&solution, 1}, rows.statistics().centre), free, 1);
  std::vector<double> shifts(levels);
  for (const Index j : free) shifts.push_back(solution.lambda * penalty.l2()[j]);
  Cholesky factor;
  factor.append_from(hessian, index_range(outputs - levels, hessian.rows()), shifts);
  // With H + λD = LLᵀ, the trace is the size less ‖L⁻¹√(λD)‖².
  Matrix half = as_vector(factor.shifts()).cwiseSqrt().asDiagonal();
  if (factor.size() > 0) solve_lower(factor.lower(), half);
  return static_cast<double>(factor.size()) - half.squaredNorm();
}

/// For least squares: the trace of the hat matrix on the free terms (Zou, Hastie and Tibshirani, 2007).
class Freedom {
 public:
  Freedom(MemoryRows& rows, const ElasticNet& penalty) : rows_(rows), penalty_(penalty) {}

  double operator()(const Solution& solution, const Path& path) {
    if (solution.lambda == 0 && path.rank >= 0) return static_cast<double>(path.rank);
    Indices free = free_coefficients(solution, penalty_);
    const Index most = rows_.sample().size - (rows_.intercept() ? 1 : 0);
    if (penalty_.l1_ratio() == 1 || solution.lambda == 0 || free.empty())
      return static_cast<double>(std::min(std::ssize(free), most));
    // Along a ridge path the terms stay the same, and one spectrum serves many λ.
    constexpr double widest_reach = 1e4;  // Of one spectrum from the λ that it was made for.
    if (free != terms_ || std::max(anchor_ / solution.lambda, solution.lambda / anchor_) > widest_reach) {
      decompose(std::move(free), solution.lambda);
    }
    return spectrum_.basis().size() > 0 ? spectrum_.degrees_of_freedom(solution.lambda) : undefined;
  }

 private:
  void decompose(Indices terms, double lambda) {
    terms_ = std::move(terms);
    anchor_ = lambda;
    const Index n = rows_.sample().size;
    const Vector ridge = penalty_.l2()(terms_);
    if (std::ssize(terms_) > n && ridge.minCoeff() > 0) {
      check_gram_size(n, "counting degrees of freedom");
      Vector scale = Vector::Zero(penalty_.size());
      scale(terms_) = (ridge * rows_.statistics().weight).cwiseSqrt().cwiseInverse();
      spectrum_ = Spectrum::of(rows_.design().row_gram(rows_.sample(), rows_.statistics().centre, scale),
                               Vector::Ones(n), lambda)
                      .value_or(Spectrum());
    } else {
      check_gram_size(std::ssize(terms_), "counting degrees of freedom");
      spectrum_ = Spectrum::of(rows_.has_gram() ? Matrix(rows_.gram()(terms_, terms_)) : rows_.cross(terms_, terms_),
                               ridge, lambda)
                      .value_or(Spectrum());
    }
  }

  MemoryRows& rows_;
  const ElasticNet& penalty_;
  Indices terms_;
  double anchor_ = 0;
  Spectrum spectrum_;
};

}  // namespace

std::vector<Criteria> information_criteria(const Dataset& given, const Path& path, const Options& asked) {
  const Run run(asked.run);
  const auto [data, options, notices] = settle(given, asked);
  if (path.terms != data.terms()) fail("the path has {} terms and the data has {}", path.terms, data.terms());
  MemoryRows rows(data.contents(), options.fit_intercept);
  const bool gaussian = path.family == Family::gaussian;
  if (gaussian && path.l1_ratio < 1) prepare(rows, options, 1);
  const auto loss = make_loss(path.family, path.loss);
  const ElasticNet penalty = ElasticNet(rows, options, path.l1_ratio).repeated(loss->outputs());
  Freedom freedom(rows, penalty);
  const Likelihood likelihood(*loss, rows.response(*loss, 0), rows.statistics().weight);
  const bool has_dispersion = gaussian || path.family == Family::gamma;

  std::vector<Criteria> result;
  const Stage stage("counting degrees of freedom", static_cast<double>(path.solutions.size()));
  for (const Solution& solution : path.solutions) {
    const double df = gaussian ? freedom(solution, path) + (options.fit_intercept ? 1 : 0)
                               : freedom_by_hessian(rows, *loss, penalty, solution);
    const bool exact = has_dispersion && solution.deviance <= 64 * epsilon * path.null_deviance;
    const double misfit = exact ? undefined : likelihood.minus_twice_log(solution.deviance);
    result.push_back({df, misfit + 2 * df, misfit + std::log(likelihood.observations()) * df});
    stage.advance();
  }
  return result;
}

}  // namespace riata
