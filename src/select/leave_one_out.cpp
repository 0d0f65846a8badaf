#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "linalg/product.hpp"
#include "riata/cross_validation.hpp"
#include "rows/memory_rows.hpp"
#include "select/grid.hpp"
#include "solve/direct/dual_ridge.hpp"
#include "solve/direct/least_squares.hpp"
#include "solve/direct/primal_ridge.hpp"

namespace riata {
namespace {

/// With a leverage this near 1, the closed form has cancelled, and the row is left out in earnest. The leverages add
/// up to at most the number of terms, so such rows are few.
constexpr double least_slack = 1e-7;

/// Sums of squares over some rows, for each λ of each target.
struct Squares {
  Vector fitted;    ///< Of the residuals of the fit to all rows.
  Vector held_out;  ///< Of the errors e_i/(1 − h_i) of predicting each row from the others.
};

/// Turns closed forms into scores. Its matrices have the λ values of each target together.
class Tally {
 public:
  Tally(MemoryRows& rows, const std::vector<double>& lambdas, bool keep_residuals, std::vector<LeaveOneOut>& results)
      : rows_(rows), count_(std::ssize(lambdas)), results_(results), keep_(keep_residuals) {
    for (LeaveOneOut& result : results) {
      if (keep_) result.residuals.assign(count_ * rows.data().design->rows(), 0);
    }
  }

  /// For the sample's rows from `first` on: √w·e, and 1 − h for each λ. The result is `Squares::held_out`.
  [[nodiscard]] Vector hold_out(Index first, const ConstMatrixRef& residuals, const Matrix& slack) const {
    const Sample& sample = rows_.sample();
    const Index design_rows = rows_.data().design->rows();
    const Matrix growth = slack.cwiseInverse();
    const Vector least = slack.colwise().minCoeff();
    Vector squares(residuals.cols());
    for (Index c = 0; c < residuals.cols(); ++c) {
      const auto errors = residuals.col(c).cwiseProduct(growth.col(c % count_));
      squares[c] = least[c % count_] > 0 ? errors.squaredNorm() : infinity;
      for (Index i = 0; keep_ && i < errors.size(); ++i) {
        results_[c / count_].residuals[c % count_ * design_rows + sample.row(first + i)] =
            errors[i] / std::sqrt(sample.weight(first + i));
      }
    }
    return squares;
  }

  /// `room` is the sum of 1 − h for each λ.
  void finish(const Squares& squares, const Vector& room) const {
    const auto n = static_cast<double>(rows_.sample().size);
    const double weight = rows_.statistics().weight;
    for (Index c = 0; c < squares.held_out.size(); ++c) {
      LeaveOneOut& result = results_[c / count_];
      const double slack = room[c % count_] / n;
      result.mse.push_back(squares.held_out[c] / weight);
      result.gcv.push_back(slack > 0 ? squares.fitted[c] / weight / (slack * slack) : infinity);
      result.degrees_of_freedom.push_back(n - room[c % count_]);
    }
  }

