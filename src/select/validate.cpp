#include "select/validate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/run.hpp"
#include "loss/metrics.hpp"
#include "select/grid.hpp"
#include "select/score.hpp"

namespace riata {
namespace {

/// What the folds found of one mix.
struct FoldScores {
  std::vector<Rows::Errors> held_out;
  std::vector<Convergence> convergence;
  Matrix training_mse;  ///< A row per fold and a column per λ.

  FoldScores(Index folds, Index lambdas) : held_out(folds), convergence(folds), training_mse(folds, lambdas) {}
};

/// The rows have one class, or only zeros under a log link. The intercept is then infinite, whatever λ is.
bool learnt_nothing(Rows& train, const Path& path) {
  if (path.family == Family::poisson || path.family == Family::tweedie)
    return train.statistics().y_centre[0] == 0 && train.statistics().y_squares[0] == 0;
  const Index classes = path.family == Family::multinomial ? path.loss.classes : 2;
  return has_classes(path.family) && classes - std::ssize(path.absent_classes) < 2;
}

Curve summarise(const Task& task, const FoldScores& folds, const ValidationOptions& validation) {
  Curve curve{.l1_ratio = task.l1_ratio};
  curve.scores.reserve(task.lambdas.size());
  for (Index k = 0; k < std::ssize(task.lambdas); ++k) {
    Score& score = curve.scores.emplace_back(score_folds(folds.held_out, k, repeats_of(validation), validation.metric));
    score.lambda = task.lambdas[k];
    score.training_mse = folds.training_mse.col(k).mean();
  }
  return curve;
}

void score_fold(const FoldRows& fold, Index f, Task task, const Options& options, FoldScores& scores) {
  if (auto own = own_grid(*fold.train, task.l1_ratio, options)) task.lambdas = std::move(*own);
  const Path path = std::move(solve(*fold.train, {&task, 1}, options)[0]);
  scores.held_out[f] = fold.held_out_errors(path, options.validation.metric);
  if (!learnt_nothing(*fold.train, path)) scores.convergence[f] = Convergence::of(path);
  for (Index k = 0; k < std::ssize(path.solutions); ++k) scores.training_mse(f, k) = path.solutions[k].training_mse;
}

/// Counts the folds' fits, and names the folds in which some failed. The result has its path.
void record_convergence(CrossValidation& result, std::span<const FoldScores> scores, Index folds) {
  std::vector<std::string> failed;
  for (Index f = 0; f < folds; ++f) {
    Convergence own;
    for (const FoldScores& mix : scores) own += mix.convergence[f];
    result.record(own);
    if (own.failed()) failed.push_back(std::to_string(f + 1));
  }
  const Convergence whole = Convergence::of(result.path);
  result.record(whole);
  if (failed.empty() || whole.failed()) return;
  result.notices.emplace_back(
      "unconverged_folds",
      fmt::format("some fits did not converge in fold{} {} (of {}), so the held-out scores are approximate; those to "
                  "all rows did",
                  failed.size() > 1 ? "s" : "", fmt::join(failed, ", "), folds),
      Notice::Facts{{"folds", failed}});
}

CrossValidation validate_tasks(Rows& all, const std::vector<Task>& tasks, Index folds, const FoldMaker& make_fold,
                               const Options& options, const ForEach& for_each) {
  std::vector<FoldScores> scores;
  for (const Task& task : tasks) scores.emplace_back(folds, std::ssize(task.lambdas));
  const Stage stage("cross-validating", static_cast<double>(folds + 1));
  CrossValidation result{.metric = options.validation.metric};
  // With one mix, the refit is known in advance and runs beside the folds.
  const Index early_refits = tasks.size() == 1 ? 1 : 0;
  for_each(folds + early_refits, [&](Index job) {
    if (const Index f = job - early_refits; f < 0) {
      result.path = std::move(solve(all, tasks, options)[0]);
    } else {
      const FoldRows fold = make_fold(f);
      for (const auto& [task, own] : std::views::zip(tasks, scores)) score_fold(fold, f, task, options, own);
    }
    stage.advance();
  });
  if (folds > 0) {
    for (const auto& [task, own] : std::views::zip(tasks, scores))
      result.curves.push_back(summarise(task, own, options.validation));
    choose(result, options.validation.rule);
  }
  if (early_refits == 0) result.path = std::move(solve(all, {&tasks[result.best_curve], 1}, options)[0]);
  // These rows may themselves be the training rows of an outer fold.
  if (learnt_nothing(all, result.path)) return result;
  if (folds > 0) result.notices = unscored_folds(result.score().fold_metric, result.metric, options.family);
  record_convergence(result, scores, folds);
  return result;
}

/// The best score is at the end of the grid, and the deviance is still falling there.
bool wants_smaller_lambda(const CrossValidation& result) {
  constexpr double worthwhile = 0.99;
  const std::vector<Score>& scores = result.curves[result.best_curve].scores;
  const Score& last = scores.back();
  const Score& earlier = scores[scores.size() - 1 - scores.size() / 10];
  const bool exact = last.deviance <= 1e-12 * result.path.null_deviance;
  return result.minimum + 1 == scores.size() && last.deviance < worthwhile * earlier.deviance && !exact;
}

}  // namespace

Rows::Errors FoldRows::held_out_errors(const Path& path, Metric metric) const {
  Rows::Errors errors = test->held_out_errors(path, 0, metric);
  if (learnt_nothing(*train, path)) {
    for (Vector* values : {&errors.mse, &errors.deviance, &errors.metric}) values->fill(undefined);
    errors.weight = 0;
  }
  if (both == nullptr) return errors;
  const Rows::Errors pooled = both->held_out_errors(path, 0);
  for (Index k = 0; k < errors.deviance.size(); ++k) {
    const double of_training = (pooled.weight - errors.weight) * path.solutions[k].deviance;
    errors.deviance[k] = (pooled.weight * pooled.deviance[k] - of_training) / errors.weight;
  }
  return errors;
}

std::optional<std::vector<double>> own_grid(Rows& train, double l1_ratio, const Options& options) {
  const GridOptions& grid = options.grid;
  if (grid.lambdas.empty() || !(grid.per_total_weight || grid.of_sum_of_squares)) return std::nullopt;
  prepare(train, options, 1);
  return make_grid(train, 0, l1_ratio, options);
}

void choose(CrossValidation& result, Rule rule) {
  const Metric metric = result.metric;
  double best = undefined;
  for (const auto& [c, curve] : std::views::enumerate(result.curves)) {
    const std::size_t position = best_position(curve, metric);
    if (!is_better(curve.scores[position].metric, best, metric)) continue;
    best = curve.scores[position].metric;
    result.best_curve = c;
    result.minimum = position;
  }
  const std::vector<Score>& scores = result.curves[result.best_curve].scores;
  std::vector<double> losses;
  std::vector<double> lambdas;
  for (const Score& score : scores) {
    losses.push_back(as_loss(score.metric, metric));
    lambdas.push_back(score.lambda);
  }
  const double acceptable = losses[result.minimum] + scores[result.minimum].standard_error;
  result.one_standard_error = largest_within(acceptable, losses, lambdas, static_cast<Index>(result.minimum));
  result.chosen = rule == Rule::minimum ? result.minimum : result.one_standard_error;
}

CrossValidation cross_validate(Rows& all, Index folds, const FoldMaker& make_fold, const Options& options,
                               const ForEach& for_each) {
  require_suited(options.validation.metric, options.family);
  const std::vector<double> mixes = mixes_of(options);
  prepare(all, options, std::ssize(mixes));
  const bool may_deepen = folds > 0 && options.grid.lambdas.empty() && !options.grid.min_ratio;
  constexpr int most_deepenings = 2;
  double depth = 1;
  for (int deepenings = 0;; ++deepenings, depth /= 100) {
    std::vector<Task> tasks;
    for (const double mix : mixes) tasks.push_back({0, mix, make_grid(all, 0, mix, options, depth)});
    CrossValidation result = validate_tasks(all, tasks, folds, make_fold, options, for_each);
    if (!may_deepen || deepenings == most_deepenings || !wants_smaller_lambda(result)) return result;
  }
}

Moments sum_parts(std::span<const Moments> moments, const std::vector<int>& parts) {
  Moments sum;
  for (const int part : parts) sum += moments[part];
  return sum;
}

std::vector<Path> fit_paths(Rows& source, const Options& options) {
  const Index targets = source.shape().targets;
  const double mix = options.grid.mix(options.penalty.l1_ratio);
  prepare(source, options, targets);
  std::vector<Task> tasks;
  for (Index target = 0; target < targets; ++target)
    tasks.push_back({target, mix, make_grid(source, target, mix, options)});
  return solve(source, tasks, options);
}

}  // namespace riata
