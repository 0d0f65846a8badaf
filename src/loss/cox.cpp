#include "loss/cox.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace riata {
namespace {

bool has_event(const Response& response, Index row) { return response.event.size() == 0 || response.event[row] != 0; }

class Cox final : public Loss {
 public:
  explicit Cox(const LossOptions& options) : Loss(Family::cox, options) {}

  [[nodiscard]] bool is_sum() const override { return false; }
  [[nodiscard]] bool has_level() const override { return false; }

  [[nodiscard]] Response prepared(Response response) const override {
    response.risk_sets = std::make_shared<const RiskSets>(response);
    return response;
  }

  Sums differentiate(const Response& response, Index /*first*/, MatrixRef eta) const override {
    const PartialLikelihood likelihood(response, eta.col(0), options().ties);
    Sums sums{.value = likelihood.value(), .peak_curvature = 1, .pearson = infinity};
    for (Index i = 0; i < eta.rows(); ++i) {
      const double expected = likelihood.diagonal(i, 0) / response.weights[i];
      const double error = expected - (has_event(response, i) ? 1 : 0);
      eta(i, 0) = response.weights[i] * error;
      sums.error_squares += eta(i, 0) * error;
      sums.peak_curvature = std::max(sums.peak_curvature, expected);
    }
    return sums;
  }

  [[nodiscard]] std::unique_ptr<Curvature> curvature(const Response& response,
                                                     const ConstMatrixRef& eta) const override {
    return std::make_unique<PartialLikelihood>(response, eta.col(0), options().ties);
  }

  [[nodiscard]] Vector deviances(const Response& response, const ConstMatrixRef& eta) const override {
    Vector values = curvature(response, eta)->diagonal.cwiseQuotient(response.weights);
    for (Index i = 0; i < values.size(); ++i) values[i] -= has_event(response, i) ? 1 + std::log(values[i]) : 0;
    return 2 * values.cwiseMax(0);
  }

  [[nodiscard]] Vector link(const Vector& means) const override { return means.array().log(); }
  [[nodiscard]] Matrix inverse_link(const ConstMatrixRef& eta) const override {
    return eta.unaryExpr([](double value) { return std::exp(value); });
  }
  [[nodiscard]] std::string_view broken_rule(double y) const override { return y >= 0 ? "" : "a time of 0 or more"; }
};

}  // namespace

RiskSets::RiskSets(const Response& response) {
  const auto stratum = [&](Index row) { return response.strata.size() > 0 ? response.strata[row] : 0; };
  const auto key = [&](Index row) { return std::tuple(stratum(row), -response.y(row, 0), has_event(response, row)); };
  Indices sorted = index_range(0, response.y.rows());
  std::ranges::stable_sort(sorted, {}, key);
  Index joined = 0;  // The rows of `order` that some risk set has.
  bool opens = true;
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    const Index row = sorted[k];
    if (k > 0 && stratum(row) != stratum(sorted[k - 1])) {
      order.resize(joined);
      opens = true;
    }
    order.push_back(row);
    if (!has_event(response, row)) continue;
    if (k == 0 || key(row) != key(sorted[k - 1])) {
      times.push_back({.begin = joined, .events = std::ssize(order) - 1, .opens_stratum = std::exchange(opens, false)});
    }
    times.back().end = joined = std::ssize(order);
    times.back().weight += response.weights[row];
    ++events;
  }
  order.resize(joined);
}

