#include "riata/intervals.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "fit/solve.hpp"
#include "infer/basis.hpp"
#include "infer/distributions.hpp"
#include "model/matching.hpp"
#include "model/model.hpp"
#include "solve/direct/covariance_factor.hpp"

namespace riata {
namespace {

const CovarianceFactor& precision_of(const Model& model) {
  require_least_squares(model.family, "an interval");
  if (model.lambda > 0) {
    fail("intervals need an OLS model; a penalty biases the coefficients, so that the classical formulas do not hold");
  }
  if (!model.precision) {
    fail(
        "this model has no intervals: they need OLS by the default solver, with no bounds, more rows than terms "
        "and at most {} terms",
        CovarianceFactor::most_terms);
  }
  return *model.precision;
}

std::vector<bool> needed_columns(const Encoding& encoding, const Model& model, const Indices& terms) {
  std::vector<double> used = model.coefficients;
  for (const Index term : terms) used[term] = 1;
  return encoding.needed_columns(used);
}

Indices joined(Indices first, const Indices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void check_weights(std::span<const double> weights, Index rows) {
  if (!weights.empty() && std::ssize(weights) != rows) {
    fail("weights has {}, but there are {}", count_of(std::ssize(weights), "value"), count_of(rows, "row"));
  }
  for (const double weight : weights) {
    if (weight < 0 || !std::isfinite(weight)) fail("a weight is {}; each must be finite and not negative", weight);
  }
}

}  // namespace

struct IntervalPredictor::State {
  Model model;
  Interval kind;
  Encoding encoding;
  Indices terms;  ///< The independent ones, then the dependent ones.
  Matcher matcher;
  Vector centre;
  /// Takes a centred row and a 1 to its coordinates, and then to its breach of each dependence, in units of rounding.
  Matrix map;
  Index coordinates = 0;
  double reach = 0;  ///< t·σ
  Index rows_so_far = 0;
  Index undetermined = 0;
  bool assumed_weights = false;

