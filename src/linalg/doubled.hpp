#pragma once

#include "linalg/types.hpp"
#include "simd/doubled.hpp"

template <>
struct Eigen::NumTraits<riata::simd::Doubled> : Eigen::GenericNumTraits<riata::simd::Doubled> {};

/// Linear algebra with 32 digits. A Gram matrix then holds all that QR of the rows would, at some ten times the cost.
namespace riata {

using simd::Doubled;
using DoubledVector = Eigen::Matrix<Doubled, Eigen::Dynamic, 1>;
using DoubledMatrix = Eigen::Matrix<Doubled, Eigen::Dynamic, Eigen::Dynamic>;

DoubledVector doubled(const ConstVectorRef& values);
Vector rounded(const DoubledVector& values);

inline Doubled dot(const DoubledVector& a, const DoubledVector& b) { return simd::dot(a.data(), b.data(), a.size()); }

/// Aᵀv
DoubledVector column_dots(const DoubledMatrix& a, const DoubledVector& v);
/// Both triangles of `sum` gain AᵀA, on all threads.
void add_gram(const DoubledMatrix& a, DoubledMatrix& sum);

/// The factor L of A = LLᵀ, which grows by a row at a time.
class DoubledCholesky {
 public:
  /// What one more row and column of A would add to L.
  struct Border {
    DoubledVector row;
    Doubled pivot_squared;
  };

  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  /// `column` has the new column's entries with the earlier ones.
  [[nodiscard]] Border border(DoubledVector column, Doubled diagonal) const;
  /// Its pivot must be positive.
  void append(Border border);
  /// Keeps the leading rows.
  void truncate(Index count) { rows_.resize(count); }

  /// L⁻¹x, for an x that is zero before `first`.
  [[nodiscard]] DoubledVector forward(DoubledVector x, Index first = 0) const;
  /// L⁻ᵀx
  [[nodiscard]] DoubledVector backward(DoubledVector x) const;
  [[nodiscard]] DoubledVector solve(DoubledVector x) const { return backward(forward(std::move(x))); }
  /// An estimate for L with its rows scaled to unit length.
  [[nodiscard]] double condition() const;

 private:
  std::vector<DoubledVector> rows_;
};

}  // namespace riata
