#include "riata/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "select/fold_rows.hpp"
#include "select/score.hpp"

namespace riata {
namespace {

/// A score at each λ. `spread` gives the standard error of the one at a position.
Index choose_by_scores(const Vector& scores, const std::function<double(Index)>& spread, const Options& options) {
  const Vector losses = scores.array().isNaN().select(infinity, -scores);
  const Index best = std::ranges::min_element(losses) - losses.begin();
  if (options.validation.rule == Rule::minimum) return best;
  return largest_within(losses[best] + spread(best), to_std(losses), options.grid.lambdas, best);
}

void require_grid(const Options& options) {
  if (options.grid.lambdas.empty() || options.grid.per_target) fail("tuning needs one given grid of λ for all targets");
}

/// One fold's scores at each λ, as means over the targets.
struct FoldMetrics {
  Vector r2;  ///< Of the targets that vary in the fold. Empty if none does.
  Vector negated_mse;
};

FoldMetrics metrics_of(Rows& test, const std::vector<Path>& paths) {
  const Index count = std::ssize(paths[0].solutions);
  Vector unexplained = Vector::Zero(count);
  Vector mse = Vector::Zero(count);
  double varying = 0;
  for (Index target = 0; target < std::ssize(paths); ++target) {
    const Rows::Errors errors = test.held_out_errors(paths[target], target);
    mse += errors.mse;
    if (errors.variance <= 0) continue;
    unexplained += errors.mse / errors.variance;
    ++varying;
  }
  return {.r2 = varying > 0 ? Vector(1 - unexplained.array() / varying) : Vector(),
          .negated_mse = -mse / static_cast<double>(paths.size())};
}

std::vector<Solution> solutions_at(const std::vector<Path>& paths, Index position) {
  std::vector<Solution> solutions;
  for (const Path& path : paths) solutions.push_back(path.solutions[position]);
  return solutions;
}

/// The held-out residuals of some targets, and what is made of them.
class RowScores {
 public:
  RowScores(const Dataset::Contents& data, std::span<const LeaveOneOut> found, Index first)
      : data_(data), found_(found), first_(first) {}

  [[nodiscard]] Vector scores(const RowScoring& scoring) const {
    Vector scores = Vector::Zero(std::ssize(found_[0].mse));
    if (!scoring.scorer) {
      for (const LeaveOneOut& each : found_) scores -= as_vector(each.mse);
      return scores / static_cast<double>(found_.size());
    }
    for (Index k = 0; k < scores.size(); ++k) scores[k] = scoring.scorer(first_, to_std(predictions(k).reshaped()));
    return scores;
  }

  /// A row for each row of the data and a column for each target.
  [[nodiscard]] Matrix predictions(Index position) const {
    return data_.y.middleCols(first_, std::ssize(found_)) - residuals(position);
  }

  [[nodiscard]] Matrix weighted_squares(Index position) const {
    const Matrix squares = residuals(position).cwiseAbs2();
    return data_.weights.size() > 0 ? Matrix(data_.weights.asDiagonal() * squares) : squares;
  }

  /// Of the MSE, which is a mean over the rows that have a weight.
  [[nodiscard]] double spread(Index position) const {
    const Sample used = Sample::of(data_.y.rows(), data_.weights);
    const Vector errors = weighted_squares(position).rowwise().mean();
    std::vector<double> terms;
    for (Index row = 0; row < errors.size(); ++row) {
      if (data_.weights.size() == 0 || data_.weights[row] > 0) terms.push_back(errors[row]);
    }
    return standard_error(terms, 1) * static_cast<double>(used.size) / used.total_weight();
  }

 private:
  [[nodiscard]] Matrix residuals(Index position) const {
    const Index rows = data_.y.rows();
    Matrix values(rows, found_.size());
    for (Index t = 0; t < values.cols(); ++t)
      values.col(t) = as_vector(found_[t].residuals).segment(position * rows, rows);
    return values;
  }

