#pragma once

#include "solve/lars/stretch.hpp"
#include "solve/precise/squared_loss.hpp"

namespace riata {

/// A `Homotopy` in doubled precision, which finds each stretch afresh. The loss must have all the terms.
class PreciseHomotopy {
 public:
  PreciseHomotopy(const PreciseLoss& loss, const ElasticNet& penalty, double ridge_lambda, bool drops);

  using Real = Doubled;

  [[nodiscard]] Event<Doubled> next_event(Doubled lambda, double end) const {
    return stretch().next_event(lambda, end,
                                {penalty_, loss_.deviations(), dependent_, loss_.y_deviation(), drops_, epsilon});
  }
  bool apply(const Event<Doubled>& event);
  [[nodiscard]] const Indices& active() const { return factor_.members(); }
  [[nodiscard]] Vector coefficients(Doubled lambda) const { return stretch().coefficients(lambda, drops_); }

 private:
  [[nodiscard]] Stretch<Doubled> stretch() const {
    return {active(), active_signs_.data(), base_.data(), direction_.data(), waiting_, level_.data(), slope_.data()};
  }
  void find_stretch();

  const PreciseLoss& loss_;
  const ElasticNet& penalty_;
  bool drops_;
  PreciseFactor factor_;
  Vector signs_;  ///< Of every term.
  std::vector<bool> dependent_;
  Vector active_signs_;
  DoubledVector base_;
  DoubledVector direction_;
  Indices waiting_;
  DoubledVector level_;
  DoubledVector slope_;
};

}  // namespace riata
