#pragma once

#include "linalg/doubled.hpp"
#include "penalty/iterate.hpp"
#include "rows/rows.hpp"

namespace riata {

/// The squared loss over some terms, as a Gram matrix in doubled precision that was summed afresh from the rows.
/// Its vectors have an entry for each of those terms.
class PreciseLoss {
 public:
  /// Nothing if the rows cannot be read again, or the terms are too many.
  static std::optional<PreciseLoss> of(Rows& rows, Index target, Indices terms);

  [[nodiscard]] const Indices& terms() const { return terms_; }
  [[nodiscard]] const DoubledMatrix& gram() const { return gram_; }
  [[nodiscard]] const DoubledVector& xy() const { return xy_; }
  [[nodiscard]] const Vector& deviations() const { return deviations_; }
  [[nodiscard]] double y_deviation() const { return std::sqrt(std::max(y_squares_.high, 0.0)); }
  /// What may be left of each column, as a deviation, when it depends on others by the `RankRule`.
  [[nodiscard]] const Vector& noise() const { return noise_; }

  [[nodiscard]] DoubledVector gradient(const DoubledVector& beta) const { return column_dots(gram_, beta) - xy_; }
  [[nodiscard]] Doubled value(const DoubledVector& beta, const DoubledVector& gradient) const {
    return (y_squares_ - dot(beta, xy_ - gradient)) * 0.5;
  }
  /// Of the gradient, per unit of deviation.
  [[nodiscard]] double rounding(const Vector& beta) const {
    return epsilon * gradient_rounding(y_deviation(), beta, deviations_);
  }
  [[nodiscard]] Doubled intercept(const DoubledVector& beta) const { return y_centre_ - dot(centre_, beta); }

 private:
  Indices terms_;
  DoubledMatrix gram_;
  DoubledVector xy_;
  Doubled y_squares_;
  DoubledVector centre_;
  Doubled y_centre_;
  Vector deviations_;
  Vector noise_;
};

/// The Cholesky factor of A = H[members, members] + diag(ridge), for members that change.
class PreciseFactor {
 public:
  /// `ridge` has an entry for each of the loss's terms.
  PreciseFactor(const PreciseLoss& loss, Vector ridge) : loss_(&loss), ridge_(std::move(ridge)) {}

  [[nodiscard]] const Indices& members() const { return members_; }
  [[nodiscard]] const Vector& ridge() const { return ridge_; }
  [[nodiscard]] const DoubledCholesky& cholesky() const { return cholesky_; }

  /// A term's column is a combination of the members', but for a rest that is no more than their noise.
  struct Dependence {
    DoubledVector combination;
    double noise = 0;
  };

  /// Adds a term, unless it depends on the members.
  std::optional<Dependence> append(Index term);
  /// The members that pass the test stay.
  void keep(const std::function<bool(Index)>& test);

 private:
  const PreciseLoss* loss_;
  Vector ridge_;
  Indices members_;
  DoubledCholesky cholesky_;
};

}  // namespace riata