  State(const Model& fitted, const IntervalOptions& options);
  void add_dependences(const CovarianceFactor& precision);
  Intervals around(const Design& design, std::span<const double> predictions, std::span<const double> weights);
};

IntervalPredictor::State::State(const Model& fitted, const IntervalOptions& options)
    : model(fitted),
      kind(options.kind),
      encoding(checked_encoding(fitted).spelled_out()),
      terms(joined(precision_of(fitted).basis, precision_of(fitted).dependent)),
      matcher(encoding, needed_columns(encoding, model, terms), fitted.conventions),
      centre(as_vector(model.fills) * (model.fit_intercept ? 1 : 0)) {
  check_confidence(options.confidence);
  const CovarianceFactor& precision = *model.precision;
  const Index k = std::ssize(precision.basis);
  const Matrix t = whitening(precision.lower, precision.weight, model.fit_intercept);
  coordinates = t.cols();
  map.setZero(std::ssize(terms) + 1, coordinates + std::ssize(precision.dependent));
  map.topLeftCorner(k, k) = t.topLeftCorner(k, k);
  if (model.fit_intercept) map(map.rows() - 1, k) = t(k, k);
  add_dependences(precision);

  const auto df = static_cast<double>(precision.rows - coordinates);
  if (df <= 0) fail("this model has no intervals: it has as many parameters as it had rows, so its noise is unknown");
  reach = t_critical(1 - options.confidence, df) * std::sqrt(precision.mse * precision.weight / df);
}

void IntervalPredictor::State::add_dependences(const CovarianceFactor& precision) {
  constexpr double least_breach = 1e-6;  // Of a standard deviation: more than single precision leaves.
  const Index k = std::ssize(precision.basis);
  const Matrix lower = precision.lower.triangularView<Eigen::Lower>();
  const Vector allowed = least_breach * lower.rowwise().norm() + 64 * epsilon * centre(precision.basis).cwiseAbs();
  for (Index d = 0; d < std::ssize(precision.dependent); ++d) {
    auto column = map.col(coordinates + d);
    column.head(k) = -precision.combination.col(d);
    column[k + d] = 1;
    const double own = least_breach * least_breach * std::abs(model.fills[precision.dependent[d]]);
    column /= std::max({allowed.dot(column.head(k).cwiseAbs()), own, std::numeric_limits<double>::min()});
  }
}

Intervals IntervalPredictor::State::around(const Design& design, std::span<const double> predictions,
                                           std::span<const double> weights) {
  const Index n = design.rows();
  check_weights(weights, n);
  assumed_weights |= weights.empty() && kind == Interval::prediction &&
                     model.precision->weight != static_cast<double>(model.precision->rows);
  Intervals result{std::vector<double>(n), std::vector<double>(n)};
  const Sample all{.size = n};
  RowMap(design, all, centre, terms, map).for_each_block([&](Index, Index first, const Matrix& z) {
    const Vector variances = z.topRows(coordinates).colwise().squaredNorm();
    const Vector breaches = z.bottomRows(z.rows() - coordinates).colwise().squaredNorm();
    for (Index i = 0, row = first; i < z.cols(); ++i, ++row) {
      const double noise = kind == Interval::confidence ? 0 : weights.empty() ? 1 : 1 / weights[row];
      const double half = breaches[i] > 1 ? undefined : reach * std::sqrt(variances[i] + noise);
      const bool logged = encoding.transforms.log_target;
      result.lower[row] = logged ? predictions[row] * std::exp(-half) : predictions[row] - half;
      result.upper[row] = logged ? predictions[row] * std::exp(half) : predictions[row] + half;
    }
  });
  rows_so_far += n;
  return result;
}

IntervalPredictor::IntervalPredictor(const Model& model, const IntervalOptions& options)
    : state_(std::make_unique<State>(model, options)) {}

IntervalPredictor::~IntervalPredictor() = default;

std::vector<ModelColumn> IntervalPredictor::columns() const {
  std::vector<ModelColumn> found = state_->model.columns();
  const std::vector<bool> needed = needed_columns(state_->encoding, state_->model, state_->terms);
  for (std::size_t column = 0; column < found.size(); ++column) found[column].needed = needed[column];
  return found;
}

Intervals IntervalPredictor::predict(const Table& batch, std::span<const double> weights, const RunOptions& options) {
  const Run run(options);
  if (batch.rows() == 0) return {};
  const std::vector<Cells> cells = state_->matcher.read(batch, {.before = state_->rows_so_far});
  const Model& model = state_->model;
  Intervals result = state_->around(*table_design(model, batch), model.predict(batch).values, weights);
  for (const Cells& column : cells) {
    for (std::size_t row = 0; row < column.levels.size(); ++row) {
      if (column.levels[row] == Cells::unknown) result.lower[row] = result.upper[row] = undefined;
    }
  }
  state_->undetermined += as_vector(result.lower).array().isNaN().count();
  return result;
}

Intervals IntervalPredictor::predict(const MatrixView& x, std::span<const double> weights, const RunOptions& options) {
  const Run run(options);
  const Model& model = state_->model;
  const std::vector<double> predictions = model.predict(x).values;
  Intervals result = state_->around(*array_design(*model.encoding, x), predictions, weights);
  state_->undetermined += as_vector(result.lower).array().isNaN().count();
  return result;
}

Notices IntervalPredictor::notices() const {
  Notices lines;
  if (state_->undetermined > 0) {
    lines.push_back({"no_interval",
                     fmt::format("There is no interval for {}, with an unseen level or a combination of values that "
                                 "the training rows say nothing about.",
                                 count_of(state_->undetermined, "row")),
                     {{"rows", state_->undetermined}}});
  }
  if (state_->assumed_weights) {
    lines.emplace_back(
        "unit_weights",
        "The model was fitted with weights, and none were given here; intervals are for rows of weight 1.");
  }
  return lines;
}

}  // namespace riata
