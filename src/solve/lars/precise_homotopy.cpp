#include "solve/lars/precise_homotopy.hpp"

#include <algorithm>

namespace riata {

PreciseHomotopy::PreciseHomotopy(const PreciseLoss& loss, const ElasticNet& penalty, double ridge_lambda, bool drops)
    : loss_(loss),
      penalty_(penalty),
      drops_(drops),
      factor_(loss, ridge_lambda * penalty.l2()),
      signs_(Vector::Zero(penalty.size())),
      dependent_(penalty.size()) {
  for (const Index j : penalty.free_terms()) {
    if (penalty.l1()[j] == 0) dependent_[j] = factor_.append(j).has_value();
  }
  find_stretch();
}

bool PreciseHomotopy::apply(const Event<Doubled>& event) {
  if (event.sign == 0) {
    factor_.keep([&](Index j) { return j != event.term; });
    dependent_.assign(dependent_.size(), false);
  } else if (factor_.append(event.term)) {
    dependent_[event.term] = true;
    return false;
  }
  signs_[event.term] = event.sign;
  find_stretch();
  return true;
}

void PreciseHomotopy::find_stretch() {
  active_signs_ = signs_(active());
  base_ = factor_.cholesky().solve(loss_.xy()(active()));
  direction_ = factor_.cholesky().solve(doubled(penalty_.l1()(active()).cwiseProduct(active_signs_)));
  waiting_ = penalty_.free_terms();
  std::erase_if(waiting_, [&](Index j) { return std::ranges::contains(active(), j); });
  const DoubledMatrix crossing = loss_.gram()(active(), waiting_);
  level_ = loss_.xy()(waiting_) - column_dots(crossing, base_);
  slope_ = column_dots(crossing, direction_);
}

}  // namespace riata
