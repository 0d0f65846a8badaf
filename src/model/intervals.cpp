#include "riata/intervals.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "infer/basis.hpp"
#include "infer/distributions.hpp"
#include "infer/families.hpp"
#include "loss/loss.hpp"
#include "model/matching.hpp"
#include "model/model.hpp"
#include "solve/direct/covariance_factor.hpp"
#include "table/encode.hpp"

namespace riata {
namespace {

const CovarianceFactor& precision_of(const Model& model) {
  if (!is_row_wise(model.family) || model.family == Family::huber)
    fail("a {} model has no intervals", family_name(model.family));
  if (model.lambda > 0) {
    fail("intervals need an {} model; a penalty biases the coefficients, so that the classical formulas do not hold",
         model.family == Family::gaussian ? "OLS" : "unpenalised");
  }
  if (!model.precision) {
    fail(
        "this model has no intervals: they need a converged fit by the default solver, with no bounds, more complete "
        "rows than terms and at most {} terms, and a streamed fit has them only by least squares with no missing "
        "number",
        CovarianceFactor::most_terms);
  }
  return *model.precision;
}

/// The fit that the intervals are centred on.
Model centre_of(Model model) {
  const Vector& coefficients = precision_of(model).coefficients;
  if (coefficients.size() == 0) return model;
  model.coefficients = to_std(coefficients.head(coefficients.size() - 1));
  model.intercept = coefficients[coefficients.size() - 1];
  return model;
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
  Predictor own;  ///< This and the next give η.
  Predictor centred;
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
  template <class Batch>
  Intervals around(const Design& design, const Batch& batch, std::span<const double> weights);
};

IntervalPredictor::State::State(const Model& fitted, const IntervalOptions& options)
    : model(fitted),
      kind(options.kind),
      encoding(checked_encoding(fitted).spelled_out()),
      terms(joined(precision_of(fitted).basis, precision_of(fitted).dependent)),
      matcher(encoding, needed_columns(encoding, model, terms), fitted.conventions),
      own(model, {.kind = PredictionKind::link, .roles = options.roles}),
      centred(centre_of(model), {.kind = PredictionKind::link, .roles = options.roles}),
      centre(as_vector(model.fills) * (model.fit_intercept ? 1 : 0)) {
  check_confidence(options.confidence);
  if (kind == Interval::prediction && model.family != Family::gaussian) {
    fail("a {} model has confidence intervals of its means, but no prediction intervals", family_name(model.family));
  }
  const CovarianceFactor& precision = *model.precision;
  if (precision.centre.size() > 0) centre = precision.centre;
  const Index k = std::ssize(precision.basis);
  const Matrix t = whitening(precision.lower, precision.weight, model.fit_intercept);
  coordinates = t.cols();
  map.setZero(std::ssize(terms) + 1, coordinates + std::ssize(precision.dependent));
  map.topLeftCorner(k, k) = t.topLeftCorner(k, k);
  if (model.fit_intercept) map(map.rows() - 1, k) = t(k, k);
  add_dependences(precision);

  reach = t_critical(1 - options.confidence, infinity);
  if (!has_scale(model.family)) return;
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
    const double alone = least_breach * least_breach * std::abs(model.fills[precision.dependent[d]]);
    column /= std::max({allowed.dot(column.head(k).cwiseAbs()), alone, std::numeric_limits<double>::min()});
  }
}

template <class Batch>
Intervals IntervalPredictor::State::around(const Design& design, const Batch& batch, std::span<const double> weights) {
  const Index n = design.rows();
  check_weights(weights, n);
  assumed_weights |= weights.empty() && kind == Interval::prediction &&
                     model.precision->weight != static_cast<double>(model.precision->rows);
  const std::vector<double> predictions = own.predict(batch);
  const std::vector<double> centres = model.precision->coefficients.size() > 0 ? centred.predict(batch) : predictions;
  Vector lower(n);
  Vector upper(n);
  const Sample all{.size = n};
  RowMap(design, all, centre, terms, map).for_each_block([&](Index, Index first, const Matrix& z) {
    const Vector variances = z.topRows(coordinates).colwise().squaredNorm();
    const Vector breaches = z.bottomRows(z.rows() - coordinates).colwise().squaredNorm();
    for (Index i = 0, row = first; i < z.cols(); ++i, ++row) {
      const double noise = kind == Interval::confidence ? 0 : weights.empty() ? 1 : 1 / weights[row];
      const double half = breaches[i] > 1 ? undefined : reach * std::sqrt(variances[i] + noise);
      lower[row] = std::min(centres[row] - half, predictions[row]);
      upper[row] = std::max(centres[row] + half, predictions[row]);
    }
  });
  rows_so_far += n;
  return {to_std(means_of(model, lower).col(0)), to_std(means_of(model, upper).col(0))};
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
  std::vector<Cells> cells = state_->matcher.read(batch, {.before = state_->rows_so_far});
  // A model of format 1 must predict as it did: a missing number gets the interval of its fill. It has no ranges.
  if (std::ranges::all_of(state_->model.encoding->ranges, &Extent::empty)) {
    std::erase_if(cells, [](const Cells& column) { return column.levels.empty(); });
  }
  const Model& model = state_->model;
  Intervals result = state_->around(*table_design(model, batch), batch, weights);
  for (const Index row : filled_rows(cells, batch.rows())) result.lower[row] = result.upper[row] = undefined;
  state_->undetermined += as_vector(result.lower).array().isNaN().count();
  return result;
}

Intervals IntervalPredictor::predict(const MatrixView& x, std::span<const double> weights, const RunOptions& options) {
  const Run run(options);
  const Model& model = state_->model;
  Intervals result = state_->around(*array_design(*model.encoding, x), x, weights);
  state_->undetermined += as_vector(result.lower).array().isNaN().count();
  return result;
}

Notices IntervalPredictor::notices() const {
  Notices lines;
  if (state_->undetermined > 0) {
    lines.push_back(
        {"no_interval",
         fmt::format("There is no interval for {}, with a missing number, an unseen level or a combination of "
                     "values that the training rows say nothing about.",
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
