#pragma once

#include <unordered_map>

#include "linalg/cholesky.hpp"
#include "solve/lars/stretch.hpp"

namespace riata {

/// Follows the lasso's solution from knot to knot as λ falls, updating each `Stretch` from the one before.
class Homotopy {
 public:
  /// The ridge term stays at its value for `ridge_lambda`. Without `drops`, it is least angle regression.
  Homotopy(Rows& rows, Index target, const ElasticNet& penalty, double ridge_lambda, bool drops);

  using Real = double;

  /// The first change of the active set at or below `lambda`, and above `end`.
  [[nodiscard]] Event<double> next_event(double lambda, double end) const {
    return stretch().next_event(lambda, end, {penalty_, deviations_, dependent_, y_deviation_, drops_, 1});
  }
  /// False if the term could not enter, because it depends on the active ones.
  bool apply(const Event<double>& event);

  [[nodiscard]] const Indices& active() const { return factor_.members(); }
  /// Of the active terms, at a λ of the current stretch.
  [[nodiscard]] Vector coefficients(double lambda) const { return stretch().coefficients(lambda, drops_); }
  /// The Gram matrix has had the digits for the path so far.
  [[nodiscard]] bool is_sound() const;

 private:
  [[nodiscard]] Stretch<double> stretch() const {
    return {active(), signs_.data(), base_.data(), direction_.data(), waiting_, level_.data(), slope_.data()};
  }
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
  double least_pivot_ = 1;  ///< Of all so far, as a share of its term's deviation. A refusal counts as 0.

  Indices waiting_;
  Vector level_;
  Vector slope_;
  std::vector<bool> dependent_;                 ///< Refused since the last term left.
  std::unordered_map<Index, Vector> foreseen_;  ///< Gram columns of terms that may soon enter.
};

}  // namespace riata
