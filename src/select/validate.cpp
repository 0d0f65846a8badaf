#include "select/validate.hpp"

#include <algorithm>
#include <ranges>

#include "base/run.hpp"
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

Curve summarise(const Task& task, const FoldScores& folds, int repeats) {
  Curve curve{.l1_ratio = task.l1_ratio};
  for (Index k = 0; k < std::ssize(task.lambdas); ++k) {
    Score& score = curve.scores.emplace_back(score_folds(folds.held_out, k, repeats));
    score.lambda = task.lambdas[k];
    score.training_mse = folds.training_mse.col(k).mean();
  }
  return curve;
}

CrossValidation validate_tasks(Rows& all, const std::vector<Task>& tasks, Index folds, const FoldMaker& make_fold,
                               const Options& options, const ForEach& for_each) {
  std::vector<FoldScores> scores;
  for (const Task& task : tasks) scores.emplace_back(folds, std::ssize(task.lambdas));
  CrossValidation result;
  // With one mix, the refit is known in advance and runs beside the folds.
  const Index early_refits = tasks.size() == 1 ? 1 : 0;
  const Stage stage("cross-validating", static_cast<double>(folds + 1));
  for_each(folds + early_refits, [&](Index job) {
    if (const Index f = job - early_refits; f < 0) {
      result.path = std::move(solve(all, tasks, options)[0]);
    } else {
      const FoldRows fold = make_fold(f);
      for (std::size_t c = 0; c < tasks.size(); ++c) {
        Task task = tasks[c];
        if ((options.grid.per_total_weight || options.grid.of_sum_of_squares) && !options.grid.lambdas.empty()) {
          prepare(*fold.train, options, 1);
          task.lambdas = make_grid(*fold.train, 0, task.l1_ratio, options);
        }
        const Path path = std::move(solve(*fold.train, {&task, 1}, options)[0]);
        scores[c].held_out[f] = fold.test->held_out_errors(path, 0);
        scores[c].convergence[f] = Convergence::of(path);
        for (Index k = 0; k < std::ssize(path.solutions); ++k)
          scores[c].training_mse(f, k) = path.solutions[k].training_mse;
      }
    }
    stage.advance();
  });
  if (folds > 0) {
    for (std::size_t c = 0; c < tasks.size(); ++c) {
      result.curves.push_back(summarise(tasks[c], scores[c], repeats_of(options.validation)));
      for (const Convergence& fold : scores[c].convergence) result.record(fold);
    }
    choose(result, options.validation.rule);
  }
  if (early_refits == 0) result.path = std::move(solve(all, {&tasks[result.best_curve], 1}, options)[0]);
  result.record(Convergence::of(result.path));
  return result;
}

/// The least error is at the end of the grid, and is still falling there.
bool wants_smaller_lambda(const CrossValidation& result) {
  constexpr double worthwhile = 0.99;
  const std::vector<Score>& scores = result.curves[result.best_curve].scores;
  const Score& last = scores.back();
  const Score& earlier = scores[scores.size() - 1 - scores.size() / 10];
  const bool exact = last.deviance <= 1e-12 * result.path.null_deviance;
  return result.minimum + 1 == scores.size() && last.deviance < worthwhile * earlier.deviance && !exact;
}

}  // namespace

void choose(CrossValidation& result, Rule rule) {
  const auto key = [](const Score& score) { return std::pair(score.deviance, -score.lambda); };
  double least = infinity;
  for (std::size_t c = 0; c < result.curves.size(); ++c) {
    const std::vector<Score>& scores = result.curves[c].scores;
    const auto best = std::ranges::min_element(scores, {}, key);
    if (best->deviance >= least) continue;
    least = best->deviance;
    result.best_curve = c;
    result.minimum = best - scores.begin();
  }
  const std::vector<Score>& scores = result.curves[result.best_curve].scores;
  const double acceptable = least + scores[result.minimum].standard_error;
  const auto along = [&](double Score::* field) {
    return scores | std::views::transform(field) | std::ranges::to<std::vector>();
  };
  result.one_standard_error =
      largest_within(acceptable, along(&Score::deviance), along(&Score::lambda), static_cast<Index>(result.minimum));
  result.chosen = rule == Rule::minimum ? result.minimum : result.one_standard_error;
}

CrossValidation cross_validate(Rows& all, Index folds, const FoldMaker& make_fold, const Options& options,
                               const ForEach& for_each) {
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
