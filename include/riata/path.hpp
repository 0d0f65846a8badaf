#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "riata/dataset.hpp"
#include "riata/options.hpp"

namespace riata {

enum class Status : std::uint8_t {
  converged,
  iteration_limit,  ///< The iterations ran out, or stopped helping, before the tolerance was met.
  precision_limit,  ///< Rounding hides whether the tolerance is met, and the rows could give no more digits.
  stopped,    ///< A rule that the caller chose ended a descent short of the tolerance. See `DescentHistory::stop`.
  separated,  ///< There is no optimum: the loss falls for ever as some coefficients grow. See `Path::separating_terms`.
};

/// Evidence of how near a solution is to the optimum.
struct Certificate {
  enum class Kind : std::uint8_t {
    duality_gap,          ///< `gap` bounds the objective's excess over its minimum.
    optimality_residual,  ///< `gap` is the worst breach of the optimality conditions, on scaled columns.
  };

  Kind kind = Kind::duality_gap;
  double gap = 0;
  double objective = 0;
  Status status = Status::converged;
};

/// The fit at one λ, in the data's own units.
struct Solution {
  double lambda = 0;
  double intercept = 0;
  std::vector<Index> support;        ///< The terms that are not zero, ascending.
  std::vector<double> coefficients;  ///< For each of `support`, one for each output.
  double training_mse = 0;           ///< Of the predicted means.
  double deviance = 0;  ///< Twice the mean loss on the training rows, which for least squares is their MSE.
  Certificate certificate;
  Index iterations = 0;
  DescentHistory history;  ///< Empty for the exact solvers.
  /// With K > 1 outputs, the intercept of each, and `intercept` is the first. Else empty.
  std::vector<double> intercepts;

  /// K, the number of linear predictors that a row has.
  [[nodiscard]] Index outputs() const { return intercepts.empty() ? 1 : std::ssize(intercepts); }
  /// The K coefficients of every term, one term after another.
  [[nodiscard]] std::vector<double> dense(Index terms) const;
};

struct CovarianceFactor;

struct Path {
  double l1_ratio = 1;
  Index terms = 0;
  std::vector<Solution> solutions;
  std::string method;  ///< What was really used, in words.
  Index passes = 0;    ///< Times that all of X was read.

  std::vector<double> means;       ///< Of each term over the training rows. A missing cell is filled with it.
  std::vector<double> deviations;  ///< Standard deviation of each term (root mean square without an intercept).
  double target_variance = 0;      ///< The training MSE of the model with no terms.

  /// Set by a factorisation at λ = 0.
  Index rank = -1;
  std::vector<Index> dependent_terms;  ///< Each is a combination of other terms, or constant.
  /// Computes those of √w·(centred X) from the factor, in descending order. Null where there is no factor.
  std::function<std::vector<double>()> singular_values;
  std::shared_ptr<const CovarianceFactor>
      precision;  ///< For intervals. Null without a factor, or with several targets.

  Family family = Family::gaussian;
  double null_deviance = 0;  ///< That of the model with no terms.
  LossOptions loss;
  std::vector<Index> absent_classes;          ///< The training rows have none of these, which get no probability.
  std::vector<std::string> separating_terms;  ///< Where a solution is `separated`: those that grow, as in a message.

  [[nodiscard]] bool converged() const;
};

/// Minimises (1/W) Σ w_i loss(y_i, b + x_i·β) + penalty at each λ of the grid. The data has one target.
Path fit_path(const Dataset& data, const Options& options = {});

/// A path for each target. They share the work that depends on X alone.
std::vector<Path> fit_paths(const Dataset& data, const Options& options = {});

enum class LarsMethod : std::uint8_t { lasso, least_angle };

struct LarsOptions {
  LarsMethod method = LarsMethod::lasso;
  double min_lambda = 0;  ///< The path ends here,
  Index max_terms = -1;   ///< or with this many terms in the model,
  Index max_steps = -1;   ///< or after this many steps; -1 is no limit.
};

/// The exact piecewise-linear path: a solution per knot, from all zeros to the end. The grid is not used.
/// With l1_ratio below 1, the ridge term is held at its value for `min_lambda`, so that the path ends at that fit.
Path lars_path(const Dataset& data, const Options& options = {}, const LarsOptions& lars = {});

/// The same for each target.
std::vector<Path> lars_paths(const Dataset& data, const Options& options = {}, const LarsOptions& lars = {});

/// The terms of a path's last solution, in the order in which they last entered the model.
std::vector<Index> order_of_entry(const Path& path);

struct Criteria {
  double degrees_of_freedom = 0;  ///< The trace of the hat matrix, intercept included.
  double aic = 0;                 ///< Gaussian, with the variance estimated from each fit. NaN for an exact fit.
  double bic = 0;
};

/// For each solution of a path that was fitted to this data with these options.
std::vector<Criteria> information_criteria(const Dataset& data, const Path& path, const Options& options = {});

}  // namespace riata
