#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"
#include "data/view.hpp"
#include "linalg/product.hpp"
#include "riata/cross_validation.hpp"
#include "select/grid.hpp"
#include "solve/direct.hpp"

namespace riata {
namespace {

/// With a leverage this near 1, the closed form has cancelled, and the row is left out in earnest. The leverages add
/// up to at most the number of terms, so such rows are few.
constexpr double least_slack = 1e-7;

/// Adds up, for each λ and target, the errors e_i/(1 − h_i) of predicting each row from the others.
class Tally {
 public:
  Tally(const DataView& rows, const Batch& batch, bool keep_residuals, std::vector<LeaveOneOut>& results)
      : sample_(rows.sample()), design_rows_(rows.data().design->rows()), results_(results), keep_(keep_residuals) {
    for (LeaveOneOut& result : results) {
      if (keep_) result.residuals.assign(batch.lambdas.size() * design_rows_, 0);
    }
  }

  /// For the sample's rows from `first` on: √w·e, with the targets of each λ together, and 1 − h for each λ.
  /// The result is the weighted sum of squares for each column of `residuals`.
  [[nodiscard]] Vector add(Index first, const Matrix& residuals, const Matrix& slack) const {
    const Index targets = std::ssize(results_);
    Vector squares(residuals.cols());
    Vector held_out(residuals.rows());
    for (Index c = 0; c < residuals.cols(); ++c) {
      const auto room = slack.col(c / targets).array();
      held_out = residuals.col(c).array() / room;
      squares[c] = room.minCoeff() > 0 ? held_out.squaredNorm() : infinity;
      for (Index i = 0; keep_ && i < held_out.size(); ++i) {
        results_[c % targets].residuals[c / targets * design_rows_ + sample_.row(first + i)] =
            held_out[i] / std::sqrt(sample_.weight(first + i));
      }
    }
    return squares;
  }

