#pragma once

#include <map>
#include <optional>

#include "linalg/types.hpp"

namespace riata {

/// One system (A + λ·diag(d))·x = b, where b is a column of a matrix B.
struct Shift {
  Index column = 0;
  double lambda = 0;
};

/// The positions of the shifts that have each λ.
std::map<double, Indices> by_lambda(std::span<const Shift> shifts);

/// The geometric middle of the positive λ values, or 0.
double middle_of(std::span<const Shift> shifts);

/// (A + λ·diag(d))⁻¹ = basis·diag(filter(λ))·basisᵀ for every λ, from one eigendecomposition.
/// A is positive semi-definite and d is not negative.
class Spectrum {
 public:
  /// Most accurate near λ = `anchor`. Empty if the matrix is singular there.
  static std::optional<Spectrum> of(const ConstMatrixRef& a, const Vector& d, double anchor);

  /// For A = rootᵀ·root and positive d. It is slower, but serves where A itself has lost its small eigenvalues.
  static Spectrum of_root(Matrix root, const Vector& d);

  [[nodiscard]] const Matrix& basis() const { return basis_; }
  [[nodiscard]] Vector filter(double lambda) const { return (fixed_ + lambda * growing_).cwiseInverse(); }
  /// Of the matrix at λ, as this decomposition sees it. Infinite where it is singular.
  [[nodiscard]] double condition(double lambda) const;
  /// Some digits of the inverse are known at this λ.
  [[nodiscard]] bool resolves(double lambda) const {
    return (from_root_ && lambda > 0) || condition(lambda) * epsilon < 1;
  }
  /// trace((A + λD)⁻¹A)
  [[nodiscard]] double degrees_of_freedom(double lambda) const { return fixed_.dot(filter(lambda)); }

 private:
  Matrix basis_;  ///< It turns A into diag(fixed), and D into diag(growing).
  Vector fixed_;
  Vector growing_;
  double basis_condition_ = 1;
  bool from_root_ = false;
};

struct ShiftedSolutions {
  Matrix x;          ///< A column for each shift.
  Vector condition;  ///< For each shift. Where it is infinite, x is zero.
};

ShiftedSolutions solve_shifted(const Spectrum& spectrum, const Matrix& b, std::span<const Shift> shifts);
/// By Cholesky factors for a few λ, or by the spectrum for many.
ShiftedSolutions solve_shifted(const ConstMatrixRef& a, const Vector& d, const Matrix& b,
                               std::span<const Shift> shifts);

}  // namespace riata