  const Dataset::Contents& data_;
  std::span<const LeaveOneOut> found_;
  Index first_;
};

std::vector<double> by_row(const RowScores& all, Index lambdas, bool predictions) {
  std::vector<double> values;
  for (Index k = 0; k < lambdas; ++k) {
    const Matrix by_target = (predictions ? all.predictions(k) : all.weighted_squares(k)).transpose();
    values.resize(by_target.size() * lambdas);
    Eigen::Map<Matrix>(values.data(), lambdas, by_target.size()).row(k) = by_target.reshaped();
  }
  return values;
}

}  // namespace

Tuning tune_on_folds(const Dataset& given, const Options& asked, const FoldScoring& scoring) {
  const Run run(asked.run);
  const auto [data, options, notices] = settle(given, asked);
  require_least_squares(options.family, "this search");
  require_grid(options);
  const Folds folds(data.contents(), options);
  // The last entry of each is the fit to all rows, which runs beside the folds.
  std::vector<std::vector<Path>> paths(folds.count() + 1);
  std::vector<Convergence> convergence(paths.size());
  std::vector<FoldMetrics> metrics(folds.count());
  const Stage stage("cross-validating", static_cast<double>(paths.size()));
  parallel_for(std::ssize(paths), [&](Index f) {
    const FoldRows fold = f < folds.count() ? folds(f) : FoldRows{.train = folds.all()};
    paths[f] = fit_paths(*fold.train, options);
    for (const Path& path : paths[f]) convergence[f] += Convergence::of(path);
    if (fold.test && !scoring.scorer) metrics[f] = metrics_of(*fold.test, std::exchange(paths[f], {}));
    stage.advance();
  });

  const Index count = std::ssize(options.grid.lambdas);
  const bool by_r2 = scoring.metric == FoldScoring::Metric::r2 &&
                     std::ranges::any_of(metrics, [](const FoldMetrics& fold) { return fold.r2.size() > 0; });
  Matrix by_fold(folds.count(), count);
  Index scored = 0;
  for (Index f = 0; f < folds.count(); ++f) {
    if (scoring.scorer) {
      for (Index k = 0; k < count; ++k) by_fold(scored, k) = scoring.scorer(f, k, solutions_at(paths[f], k));
    } else {
      if (by_r2 && metrics[f].r2.size() == 0) continue;
      by_fold.row(scored) = by_r2 ? metrics[f].r2 : metrics[f].negated_mse;
    }
    ++scored;
  }
  const Vector scores = by_fold.topRows(scored).colwise().mean();
  const auto spread = [&](Index k) {
    return standard_error(to_std(by_fold.col(k).head(scored)), repeats_of(options.validation));
  };
  const Index chosen = choose_by_scores(scores, spread, options);
  Tuning result{.solutions = solutions_at(paths.back(), chosen),
                .chosen = Indices(data.targets(), chosen),
                .scores = std::vector(data.targets(), scores[chosen])};
  for (const Convergence& each : convergence) result.convergence += each;
  return result;
}

Tuning tune_by_leaving_out(const Dataset& data, const Options& options, const RowScoring& scoring) {
  require_grid(options);
  const bool needs_spread = options.validation.rule == Rule::one_standard_error;
  if (needs_spread && scoring.scorer) {
    fail("{} with a scorer needs folds: one score over all rows has no standard error", spell_option("select", "1se"));
  }
  Tuning result;
  const auto choose = [&](const std::vector<LeaveOneOut>& found) {
    const Index together = scoring.per_target ? 1 : data.targets();
    result = {};
    for (Index first = 0; first < data.targets(); first += together) {
      const RowScores rows(data.contents(), std::span(found).subspan(first, together), first);
      const Vector scores = rows.scores(scoring);
      const Index chosen = choose_by_scores(scores, [&](Index k) { return rows.spread(k); }, options);
      result.chosen.resize(first + together, chosen);
      result.scores.resize(first + together, scores[chosen]);
    }
    if (scoring.keep_rows)
      result.by_row = by_row({data.contents(), found, 0}, std::ssize(options.grid.lambdas), scoring.scorer != nullptr);
    return result.chosen;
  };
  const bool needs_rows = needs_spread || scoring.keep_rows || scoring.scorer;
  for (LeaveOneOut& found : ridge_leave_one_out(data, options, needs_rows, choose)) {
    result.convergence += Convergence::of(found.path);
    result.solutions.push_back(std::move(found.path.solutions[0]));
    result.approximate = found.approximate;
  }
  return result;
}

}  // namespace riata
