#include "select/validate.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/run.hpp"
#include "select/grid.hpp"

namespace riata {
namespace {

double mean_of(const std::vector<double>& values) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : undefined;
}

/// Errors by fold: a row per fold and a column per λ, for one mix.
struct FoldErrors {
  Matrix held_out;
  Matrix training;
};

/// Repeats see the same rows again, so they steady the standard error and do not shrink it.
Curve summarise(const Task& task, const FoldErrors& errors, const Vector& variances, int repeats) {
  const auto folds = static_cast<double>(variances.size());
  Curve curve{task.l1_ratio, std::vector<Score>(task.lambdas.size())};
  for (Index k = 0; k < errors.held_out.cols(); ++k) {
    const auto mse = errors.held_out.col(k).array();
    Score& score = curve.scores[k];
    score.lambda = task.lambdas[k];
    score.fold_mse = to_std(errors.held_out.col(k));
    score.fold_r2 = score.fold_mse;
    for (Index f = 0; f < variances.size(); ++f)
      score.fold_r2[f] = variances[f] > 0 ? 1 - mse[f] / variances[f] : undefined;
    score.mse = mse.mean();
    score.standard_error =
        folds > 1 ? std::sqrt((mse - score.mse).square().sum() / (folds - 1) / folds * repeats) : undefined;
    score.r2 = mean_of(score.fold_r2);
    score.training_mse = errors.training.col(k).mean();
  }
  return curve;
}

CrossValidation validate_tasks(Rows& all, const std::vector<Task>& tasks, Index folds, const FoldMaker& make_fold,
                               const Options& options) {
  std::vector<FoldErrors> errors;
  for (const Task& task : tasks)
    errors.push_back({Matrix(folds, task.lambdas.size()), Matrix(folds, task.lambdas.size())});
  Vector variances(folds);
  std::atomic<bool> converged = true;
  CrossValidation result;
  // With one mix, the refit is known in advance and runs beside the folds.
  const Index early_refits = tasks.size() == 1 ? 1 : 0;
  const Stage stage("cross-validating", static_cast<double>(folds + 1));
  parallel_for(folds + early_refits, [&](Index job) {
    if (const Index f = job - early_refits; f < 0) {
      result.path = std::move(solve(all, tasks, options)[0]);
    } else {
      const FoldRows fold = make_fold(f);
      for (std::size_t c = 0; c < tasks.size(); ++c) {
        Task task = tasks[c];
        if (options.grid.per_total_weight && !options.grid.lambdas.empty()) {
          prepare(*fold.train, options, 1);
          task.lambdas = make_grid(*fold.train, 0, task.l1_ratio, options);
        }
        const Path path = std::move(solve(*fold.train, {&task, 1}, options)[0]);
        const Rows::Errors held_out = fold.test->held_out_errors(path, 0);
        errors[c].held_out.row(f) = held_out.mse;
        for (Index k = 0; k < held_out.mse.size(); ++k) errors[c].training(f, k) = path.solutions[k].training_mse;
        variances[f] = held_out.variance;
        if (!path.converged()) converged = false;
      }
    }
    stage.advance();
  });
  if (folds > 0) {
    const int repeats = options.validation.splits.empty() ? options.validation.repeats : 1;
    for (std::size_t c = 0; c < tasks.size(); ++c)
      result.curves.push_back(summarise(tasks[c], errors[c], variances, repeats));
    choose(result, options.validation.rule);
  }
  if (early_refits == 0) result.path = std::move(solve(all, {&tasks[result.best_curve], 1}, options)[0]);
  result.converged = converged && result.path.converged();
  return result;
}

/// The least error is at the end of the grid, and is still falling there.
bool wants_smaller_lambda(const CrossValidation& result) {
  constexpr double worthwhile = 0.99;
  const std::vector<Score>& scores = result.curves[result.best_curve].scores;
  const Score& last = scores.back();
  const Score& earlier = scores[scores.size() - 1 - scores.size() / 10];
  const bool exact = last.mse <= 1e-12 * result.path.target_variance;
  return result.minimum + 1 == scores.size() && last.mse < worthwhile * earlier.mse && !exact;
}

}  // namespace

void choose(CrossValidation& result, Rule rule) {
  const auto key = [](const Score& score) { return std::pair(score.mse, -score.lambda); };
  double least = infinity;
  for (std::size_t c = 0; c < result.curves.size(); ++c) {
    const std::vector<Score>& scores = result.curves[c].scores;
    const auto best = std::ranges::min_element(scores, {}, key);
    if (best->mse >= least) continue;
    least = best->mse;
    result.best_curve = c;
    result.minimum = best - scores.begin();
  }
  const std::vector<Score>& scores = result.curves[result.best_curve].scores;
  const double acceptable = least + scores[result.minimum].standard_error;
  std::size_t& sparest = result.one_standard_error = result.minimum;
  for (std::size_t k = 0; k < scores.size(); ++k) {
    if (scores[k].mse <= acceptable && scores[k].lambda > scores[sparest].lambda) sparest = k;
  }
  result.chosen = rule == Rule::minimum ? result.minimum : result.one_standard_error;
}

CrossValidation cross_validate(Rows& all, Index folds, const FoldMaker& make_fold, const Options& options) {
  const std::vector<double>& given = options.validation.l1_ratios;
  const std::vector<double> mixes = given.empty() ? std::vector{options.penalty.l1_ratio} : given;
  prepare(all, options, std::ssize(mixes));
  const bool may_deepen = folds > 0 && options.grid.lambdas.empty() && !options.grid.min_ratio;
  constexpr int most_deepenings = 2;
  double depth = 1;
  for (int deepenings = 0;; ++deepenings, depth /= 100) {
    std::vector<Task> tasks;
    for (const double mix : mixes) tasks.push_back({0, mix, make_grid(all, 0, mix, options, depth)});
    CrossValidation result = validate_tasks(all, tasks, folds, make_fold, options);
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
  const double mix = options.penalty.l1_ratio;
  prepare(source, options, targets);
  std::vector<Task> tasks;
  for (Index target = 0; target < targets; ++target)
    tasks.push_back({target, mix, make_grid(source, target, mix, options)});
  return solve(source, tasks, options);
}

}  // namespace riata
