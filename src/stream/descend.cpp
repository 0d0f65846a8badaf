#include "stream/descend.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"
#include "riata/online.hpp"
#include "select/grid.hpp"
#include "select/score.hpp"
#include "select/validate.hpp"
#include "solve/certificate.hpp"
#include "stream/batch.hpp"
#include "stream/block_rows.hpp"

namespace riata {
namespace {

constexpr int most_automatic_lambdas = 10;  // Each is a descent of its own, with its own vectors of all terms.
constexpr Index most_epochs = 100;          // Each reads the whole source.
constexpr double least_progress = 1e-3;     // A smaller fall in an epoch is lost in the noise of the steps.

/// The descent at one λ, with its loss by epoch.
struct Runner {
  Options options;
  OnlineDescent descent;
  DescentHistory history;
  double loss = 0;  ///< Weighted sums over this epoch's batches.
  double objective = 0;
  bool settled = false;

  void learn(const Dataset& batch, double weight) {
    descent.update(batch, options);
    const Path now = descent.path();
    loss += weight * now.solutions[0].training_mse / 2;
    objective += weight * now.solutions[0].certificate.objective;
  }

  void end_epoch(double weight) {
    const double before = history.objective.empty() ? infinity : history.objective.back();
    history.training_loss.push_back(std::exchange(loss, 0) / weight);
    history.objective.push_back(std::exchange(objective, 0) / weight);
    history.learning_rate.push_back(descent.path().solutions[0].history.learning_rate.back());
    history.best_epoch = std::ssize(history.objective);
    const double fall = std::max(options.solver.tolerance, least_progress);
    settled = options.descent.epochs ? history.best_epoch >= *options.descent.epochs
                                     : history.objective.back() >= (1 - fall) * before;
  }
};

/// Calls `visit` with each batch, in which the rows outside `parts` have no weight.
void for_each_batch(const ArraySource& source, const Agreement& agreed, const Parts& parts,
                    const std::function<void(const Dataset&, double weight)>& visit) {
  Index first = 0;
  for (const ArrayBatches next = source(); const std::optional<Arrays> arrays = next();) {
    std::optional<Dataset::Contents> batch =
        array_batch(*arrays, agreed.encoding.transforms, agreed.encoding.columns());
    if (!batch) continue;
    encode_batch(*batch, agreed.encoding);
    const Index rows = std::ssize(rows_in_use(*batch));
    const std::vector<Indices> dealt = agreed.dealer.deal(*batch, index_range(first, first + rows));
    first += rows;
    Vector weights = Vector::Zero(batch->y.rows());
    for (const int part : parts) weights(IndexSpan(dealt[part])).setOnes();
    batch->weights = batch->weights.size() == 0 ? weights : Vector(weights.cwiseProduct(batch->weights));
    const double weight = batch->weights.sum();
    if (weight > 0) visit(Dataset(std::move(*batch)), weight);
  }
}

/// Gives each solution its exact training error and gap, in two passes for all of them.
void certify_path(Rows& rows, Path& path, const Options& options) {
  const Rows::Statistics& statistics = rows.statistics();
  const PathCoefficients beta(path.solutions, path.terms);
  const Matrix gradients = rows.gradients(0, beta.terms, beta.values);
  for (Index k = 0; k < beta.values.cols(); ++k) {
    path.solutions[k].intercept =
        statistics.y_centre[0] - statistics.centre(IndexSpan(beta.terms)).dot(beta.values.col(k));
  }
  const Vector mse = rows.errors(path, 0).mse;
  const ElasticNet penalty(rows, options, path.l1_ratio);
  for (Index k = 0; k < mse.size(); ++k) {
    Solution& solution = path.solutions[k];
    const Status status = solution.certificate.status;
    solution.training_mse = mse[k];
    solution.certificate = certify({as_vector(solution.dense(path.terms)), gradients.col(k), mse[k] / 2,
                                    as_vector(path.deviations), std::sqrt(statistics.y_squares[0])},
                                   penalty, solution.lambda, options.solver.tolerance);
    solution.certificate.status = status;
  }
}

Path descend(const ArraySource& source, const Digest::Contents& digest, const Parts& parts, const Task& task,
             const Options& options) {
  std::vector<Runner> runners(task.lambdas.size());
  for (std::size_t k = 0; k < runners.size(); ++k) {
    runners[k].options = options;
    runners[k].options.penalty.l1_ratio = task.l1_ratio;
    runners[k].options.grid = {.lambdas = {task.lambdas[k]}};
  }
  const std::unique_ptr<Rows> rows = make_source(digest, parts, options.fit_intercept);
  Path path = empty_path(*rows, 0, task.l1_ratio);
  path.method = "mini-batch descent over streamed rows";
  const Index epochs = options.descent.epochs.value_or(std::min(options.solver.max_iterations, most_epochs));
  for (; path.passes < epochs && !std::ranges::all_of(runners, &Runner::settled); ++path.passes) {
    for_each_batch(source, digest.agreement, parts, [&](const Dataset& batch, double weight) {
      parallel_for(std::ssize(runners), [&](Index k) {
        if (!runners[k].settled) runners[k].learn(batch, weight);
      });
      checkpoint();
    });
    for (Runner& runner : runners) {
      if (!runner.settled) runner.end_epoch(rows->statistics().weight);
    }
  }
  for (Runner& runner : runners) {
    Solution& solution = path.solutions.emplace_back(runner.descent.path().solutions[0]);
    solution.iterations = runner.history.best_epoch;
    solution.history = std::move(runner.history);
    solution.certificate.status = runner.settled ? Status::converged : Status::iteration_limit;
  }
  certify_path(*rows, path, options);
  path.passes += rows->passes();
  return path;
}

Curve score(const Path& path, Rows& held_out) {
  const Rows::Errors errors = held_out.errors(path, 0);
  Curve curve{.l1_ratio = path.l1_ratio};
  for (Index k = 0; k < errors.mse.size(); ++k) {
    Score& score = curve.scores.emplace_back(score_folds({&errors, 1}, k, 1));
    score.lambda = path.solutions[k].lambda;
    score.training_mse = path.solutions[k].training_mse;
  }
  return curve;
}

}  // namespace

CrossValidation descend_in_batches(const ArraySource& source, const Digest::Contents& digest,
                                   std::optional<int> held_out, const Options& options) {
  if (options.descent.early_stopping) fail("early stopping needs the rows in memory");
  const Dealer& dealer = digest.agreement.dealer;
  Options short_grid = options;
  short_grid.grid.count = std::min(options.grid.count, most_automatic_lambdas);
  const std::unique_ptr<Rows> all = make_source(digest, dealer.all_parts(), options.fit_intercept);
  std::vector<Task> tasks;
  for (const double mix : mixes_of(options)) {
    tasks.push_back({.l1_ratio = mix, .lambdas = make_grid(*all, 0, mix, short_grid)});
  }
  CrossValidation result;
  for (std::size_t c = 0; held_out && c < tasks.size(); ++c) {
    const Path path = descend(source, digest, dealer.training_parts(*held_out), tasks[c], options);
    result.curves.push_back(score(path, *make_source(digest, {*held_out}, options.fit_intercept)));
    result.record(Convergence::of(path));
  }
  if (held_out) choose(result, options.validation.rule);
  result.path = descend(source, digest, dealer.all_parts(), tasks[result.best_curve], options);
  result.record(Convergence::of(result.path));
  return result;
}

}  // namespace riata