 private:
  MemoryRows& rows_;
  Index count_;
  std::vector<LeaveOneOut>& results_;
  bool keep_;
};

Matrix filters_of(const Spectrum& spectrum, const std::vector<double>& lambdas) {
  Matrix filters(spectrum.basis().cols(), lambdas.size());
  for (Index k = 0; k < filters.cols(); ++k) filters.col(k) = spectrum.filter(lambdas[k]);
  return filters;
}

/// It need not be sound at every λ.
Spectrum spectrum_of(DualRidge& ridge, const Batch& batch) {
  const auto decompose = [&] {
    auto spectrum = Spectrum::of(ridge.matrix(), ridge.diagonal, middle_of(batch.shifts()));
    return spectrum ? std::move(*spectrum) : Spectrum::of(ridge.matrix(), ridge.diagonal, ridge.lift).value();
  };
  Spectrum spectrum = decompose();
  const auto sound = [&](double lambda) { return spectrum.condition(lambda) <= largest_sound_condition; };
  return std::ranges::all_of(batch.tasks[0].lambdas, sound) || !ridge.lift_dependent_rows() ? spectrum : decompose();
}

Spectrum spectrum_of(PrimalRidge& ridge, Rows& rows, const Batch& batch) {
  auto spectrum = Spectrum::of(ridge.matrix(), ridge.diagonal, middle_of(batch.shifts()));
  const auto sound = [&](double lambda) {
    return lambda == 0 || spectrum->condition(lambda) <= largest_sound_condition;
  };
  if (spectrum && std::ranges::all_of(batch.tasks[0].lambdas, sound)) return std::move(*spectrum);
  // A root needs a penalty on every term. One that is too faint to matter stands in for none.
  constexpr double faint = 1e-32;
  const double largest = std::ranges::max(batch.tasks[0].lambdas);
  Vector diagonal = ridge.diagonal;
  Indices unpenalised;
  for (Index k = 0; k < diagonal.size(); ++k) {
    if (diagonal[k] > 0) continue;
    diagonal[k] = faint * ridge.matrix()(k, k) / (largest > 0 ? largest : 1);
    unpenalised.push_back(ridge.terms[k]);
  }
  if (!unpenalised.empty() && !least_squares(rows, unpenalised).dependent.empty()) {
    fail("leave-one-out needs unpenalised terms that are independent; use folds instead");
  }
  return Spectrum::of_root(*ridge.root(), diagonal);
}

/// √w times the error at one row of fits to all the others, with the λ values of each target together.
Vector refit_without(MemoryRows& rows, Index position, const Options& options, const Batch& batch) {
  const Dataset::Contents& data = rows.data();
  const Index row = rows.sample().row(position);
  Indices others = index_range(0, data.design->rows());
  others.erase(others.begin() + row);
  MemoryRows rest(data, Sample::of(data.design->rows(), data.weights, &others), rows.intercept());
  std::vector<Task> tasks = batch.tasks;
  const double growth = rows.statistics().weight / rest.sample().total_weight();
  for (Task& task : tasks) task.lambdas = to_std(growth * as_vector(task.lambdas));
  Options exact = options;
  exact.solver = {};
  exact.penalty.l1_ratio = 0;
  const std::vector<Path> paths = solve(rest, tasks, exact);
  Vector x(batch.penalty.size());
  rows.design().read_rows({&row, 1}, rest.statistics().centre, x);
  std::vector<double> errors;
  for (Index t = 0; t < std::ssize(paths); ++t) {
    for (const Solution& solution : paths[t].solutions) {
      errors.push_back(data.y(row, t) - rest.statistics().y_centre[t] -
                       x(IndexSpan(solution.support)).dot(as_vector(solution.coefficients)));
    }
  }
  return as_vector(errors) * std::sqrt(rows.sample().weight(position));
}

/// With Z = X̃·basis, the leverage of row i is (w_i + Σ_k Z_ik²·filter_k)/W.
ShiftedSolutions score(PrimalRidge& ridge, MemoryRows& rows, const Options& options, const Batch& batch,
                       const Tally& tally) {
  const std::vector<double>& lambdas = batch.tasks[0].lambdas;
  const Spectrum spectrum = spectrum_of(ridge, rows, batch);
  ShiftedSolutions solved = solve_shifted(spectrum, ridge.right_sides, batch.shifts());
  ridge.improve(solved, batch);
  const Rows::Statistics& statistics = rows.statistics();
  const Design& design = rows.design();
  const Matrix filters = filters_of(spectrum, lambdas) / statistics.weight;
  const Index size = filters.rows();
  Matrix factors(size, size + solved.x.cols());
  factors << spectrum.basis(), solved.x;

  const bool solvable = solved.condition.allFinite();
  const Index height = factors.cols() > 2000 ? 96 : 480;  // A block's products should stay in cache.
  const Index blocks = (rows.sample().size + height - 1) / height;
  Matrix fitted(solved.x.cols(), blocks);
  Matrix held_out(solved.x.cols(), blocks);
  const Stage stage("leaving rows out", static_cast<double>(blocks));
  parallel_for(blocks, [&](Index b) {
    const Sample block = rows.sample().slice(b * height, std::min((b + 1) * height, rows.sample().size));
    Matrix z = design.multiply(block, statistics.centre, ridge.terms, factors);
    z.leftCols(size) = z.leftCols(size).cwiseAbs2();
    Matrix slack = -product(z.leftCols(size), filters);
    slack.colwise() += Vector(1 - block.roots().array().square() * (rows.intercept() ? 1 / statistics.weight : 0));
    const Matrix y = block.shifted(rows.data().y, statistics.y_centre);
    auto residuals = z.rightCols(solved.x.cols());
    for (Index c = 0; c < residuals.cols(); ++c) residuals.col(c) = y.col(c / filters.cols()) - residuals.col(c);
    fitted.col(b) = residuals.colwise().squaredNorm();
    for (Index i = 0; solvable && i < block.size; ++i) {
      if (slack.row(i).minCoeff() > least_slack) continue;
      residuals.row(i) = refit_without(rows, b * height + i, options, batch);
      slack.row(i).setOnes();
    }
    held_out.col(b) = tally.hold_out(b * height, residuals, slack);
    stage.advance();
  });
  Vector room = Vector::Constant(filters.cols(), static_cast<double>(rows.sample().size - (rows.intercept() ? 1 : 0)));
  for (Index k = 0; k < room.size(); ++k) room[k] -= spectrum.degrees_of_freedom(lambdas[k]);
  tally.finish({fitted.rowwise().sum(), solved.condition.array().isInf().select(infinity, held_out.rowwise().sum())},
               room);
  return solved;
}

/// The residual is λα and 1 − h is λ times the diagonal of (K + λ)⁻¹, so λ cancels and nothing else does.
/// A row that depends on others adds its part of the directions that no term fits to both.
ShiftedSolutions score(DualRidge& ridge, MemoryRows& rows, const Options& options, const Batch& batch,
                       const Tally& tally) {
  const std::vector<double>& lambdas = batch.tasks[0].lambdas;
  const Spectrum spectrum = spectrum_of(ridge, batch);
  ShiftedSolutions solved = solve_shifted(spectrum, ridge.right_sides, batch.shifts());
  Matrix slack = product(spectrum.basis().cwiseAbs2(), filters_of(spectrum, lambdas));
  const Vector taken = ridge.fitted.rowwise().squaredNorm();
  const Vector spare = ridge.unfitted.rowwise().squaredNorm();
  const Index count = slack.cols();
  for (Index k = 0; k < count; ++k) slack.col(k) -= (taken + spare) / (ridge.lift + lambdas[k]);
  Vector room = as_vector(lambdas).array() * slack.colwise().sum().transpose().array() + spare.sum();
  Matrix residuals = solved.x;
  Vector fitted(residuals.cols());
  for (Index c = 0; c < fitted.size(); ++c) {
    Vector whole = lambdas[c % count] * residuals.col(c);
    if (ridge.left_over.size() > 0) whole += ridge.left_over.col(c / count);
    fitted[c] = whole.squaredNorm();
    residuals.col(c) = (spare.array() > 0).select(whole, residuals.col(c));
  }
  for (Index i = 0; i < slack.rows(); ++i) {
    if (spare[i] > 0) slack.row(i) = slack.row(i).cwiseProduct(as_vector(lambdas).transpose()).array() + spare[i];
  }

  std::vector<double> unsound;
  for (Index k = 0; k < count; ++k) {
    if (!(solved.condition[k] <= largest_sound_condition)) unsound.push_back(lambdas[k]);
  }
  if (!unsound.empty() && slack.rows() > most_precise_terms) {
    fail("leave-one-out at lambda {} needs doubled precision, whose limit is {} rows; standardise, or use folds",
         unsound.front(), most_precise_terms);
  }
  if (!unsound.empty()) ridge.precise(batch).solve(unsound, true);
  for (Index c = 0; c < residuals.cols(); ++c) {
    const Index k = c % count;
    if (!std::ranges::contains(unsound, lambdas[k])) continue;
    const PreciseDualRidge::Solved& precise = ridge.precise(batch).at(lambdas[k]);
    residuals.col(c) = rounded(precise.alpha[c / count]);
    slack.col(k) = precise.resolved ? precise.slack : Vector::Zero(slack.rows());
    fitted[c] = (lambdas[k] * residuals.col(c)).squaredNorm();
    room[k] = lambdas[k] * slack.col(k).sum();
  }

  for (Index i = 0; i < slack.rows(); ++i) {
    if (1 - taken[i] > least_slack) continue;
    residuals.row(i) = refit_without(rows, i, options, batch);
    slack.row(i).setOnes();
  }
  tally.finish({fitted, tally.hold_out(0, residuals, slack)}, room);
  return solved;
}

/// Leaves each task with one λ, and its solution.
void keep_chosen(const Indices& chosen, Batch& batch, ShiftedSolutions& solved) {
  const Index count = std::ssize(batch.tasks[0].lambdas);
  if (chosen.size() != batch.tasks.size() || std::ranges::min(chosen) < 0 || std::ranges::max(chosen) >= count) {
    fail("choose must give a position from 0 to {} for each of the {} targets", count - 1, batch.tasks.size());
  }
  Indices columns;
  for (Index t = 0; t < std::ssize(chosen); ++t) {
    columns.push_back(t * count + chosen[t]);
    batch.tasks[t].lambdas = {batch.tasks[t].lambdas[chosen[t]]};
    batch.paths[t].solutions.resize(1);
  }
  solved = {solved.x(Eigen::all, columns), solved.condition(columns)};
}

}  // namespace

std::vector<LeaveOneOut> ridge_leave_one_out(const Dataset& given, const Options& asked, bool keep_residuals,
                                             const LambdaChooser& choose) {
  const Run run(asked.run);
  const auto [data, options, notices] = settle(given, asked);
  require_least_squares(options.family, "closed-form leave-one-out");
  if (options.grid.per_target) fail("leave-one-out scores every target on one grid, so per_target must be off");
  MemoryRows rows(data.contents(), options.fit_intercept);
  if (rows.sample().size < 2) fail("leave-one-out needs at least 2 rows, but the data has 1 sample");
  if (data.terms() + 1 < rows.sample().size) {
    check_gram_size(data.terms(), "leave-one-out");
    rows.gram();
  }
  const ElasticNet penalty(rows, options, 0);
  if (penalty.bounded()) fail("leave-one-out has no closed form with bounds; use folds instead");
  const std::vector<double> lambdas = make_grid(rows, 0, 0, options);
  std::vector<Task> tasks;
  for (Index target = 0; target < data.targets(); ++target) tasks.push_back({target, 0, lambdas});
  Batch batch(rows, penalty, std::move(tasks));

  std::vector<LeaveOneOut> results(data.targets(),
                                   {.approximate = options.standardize || !rows.terms().incomplete.empty()});
  const auto work_on = [&](auto side) {
    ShiftedSolutions solved = score(side, rows, options, batch, Tally(rows, lambdas, keep_residuals, results));
    if (choose) keep_chosen(choose(results), batch, solved);
    side.deliver(solved, options.solver, batch);
  };
  cost::ridge_is_dual(rows, penalty) ? work_on(DualRidge(rows, batch)) : work_on(PrimalRidge(rows, batch));
  for (Index t = 0; t < data.targets(); ++t) {
    results[t].path = std::move(batch.paths[t]);
    results[t].path.passes = rows.passes() + 1;
  }
  return results;
}

}  // namespace riata
