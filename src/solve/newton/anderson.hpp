#pragma once

#include <deque>

#include "solve/newton/local_model.hpp"

namespace riata {

/// Anderson's acceleration (1965) of the steps by one kept model at one λ. Of the latest points it takes the affine
/// combination whose step is shortest in the Hessian's norm. While no sign changes that is the minimal residual method
/// with the Hessian as its preconditioner, so it makes up for a Hessian that is stale without touching its factor.
class Anderson {
 public:
  /// The result is the plain step's target.
  const Vector& add(LocalModel& model, const Point& point, double lambda);
  /// Empty with only one point.
  [[nodiscard]] Vector combined(LocalModel& model, double lambda) const;
  void clear() { history_.clear(); }

 private:
  struct Entry {
    Vector at;
    Vector gradient;
    double loss = 0;
    LocalModel::Proposal proposal;
  };

  std::deque<Entry> history_;
};

}  // namespace riata
