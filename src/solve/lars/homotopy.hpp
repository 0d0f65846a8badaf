#pragma once

#include <unordered_map>

#include "linalg/cholesky.hpp"
#include "penalty/elastic_net.hpp"

namespace riata {

/// Follows the lasso's solution from knot to knot as λ falls (Efron, Hastie, Johnstone and Tibshirani, 2004).
///
/// Between knots, the active terms have β(λ) = base − λ·direction, and the waiting ones the correlations
/// level + λ·slope. Holding both at λ = 0, rather than stepping, keeps small knots exact beside large ones.
class Homotopy {
 public:
  /// The ridge term stays at its value for `ridge_lambda`. Without `drops`, it is least angle regression.
  Homotopy(Rows& rows, Index target, const ElasticNet& penalty, double ridge_lambda, bool drops);

  struct Event {
    double lambda = 0;
    Index term = -1;  ///< −1 if the path reaches its end first.
    double sign = 0;  ///< Of the term that enters, or 0 for one that leaves.
  };

  /// The first change of the active set at or below `lambda`, and above `end`.
  [[nodiscard]] Event next_event(double lambda, double end) const;
  /// False if the term could not enter, because it depends on the active ones.
  bool apply(const Event& event);

  [[nodiscard]] const Indices& active() const { return factor_.members(); }
  /// Of the active terms, at a λ of the current stretch.
  [[nodiscard]] Vector coefficients(double lambda) const;

 private:
  [[nodiscard]] Vector line_at(double lambda) const { return as_vector(base_) - lambda * as_vector(direction_); }
  bool enter(Index term, double sign);
  void leave(Index term);
  /// The term's column of the Gram matrix.
  Vector gram_column(Index term);
  /// H[waiting, active]·v
  [[nodiscard]] Vector waiting_times(const Vector& v) const;

  Rows& rows_;
  const ElasticNet& penalty_;
  double ridge_lambda_;
  bool drops_;
  Vector xy_;
  Vector deviations_;
  double y_deviation_;

  std::vector<double> signs_;  ///< This and the next three follow the factor's order.
  std::vector<double> base_;
  std::vector<double> direction_;
  std::vector<Vector> crossing_;  ///< H[waiting, term]
  Cholesky factor_;

  Indices waiting_;
  Vector level_;
  Vector slope_;
  std::vector<bool> dependent_;                 ///< Refused since the last term left.
  std::unordered_map<Index, Vector> foreseen_;  ///< Gram columns of terms that may soon enter.
};

}  // namespace riata