PartialLikelihood::PartialLikelihood(const Response& response, const ConstVectorRef& eta, Ties ties)
    : sets_(response.risk_sets),
      ties_(ties),
      rows_(eta.size()),
      peaks_(sets_->times.size()),
      rescales_(sets_->times.size()),
      risks_(sets_->order.size()),
      denominators_(sets_->events),
      weights_(sets_->events) {
  const Indices& order = sets_->order;
  double at_risk = 0;
  Index event = 0;
  for (Index k = 0; k < peaks_.size(); ++k) {
    const RiskSets::Time& time = sets_->times[k];
    const double last_peak = time.opens_stratum ? -infinity : peaks_[k - 1];
    double peak = last_peak;
    for (Index at = time.begin; at < time.end; ++at) peak = std::max(peak, eta[order[at]]);
    peaks_[k] = peak;
    rescales_[k] = peak == last_peak ? 1 : std::exp(last_peak - peak);
    double others = at_risk * rescales_[k];
    double own = 0;
    for (Index at = time.begin; at < time.end; ++at) {
      const Index row = order[at];
      risks_[at] = response.weights[row] * std::exp(eta[row] - peak);
      (at < time.events ? others : own) += risks_[at];
      if (at >= time.events) value_ += response.weights[row] * (peak - eta[row]);
    }
    // Each denominator is measured against its value where the events have one η and all the risk.
    const Index count = time.end - time.events;
    for (Index l = 0; l < count; ++l, ++event) {
      const double left = 1 - spent(time, l);
      denominators_[event] = others + left * own;
      weights_[event] = time.weight / static_cast<double>(count);
      value_ += weights_[event] * std::log(denominators_[event] / (left * time.weight));
    }
    at_risk = others + own;
  }
  value_ = std::abs(value_);
  diagonal = risk_shares(Vector::Ones(sets_->events));
}

double PartialLikelihood::spent(const RiskSets::Time& time, Index l) const {
  return ties_ == Ties::efron && l > 0 ? static_cast<double>(l) / static_cast<double>(time.end - time.events) : 0;
}

Matrix PartialLikelihood::risk_means(const ConstMatrixRef& t) const {
  Matrix means(sets_->events, t.cols());
  for (Index column = 0; column < t.cols(); ++column) {
    const double* values = t.col(column).data();
    double at_risk = 0;
    Index event = 0;
    for (Index k = 0; k < peaks_.size(); ++k) {
      const RiskSets::Time& time = sets_->times[k];
      double others = at_risk * rescales_[k];
      double own = 0;
      for (Index at = time.begin; at < time.events; ++at) others += risks_[at] * values[sets_->order[at]];
      for (Index at = time.events; at < time.end; ++at) own += risks_[at] * values[sets_->order[at]];
      for (Index l = 0; l < time.end - time.events; ++l, ++event) {
        means(event, column) = (others + (1 - spent(time, l)) * own) / denominators_[event];
      }
      at_risk = others + own;
    }
  }
  return means;
}

Vector PartialLikelihood::risk_shares(const ConstVectorRef& v) const {
  Vector shares = Vector::Zero(rows_);
  double earlier = 0;  // The sum over earlier times, per unit of risk.
  Index event = sets_->events;
  for (Index k = peaks_.size() - 1; k >= 0; --k) {
    const RiskSets::Time& time = sets_->times[k];
    double of_others = earlier;
    double of_own = earlier;
    for (Index l = time.end - time.events - 1; l >= 0; --l) {
      --event;
      const double step = weights_[event] * v[event] / denominators_[event];
      of_others += step;
      of_own += (1 - spent(time, l)) * step;
    }
    for (Index at = time.begin; at < time.end; ++at) {
      shares[sets_->order[at]] = risks_[at] * (at < time.events ? of_others : of_own);
    }
    earlier = of_others * rescales_[k];
  }
  return shares;
}

Vector PartialLikelihood::log_hazards() const {
  Vector logs(peaks_.size());
  Index event = 0;
  for (Index k = 0; k < logs.size(); ++k) {
    const Index count = sets_->times[k].end - sets_->times[k].events;
    logs[k] = std::log(weights_[event] * denominators_.segment(event, count).cwiseInverse().sum()) - peaks_[k];
    event += count;
  }
  return logs;
}

Matrix PartialLikelihood::pooled(const ConstMatrixRef& t) const {
  Matrix means = risk_means(t);
  const Vector roots = weights_.cwiseSqrt();
  means.array().colwise() *= roots.array();
  return means;
}

Matrix PartialLikelihood::times(const ConstMatrixRef& change) const {
  return diagonal.cwiseProduct(change) - risk_shares(risk_means(change).col(0));
}

std::unique_ptr<const Loss> make_cox_loss(const LossOptions& options) { return std::make_unique<Cox>(options); }

}  // namespace riata
