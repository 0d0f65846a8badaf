#include "solve/stochastic/risk.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/run.hpp"
#include "linalg/product.hpp"

namespace riata::descent {
namespace {

/// With a link, the curvature changes by up to e to the power of the change in η. So a row's is taken as no less than
/// would keep a Newton step on that row alone this short.
constexpr double longest_move = 2;

/// Rows that are all fitted far better than this would make the rate overflow.
constexpr double least_curvature = 1e-100;

/// A row for each output, and a column for each term and perhaps the level.
auto by_term(const Vector& parameters, Index outputs) {
  return Eigen::Map<const Matrix>(parameters.data(), outputs, parameters.size() / outputs);
}

/// Of the target, or of each class's indicator.
Vector output_means(const Response& response, Index outputs) {
  if (outputs == 1) return response.y.transpose() * response.weights;
  Vector shares = Vector::Zero(outputs);
  for (Index i = 0; i < response.y.rows(); ++i) shares[static_cast<Index>(response.y(i, 0))] += response.weights[i];
  return shares;
}

}  // namespace

Risk::Risk(RowSums& rows, const Rows::Statistics& statistics, Index target, const Loss* loss, bool intercept)
    : rows_(rows),
      statistics_(statistics),
      loss_(loss),
      outputs_(loss != nullptr ? loss->outputs() : 1),
      levels_(loss != nullptr && intercept ? outputs_ : 0),
      workers_(thread_count()) {
  const bool has_link = loss != nullptr && loss->family() != Family::huber;
  if (!has_link && statistics.y_squares[target] > 0) unit_ = std::sqrt(statistics.y_squares[target]);
}

Vector Risk::variances() const {
  Vector result = Vector::Ones(coefficients() + levels_);
  result.head(coefficients()) = statistics_.curvature.transpose().replicate(outputs_, 1).reshaped();
  return result;
}

void Risk::fill(Response& response, IndexSpan rows, std::span<const double> weights) const {
  const auto of_row = [](const double* values) { return [values](Index row) { return values[row]; }; };
  response.weights = as_vector(weights);
  response.y.resize(std::ssize(rows), 1);
  std::ranges::transform(rows, response.y.data(), of_row(rows_.y()));
  if (rows_.offset() != nullptr) {
    response.offset.resize(std::ssize(rows));
    std::ranges::transform(rows, response.offset.data(), of_row(rows_.offset()));
  }
  response = loss_->prepared(std::move(response));
}

Response Risk::whole_response() const {
  const Sample& sample = rows_.sample();
  const Vector weights = sample.weights.size() > 0 ? sample.weights : Vector::Ones(sample.size);
  Response response;
  fill(response, sample.rows.empty() ? index_range(0, sample.size) : sample.rows, to_std(weights / rows_.weight()));
  return response;
}

const Vector& Risk::gradient(std::span<const Visit> visits, Index count, const Vector& at,
                             const EvaluatedPoint* anchor) {
  if (is_quadratic()) {
    if (anchor == nullptr) return rows_.gradient(visits, count, at);
    scratch_ = at - anchor->beta;
    return rows_.curve(visits, count, scratch_);
  }
  const Index p = rows_.terms();
  slopes_.resize(p, (anchor != nullptr ? 2 : 1) * outputs_);
  slopes_.leftCols(outputs_) = by_term(at, outputs_).leftCols(p).transpose();
  if (anchor != nullptr) slopes_.rightCols(outputs_) = by_term(anchor->beta, outputs_).leftCols(p).transpose();
  for (Worker& worker : workers_) {
    worker.sums = {};
    worker.level_gradient.setZero(levels_);
  }
  const auto differentiate = [&](const Response& response, const Vector& point, MatrixRef eta) {
    if (levels_ > 0) eta.rowwise() += point.tail(levels_).transpose();
    if (response.offset.size() > 0) eta.colwise() += response.offset;
    return loss_->differentiate(response, 0, eta);
  };
  const auto derivatives = [&](Index task, const Chunk& chunk, Matrix& products) {
    Worker& worker = workers_[task];
    fill(worker.response, std::span(chunk.rows).first(chunk.count), std::span(chunk.weights).first(chunk.count));
    worker.sums += differentiate(worker.response, at, products.leftCols(outputs_));
    if (anchor != nullptr) {
      differentiate(worker.response, anchor->beta, products.rightCols(outputs_));
      products.leftCols(outputs_) -= products.rightCols(outputs_);
    }
    worker.level_gradient += products.leftCols(levels_).colwise().sum().transpose();
  };
  const Vector& sum = rows_.gradient(visits, count, slopes_, outputs_, std::ref(derivatives));
  scratch_.resize(at.size());
  Eigen::Map<Matrix>(scratch_.data(), outputs_, p) = Eigen::Map<const Matrix>(sum.data(), p, outputs_).transpose();
  scratch_.tail(levels_).setZero();
  for (const Worker& worker : workers_) scratch_.tail(levels_) += worker.level_gradient;
  return scratch_;
}

EvaluatedPoint Risk::evaluate(Vector parameters) {
  if (is_quadratic()) return rows_.evaluate(std::move(parameters));
  Vector slope = gradient(rows_.in_order(), std::ssize(rows_.in_order()), parameters, nullptr) / rows_.weight();
  Loss::Sums sums;
  for (const Worker& worker : workers_) sums += worker.sums;
  const double loss = std::isfinite(sums.value) && slope.allFinite() ? sums.value / rows_.weight() : infinity;
  return {std::move(parameters), std::move(slope), loss, sums.pearson / rows_.weight()};
}

Matrix Risk::predictors(const Vector& at, const Response& response) {
  const auto slopes = by_term(at, outputs_).leftCols(rows_.terms());
  Matrix eta = slopes.isZero(0) ? Matrix::Zero(rows_.size(), outputs_) : rows_.multiply(slopes.transpose());
  if (levels_ > 0) eta.rowwise() += at.tail(levels_).transpose();
  if (response.offset.size() > 0) eta.colwise() += response.offset;
  return eta;
}

Vector Risk::curvatures_at(const Response& response, const Matrix& eta, const Matrix& gradient) const {
  // Huber's second derivative jumps. These are the weights of the squared loss that touches his from above.
  if (loss_->family() == Family::huber)
    return (loss_->options().threshold.value_or(infinity) / (eta - response.y).array().abs()).min(1);
  const std::unique_ptr<Curvature> second = loss_->curvature(response, eta);
  Vector largest = second->diagonal.rowwise().maxCoeff();
  // Among classes, no eigenvalue is above the largest probability, nor above twice the largest diagonal entry.
  if (outputs_ > 1)
    largest = largest.cwiseMin(2 * (second->diagonal - second->coupling.cwiseAbs2()).rowwise().maxCoeff());
  return largest.cwiseMax(gradient.cwiseAbs().rowwise().maxCoeff() / longest_move).cwiseQuotient(response.weights);
}

void Risk::measure(const Vector& at) {
  if (is_quadratic()) return;
  const Response response = whole_response();
  const Matrix eta = predictors(at, response);
  curvatures_ = curvatures_at(response, eta, loss_->evaluate(response, eta).gradient).cwiseMax(least_curvature);
  mean_curvature_ = response.weights.dot(curvatures_);
}

Vector Risk::with_levels(Vector coefficients, Evidence evidence) {
  if (levels_ == 0) return coefficients;
  Vector parameters = Vector::Zero(coefficients.size() + levels_);
  parameters.head(coefficients.size()) = coefficients;
  const Response response = whole_response();
  Matrix eta = predictors(parameters, response);
  Vector means = output_means(response, outputs_);
  const bool one_sided = loss_->can_separate() &&
                         (means.minCoeff() == 0 || (loss_->family() == Family::binomial && response.y.minCoeff() == 1));
  if (one_sided && evidence == Evidence::partial) {
    // One more unit of weight, at η = 0.
    means += (loss_->inverse_link(Matrix::Zero(1, outputs_)).transpose() - means) / (rows_.weight() + 1);
  }
  auto levels = parameters.tail(levels_);
  levels = loss_->link(means) - inner_product(eta, response.weights);
  eta.rowwise() += levels.transpose();

  constexpr int most_steps = 50;
  constexpr double worthwhile = 1e-5;  // Of the loss. The descent does the rest.
  for (int steps = 0; steps < most_steps && !one_sided; ++steps) {
    const Loss::Evaluation found = loss_->evaluate(response, eta);
    const Vector slope = found.gradient.colwise().sum();
    const Vector step = -slope / response.weights.dot(curvatures_at(response, eta, found.gradient));
    if (!step.allFinite() || -slope.dot(step) <= worthwhile * found.value) break;
    levels += step;
    eta.rowwise() += step.transpose();
  }
  return parameters;
}

Solution solution_at(const Vector& parameters, const Vector& centre, Index outputs, double lambda, double loss) {
  const auto values = by_term(parameters, outputs);
  Vector intercepts = values.cols() > centre.size() ? Vector(values.rightCols(1)) : Vector::Zero(outputs);
  Solution solution{.lambda = lambda, .training_mse = undefined, .deviance = 2 * loss};
  for (Index j = 0; j < centre.size(); ++j) {
    if (values.col(j).isZero(0)) continue;
    solution.support.push_back(j);
    solution.coefficients.append_range(std::span(values.col(j).data(), outputs));
    intercepts -= centre[j] * values.col(j);
  }
  solution.intercept = intercepts[0];
  if (outputs > 1) solution.intercepts = to_std(intercepts);
  return solution;
}

std::unique_ptr<const Loss> loss_to_descend(const Options& options) {
  if (options.family == Family::gaussian) return nullptr;
  std::unique_ptr<const Loss> loss = make_loss(options.family, options.loss);
  if (!loss->is_sum()) {
    fail("gradient descent needs a loss that is a sum over rows, and that of {} is not",
         spell_option("family", family_name(options.family)));
  }
  if (options.loss.joint_scale)
    fail("gradient descent takes Huber's threshold as fixed, so it cannot fit the scale too");
  if (options.descent.start == Start::ridge || options.descent.start == Start::ols)
    fail("{} can be ridge or ols only for least squares", option_name("start"));
  return loss;
}

}  // namespace riata::descent