 private:
  const Sample& sample_;
  Index design_rows_;
  std::vector<LeaveOneOut>& results_;
  bool keep_;
};

struct Sums {
  Vector squares;  ///< For each λ and target.
  Vector freedom;  ///< For each λ.
};

Matrix filters_of(const Spectrum& spectrum, const std::vector<double>& lambdas) {
  Matrix filters(spectrum.basis().cols(), lambdas.size());
  for (Index k = 0; k < filters.cols(); ++k) filters.col(k) = spectrum.filter(lambdas[k]);
  return filters;
}

/// From the side's matrix where that holds enough digits at every λ, and else from a root of it.
template <class Side>
Spectrum spectrum_of(Side& side, const std::vector<double>& lambdas) {
  auto spectrum = Spectrum::of(side.matrix, side.diagonal, middle_of(lambdas));
  const auto sound = [&](double lambda) {
    return lambda == 0 || spectrum->condition(lambda) <= largest_sound_condition;
  };
  if (!(spectrum && std::ranges::all_of(lambdas, sound)) && (side.diagonal.array() > 0).all()) {
    return Spectrum::of_root(*side.root(), side.diagonal);
  }
  if (!spectrum) fail("leave-one-out needs unpenalised terms that are independent; use folds instead");
  return std::move(*spectrum);
}

/// √w times the error at one row of fits to all the others, with the targets of each λ together.
Vector refit_without(DataView& rows, Index position, const Options& options, const Batch& batch) {
  const Dataset::Contents& data = rows.data();
  const Index row = rows.sample().row(position);
  Indices others = index_range(0, data.design->rows());
  others.erase(others.begin() + row);
  DataView rest(data, Sample::of(data.design->rows(), data.weights, &others), rows.intercept());
  const std::vector<double> lambdas =
      to_std(as_vector(batch.lambdas) * rows.statistics().weight / rest.sample().total_weight());
  std::vector<Task> tasks;
  for (const Index target : batch.targets) tasks.push_back({target, 0, lambdas});
  Options exact = options;
  exact.solver = {};
  exact.penalty.l1_ratio = 0;
  const std::vector<Path> paths = solve(rest, tasks, exact);
  Vector x(batch.penalty.size());
  rows.design().read_rows({&row, 1}, rest.statistics().centre, x);
  Vector errors(lambdas.size() * paths.size());
  for (Index c = 0; c < errors.size(); ++c) {
    const Index t = c % std::ssize(paths);
    const Solution& solution = paths[t].solutions[c / std::ssize(paths)];
    errors[c] = data.y(row, batch.targets[t]) - rest.statistics().y_centre[batch.targets[t]] -
                x(IndexSpan(solution.support)).dot(as_vector(solution.coefficients));
  }
  return errors * std::sqrt(rows.sample().weight(position));
}

/// With Z = X̃·basis, the leverage of row i is (w_i + Σ_k Z_ik²·filter_k)/W.
Sums on_terms(DataView& rows, const Options& options, Batch& batch, const Tally& tally) {
  PrimalRidge ridge(rows, batch);
  const Spectrum spectrum = spectrum_of(ridge, batch.lambdas);
  ShiftedSolutions solved = solve_shifted(spectrum, ridge.right_sides, batch.lambdas);
  ridge.deliver(solved, options.solver, batch);
  const Source::Statistics& statistics = rows.statistics();
  const Design& design = rows.design();
  const Matrix filters = filters_of(spectrum, batch.lambdas) / statistics.weight;
  const Index size = filters.rows();
  const Index targets = std::ssize(batch.targets);
  Matrix factors(size, size + solved.x.cols());
  factors << spectrum.basis(), solved.x;

  const bool solvable = solved.condition.allFinite();
  constexpr Index height = 480;
  const Index blocks = (rows.sample().size + height - 1) / height;
  Matrix squares(solved.x.cols(), blocks);
  const Stage stage("leaving rows out", static_cast<double>(blocks));
  parallel_for(blocks, [&](Index b) {
    const Sample block = rows.sample().slice(b * height, std::min((b + 1) * height, rows.sample().size));
    Matrix z = design.multiply(block, statistics.centre, ridge.terms, factors);
    z.leftCols(size) = z.leftCols(size).cwiseAbs2();
    Matrix slack = -product(z.leftCols(size), filters);
    slack.colwise() += Vector(1 - block.roots().array().square() * (rows.intercept() ? 1 / statistics.weight : 0));
    const Matrix y = block.shifted(rows.data().y, statistics.y_centre);
    Matrix residuals(block.size, solved.x.cols());
    for (Index c = 0; c < residuals.cols(); ++c) residuals.col(c) = y.col(batch.targets[c % targets]) - z.col(size + c);
    for (Index i = 0; solvable && i < block.size; ++i) {
      if (slack.row(i).minCoeff() > least_slack) continue;
      residuals.row(i) = refit_without(rows, b * height + i, options, batch);
      slack.row(i).setOnes();
    }
    squares.col(b) = tally.add(b * height, residuals, slack);
    stage.advance();
  });
  Sums sums{squares.rowwise().sum(), Vector(filters.cols())};
  for (Index k = 0; k < filters.cols(); ++k) {
    sums.freedom[k] = spectrum.degrees_of_freedom(batch.lambdas[k]) + (rows.intercept() ? 1 : 0);
    if (std::isinf(solved.condition[k])) sums.squares.segment(k * targets, targets).fill(infinity);
  }
  return sums;
}

/// The residual is λα and 1 − h is λ times the diagonal of (K + λ)⁻¹, so λ cancels and nothing else does.
Sums on_rows(DataView& rows, const Options& options, Batch& batch, const Tally& tally) {
  DualRidge ridge(rows, batch);
  const Spectrum spectrum = spectrum_of(ridge, batch.lambdas);
  const ShiftedSolutions solved = solve_shifted(spectrum, ridge.right_sides, batch.lambdas);
  Matrix slack = product(spectrum.basis().cwiseAbs2(), filters_of(spectrum, batch.lambdas));
  const Vector shares = rows.sample().roots().cwiseAbs2() / rows.statistics().weight;
  Vector freedom(slack.cols());
  for (Index k = 0; k < slack.cols(); ++k) {
    if (rows.intercept()) slack.col(k) -= shares / (ridge.lift + batch.lambdas[k]);
    if (std::isinf(solved.condition[k])) slack.col(k).setZero();
    freedom[k] = static_cast<double>(slack.rows()) - batch.lambdas[k] * slack.col(k).sum();
  }
  const Vector squares = tally.add(0, solved.x, slack);
  ridge.deliver(solved, options.solver, batch);
  return {squares, freedom};
}

}  // namespace

std::vector<LeaveOneOut> ridge_leave_one_out(const Dataset& data, const Options& options, bool keep_residuals) {
  const Run run(options.run);
  validate(options, data.terms());
  DataView rows(data.contents(), options.fit_intercept);
  const auto n = static_cast<double>(rows.sample().size);
  if (n < 2) fail("leave-one-out needs at least 2 rows, but the data has 1 sample");
  if (data.terms() + 1 < rows.sample().size) {
    check_gram_size(data.terms(), "leave-one-out");
    rows.gram();
  }
  const Penalty penalty(rows, options, 0);
  if (penalty.bounded()) fail("leave-one-out has no closed form with bounds; use folds instead");
  Batch batch{penalty, index_range(0, data.targets()), make_grid(rows, 0, 0, options), {}};
  for (const Index target : batch.targets) {
    batch.paths.push_back(empty_path(rows, target, 0));
    batch.paths.back().solutions.resize(batch.lambdas.size());
  }

  std::vector<LeaveOneOut> results(data.targets());
  const Tally tally(rows, batch, keep_residuals, results);
  const Sums sums = (DualRidge::applies(rows, penalty) ? on_rows : on_terms)(rows, options, batch, tally);
  for (Index t = 0; t < data.targets(); ++t) {
    LeaveOneOut& result = results[t];
    result.path = std::move(batch.paths[t]);
    result.path.passes = rows.passes() + 1;
    result.degrees_of_freedom = to_std(sums.freedom);
    result.approximate = options.standardize || !rows.terms().incomplete.empty();
    for (Index k = 0; k < sums.freedom.size(); ++k) {
      result.mse.push_back(sums.squares[k * data.targets() + t] / rows.statistics().weight);
      const double slack = 1 - sums.freedom[k] / n;
      result.gcv.push_back(slack > 0 ? result.path.solutions[k].training_mse / (slack * slack) : infinity);
    }
  }
  return results;
}

}  // namespace riata
