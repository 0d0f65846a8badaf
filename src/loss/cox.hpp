#pragma once

#include "loss/loss.hpp"

namespace riata {

/// Rows by stratum and by falling time, so that those at risk at any time are a run from their stratum's start.
struct RiskSets {
  /// The positions [begin, end) of `order` join the risk set at a time with events. Those from `events` on have one.
  struct Time {
    Index begin = 0;
    Index events = 0;
    Index end = 0;
    bool opens_stratum = false;
    double weight = 0;  ///< Of the events.
  };

  Indices order;  ///< It leaves out rows that are censored before their stratum's first event.
  std::vector<Time> times;
  Index events = 0;

  explicit RiskSets(const Response& response);
};

/// The partial likelihood at one η. With d events at a time, Breslow's has the whole risk set as the denominator of
/// each. Efron's takes l/d of the events' own risk off the l-th, and gives each their mean weight.
class PartialLikelihood final : public Curvature {
 public:
  /// The response is prepared.
  PartialLikelihood(const Response& response, const ConstVectorRef& eta, Ties ties);

  /// Minus its logarithm, less the least value that this could have.
  [[nodiscard]] double value() const { return value_; }
  /// A row for each event, in the order of the risk sets: the mean of t over its denominator, by risk.
  [[nodiscard]] Matrix risk_means(const ConstMatrixRef& t) const;
  /// For each row, the sum over events of v times the row's share of the event's denominator and the event's weight.
  /// With v = 1 it is `diagonal`: the row's weight times its expected number of events.
  [[nodiscard]] Vector risk_shares(const ConstVectorRef& v) const;
  /// For each time of the risk sets, the logarithm of the step in the cumulative hazard of a row whose η is 0.
  [[nodiscard]] Vector log_hazards() const;

  [[nodiscard]] Matrix pooled(const ConstMatrixRef& t) const override;
  [[nodiscard]] Matrix times(const ConstMatrixRef& change) const override;

 private:
  /// The share of the events' own risk that event l of a time leaves out.
  [[nodiscard]] double spent(const RiskSets::Time& time, Index l) const;

  std::shared_ptr<const RiskSets> sets_;
  Ties ties_;
  Index rows_;
  double value_ = 0;
  /// Risks are held over e^peak, where a time's peak is the largest η at risk then, so that none overflows.
  Vector peaks_;
  Vector rescales_;      ///< For each time: e^(the last peak − its own), or 0 at a stratum's start.
  Vector risks_;         ///< For each position: its weight times e^(η − the peak at which it joins).
  Vector denominators_;  ///< For each event.
  Vector weights_;       ///< For each event.
};

std::unique_ptr<const Loss> make_cox_loss(const LossOptions& options);

}  // namespace riata
