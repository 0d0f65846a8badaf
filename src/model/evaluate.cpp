#include "riata/evaluate.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "loss/metrics.hpp"
#include "model/model.hpp"
#include "model/new_roles.hpp"
#include "select/assessment.hpp"
#include "table/dataset.hpp"
#include "table/observations.hpp"

namespace riata {
namespace {

/// Of the predicted means. The targets are in their own units.
void add_errors(const Model& model, const Response& test, const Matrix& eta, Evaluation& result) {
  const auto squares = make_loss(Family::gaussian, {});
  const auto error = [&](Metric metric, const Matrix& y, const Matrix& predicted) {
    return measure(metric, *squares, squares->prepared({y, test.weights}), predicted);
  };
  const Matrix means = means_of(model, eta);
  const double mse = result.mse.emplace(error(Metric::mse, test.y, means));
  if (model.family == Family::binomial) return;
  result.mae = error(Metric::mae, test.y, means);
  const Eigen::ArrayXd shifted = test.y.array() - test.y(0, 0);  // A constant target then has a variance of exactly 0.
  const double variance = test.weights.dot((shifted - test.weights.dot(shifted.matrix())).square().matrix());
  result.r2 = variance > 0 ? 1 - mse / variance : undefined;
  if (model.transforms().log_target) result.log_mse = error(Metric::mse, test.y.array().log(), eta);
}

/// Every score of a test set is made here. Its weights are positive or absent, and its targets in their own units.
Evaluation score(const Model& model, Response test, const Matrix& eta) {
  if (eta.rows() == 0) fail("no row of the test set has a target and a weight above 0");
  if (test.weights.size() == 0) test.weights.setOnes(eta.rows());
  const double total_weight = test.weights.sum();
  test.weights /= total_weight;
  Evaluation result{.rows = eta.rows()};
  if (model.family != Family::multinomial && model.family != Family::cox) add_errors(model, test, eta, result);
  if (model.transforms().log_target) test.y = test.y.array().log();
  const auto loss = make_loss(model.family, model.loss);
  const Response prepared = loss->prepared(std::move(test));
  // The logarithm of a target of 0 or less leaves nothing to draw.
  if (prepared.y.allFinite()) result.assessment = assess(*loss, prepared, eta, total_weight, model.classes());
  if (model.family == Family::gaussian) return result;
  const auto if_suited = [&](Metric metric) {
    return suits(metric, model.family) ? std::optional(measure(metric, *loss, prepared, eta)) : std::nullopt;
  };
  result.deviance = if_suited(Metric::deviance);
  result.error_rate = if_suited(Metric::error_rate);
  result.auc = if_suited(Metric::auc);
  if (model.family == Family::cox) result.concordance = if_suited(Metric::concordance);
  return result;
}

void check_range(const Model& model, std::span<const double> targets, const RowNumbers& rows) {
  const auto loss = make_loss(model.family, model.loss);
  for (Index row = 0; row < std::ssize(targets); ++row) {
    if (const std::string_view rule = loss->broken_rule(targets[row]); !rule.empty())
      fail("the test set has the target {} in row {}; it must be {}", targets[row], rows.of(row), rule);
  }
}

}  // namespace

struct Evaluator::State {
  Model model;
  Encoding encoding;  ///< That of the model, less the logarithm of the target.
  Roles roles;
  Observations seen;
  std::vector<double> links;
};

Evaluator::Evaluator(const Model& model, const Roles& roles)
    : state_(std::make_unique<State>(model, checked_encoding(model))) {
  state_->encoding.transforms.log_target = false;
  state_->roles = outcome_roles(model, roles);
}

Evaluator::~Evaluator() = default;

void Evaluator::add(const Table& batch, std::span<const double> links) {
  const Index outputs = state_->model.outputs();
  if (std::ssize(links) != batch.rows() * outputs)
    fail("the batch has {}, but {}", count_of(batch.rows(), "row"), count_of(std::ssize(links), "link"));
  Observations& seen = state_->seen;
  const Observations found = observe_roles(batch, state_->roles, state_->encoding, seen.table_rows);
  check_range(state_->model, found.y, found.row_numbers());
  for (const auto field :
       {&Observations::y, &Observations::weights, &Observations::offset, &Observations::event, &Observations::strata})
    (seen.*field).append_range(found.*field);
  for (Index i = 0; i < found.rows(); ++i)
    state_->links.append_range(links.subspan((found.input_rows.empty() ? i : found.input_rows[i]) * outputs, outputs));
  seen.table_rows += batch.rows();
}

Evaluation Evaluator::result() const {
  const Observations& seen = state_->seen;
  return score(state_->model,
               {.y = as_vector(seen.y),
                .weights = as_vector(seen.weights),
                .offset = as_vector(seen.offset),
                .event = as_vector(seen.event),
                .strata = as_vector(seen.strata)},
               as_vector(state_->links).reshaped(state_->model.outputs(), seen.rows()).transpose());
}

Evaluation evaluate(const Model& model, const Dataset& data, const RunOptions& run) {
  const Run running(run);
  const Dataset::Contents& rows = data.contents();
  if (rows.encoding != model.encoding) fail("the test set is not in the model's terms; make it with Model::dataset");
  if (data.targets() != 1) fail("a test set has one target, and this has {}", data.targets());
  if (checked_encoding(model).strata && rows.strata.size() == 0)
    fail("the model needs the rows' strata; give {}", spell_option("strata"));
  Indices present;
  Indices input_rows;
  for (Index row = 0; row < rows.y.rows(); ++row) {
    if (rows.weights.size() > 0 && rows.weights[row] == 0) continue;
    present.push_back(row);
    input_rows.push_back(rows.input_rows.empty() ? row : rows.input_rows[row]);
  }
  const auto of_present = [&](const Vector& values) { return values.size() == 0 ? values : Vector(values(present)); };
  Vector actual = rows.y(present, 0);
  if (model.transforms().log_target) actual = actual.array().exp();
  check_range(model, to_std(actual), {.kept = input_rows});
  return score(model,
               {.y = actual,
                .weights = of_present(rows.weights),
                .offset = of_present(rows.offset),
                .event = of_present(rows.event),
                .strata = of_present(rows.strata)},
               linear_predictors(model, data)(present, Eigen::all));
}

}  // namespace riata
