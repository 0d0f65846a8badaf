#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "rows/memory_rows.hpp"
#include "solve/direct/direct.hpp"

namespace riata {
namespace {

/// The trace of the hat matrix on the terms that are free to move (Zou, Hastie and Tibshirani, 2007).
class Freedom {
 public:
  Freedom(MemoryRows& rows, const ElasticNet& penalty) : rows_(rows), penalty_(penalty) {}

  double operator()(const Solution& solution, const Path& path) {
    if (solution.lambda == 0 && path.rank >= 0) return static_cast<double>(path.rank);
    Indices free;
    for (std::size_t s = 0; s < solution.support.size(); ++s) {
      const Index j = solution.support[s];
      if (penalty_.at(j, solution.lambda).smooth_at(solution.coefficients[s])) free.push_back(j);
    }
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
  require_least_squares(path.family, "AIC or BIC");
  if (path.terms != data.terms()) fail("the path has {} terms and the data has {}", path.terms, data.terms());
  MemoryRows rows(data.contents(), options.fit_intercept);
  if (path.l1_ratio < 1) prepare(rows, options, 1);
  const ElasticNet penalty(rows, options, path.l1_ratio);
  Freedom freedom(rows, penalty);

  // Weights are precisions, as in R's AIC and in statsmodels.
  const Sample& sample = rows.sample();
  const auto n = static_cast<double>(sample.size);
  const double log_weights = sample.weights.array().log().sum();
  std::vector<Criteria> result;
  const Stage stage("counting degrees of freedom", static_cast<double>(path.solutions.size()));
  for (const Solution& solution : path.solutions) {
    const double df = freedom(solution, path) + (options.fit_intercept ? 1 : 0);
    const double variance = solution.training_mse * rows.statistics().weight / n;
    const bool exact = solution.training_mse <= 64 * epsilon * path.target_variance;
    const double deviance = exact ? undefined : n * (std::log(2 * std::numbers::pi * variance) + 1) - log_weights;
    result.push_back({df, deviance + 2 * df, deviance + std::log(n) * df});
    stage.advance();
  }
  return result;
}

}  // namespace riata
