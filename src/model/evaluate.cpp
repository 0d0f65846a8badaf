#include "riata/evaluate.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/run.hpp"
#include "design/design.hpp"
#include "loss/loss.hpp"
#include "model/model.hpp"
#include "table/dataset.hpp"
#include "table/labels.hpp"

namespace riata {
namespace {

/// The rows of a test set that have a weight.
struct Outcomes {
  Eigen::ArrayXd actual;
  Eigen::ArrayXd predicted;
  Eigen::ArrayXd shares;  ///< Of the total weight.

  Outcomes(std::span<const double> all_actual, std::span<const double> all_predicted, std::span<const double> weights) {
    if (all_predicted.size() != all_actual.size() || (!weights.empty() && weights.size() != all_actual.size())) {
      fail("the test set has {} targets, {} predictions and {} weights", all_actual.size(), all_predicted.size(),
           weights.size());
    }
    Indices rows;
    for (Index row = 0; row < std::ssize(all_actual); ++row) {
      const double weight = weights.empty() ? 1 : weights[row];
      if (!(weight >= 0 && weight < infinity)) fail("the test set has the weight {}; it must be 0 or more", weight);
      if (weight > 0) rows.push_back(row);
    }
    if (rows.empty()) fail("no row of the test set has a target and a weight above 0");
    actual = as_vector(all_actual)(rows);
    predicted = as_vector(all_predicted)(rows);
    shares = weights.empty() ? Vector::Ones(actual.size()) : Vector(as_vector(weights)(rows));
    shares /= shares.sum();
  }

  [[nodiscard]] double mean(const Eigen::ArrayXd& values) const { return (shares * values).sum(); }
};

}  // namespace

std::vector<double> coded_targets(const Model& model, Column targets, Index rows_before) {
  return target_values(std::move(targets), checked_encoding(model).classes, {.before = rows_before});
}

/// Every metric of a test set is made here.
Evaluation evaluate(const Model& model, std::span<const double> actual, std::span<const double> predicted,
                    std::span<const double> weights) {
  const Outcomes test(actual, predicted, weights);
  Evaluation result{.rows = test.actual.size(),
                    .mse = test.mean((test.actual - test.predicted).square()),
                    .mae = test.mean((test.actual - test.predicted).abs())};
  const Eigen::ArrayXd shifted = test.actual - test.actual[0];  // A constant target then has a variance of exactly 0.
  const double variance = test.mean((shifted - test.mean(shifted)).square());
  result.r2 = variance > 0 ? 1 - result.mse / variance : undefined;
  if (model.transforms().log_target) result.log_mse = test.mean((test.actual.log() - test.predicted.log()).square());
  if (model.family == Family::binomial) {
    const auto owned = make_loss(model.family, model.loss);
    const Loss& loss = *owned;
    Vector eta(test.actual.size());
    for (Index i = 0; i < eta.size(); ++i) {
      if (const std::string_view rule = loss.broken_rule(test.actual[i]); !rule.empty()) {
        fail("the test set has the target {}; it must be {}", test.actual[i], rule);
      }
      eta[i] = loss.link(Vector::Constant(1, test.predicted[i]))[0];
    }
    result.deviance = 2 * loss.evaluate(loss.prepared({test.actual.matrix(), test.shares.matrix()}), eta).value;
    result.error_rate = test.mean((test.predicted > 0.5).select(1 - test.actual, test.actual));
  }
  return result;
}

Evaluation evaluate(const Model& model, const Dataset& data, const RunOptions& run) {
  const Run running(run);
  const Dataset::Contents& rows = data.contents();
  if (rows.encoding != model.encoding) fail("the test set is not in the model's terms; make it with Model::dataset");
  if (data.targets() != 1) fail("a test set has one target, and this has {}", data.targets());
  Vector actual = rows.y.col(0);
  const Vector predicted = means_of(model, linear_predictors(model, data)).col(0);
  if (model.transforms().log_target) actual = actual.array().exp();
  return evaluate(model, to_std(actual), to_std(predicted), to_std(rows.weights));
}

}  // namespace riata
