#pragma once

#include "solve/quadratic/quadratic.hpp"

namespace riata {

/// Terms that keep their signs and stay within their bounds, while the others rest. There the objective is a plain
/// quadratic, with Hessian A = H[terms, terms] + diag(ridge).
class Face {
 public:
  /// A term at a kink or a bound takes the side on which the objective falls.
  void open(Quadratic& quadratic, const ElasticNet& penalty, double lambda, IndexSpan terms);

  [[nodiscard]] Index size() const { return std::ssize(terms_); }
  [[nodiscard]] const Indices& terms() const { return terms_; }
  /// Of all the quadratic's terms.
  [[nodiscard]] const Vector& beta() const { return beta_; }
  /// Of the objective, so that a Newton step d solves Ad = −gradient.
  [[nodiscard]] auto gradient() const { return gradient_.head(size()); }
  [[nodiscard]] auto ridge() const { return ridge_.head(size()); }

  /// How many terms would pass an edge on the whole step d.
  [[nodiscard]] Index crossings(const Vector& d) const;

  /// Moves along d, given Ad, as far as helps. Terms that meet an edge stop there and leave the face; the result is
  /// the positions that they had.
  const Indices& advance(const ConstVectorRef& d, const ConstVectorRef& ad);

  /// Hands the new β to the quadratic.
  void close() { quadratic_->assign(beta_); }

 private:
  /// The step length·d with the terms that would cross an edge stopped on it.
  struct Projection {
    Indices positions;
    Indices terms;
    Vector correction;  ///< What is added to length·d at those terms.
  };

  [[nodiscard]] double edge(Index k, double direction) const { return direction > 0 ? high_[k] : low_[k]; }
  [[nodiscard]] double reach(Index k, double direction) const;
  [[nodiscard]] Projection project(const ConstVectorRef& d, double length) const;
  [[nodiscard]] double gain(const ConstVectorRef& d, const ConstVectorRef& ad, double length,
                            const Projection& projection) const;
  void drop_stopped();

  Quadratic* quadratic_ = nullptr;
  Indices terms_;
  Indices stopped_;
  Vector beta_;
  Vector gradient_;  ///< This and the rest have an entry per position, and room to spare.
  Vector ridge_;
  Vector low_;
  Vector high_;
};

}  // namespace riata
