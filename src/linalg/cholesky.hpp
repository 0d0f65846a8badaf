#pragma once

#include <functional>

#include "linalg/types.hpp"

namespace riata {

/// The factor L of H[members, members] + diag(shifts) = LLᵀ, for a set of members that changes.
class Cholesky {
 public:
  /// A pivot below this share of its diagonal entry is mostly rounding: the column depends on those before it.
  static constexpr double least_pivot = 1e-11;

  /// Gives H[rows, columns].
  using Entries = std::function<Matrix(IndexSpan rows, IndexSpan columns)>;

  [[nodiscard]] Index size() const { return std::ssize(members_); }
  [[nodiscard]] const Indices& members() const { return members_; }
  [[nodiscard]] const std::vector<double>& shifts() const { return shifts_; }
  /// Only its lower triangle has meaning.
  [[nodiscard]] ConstMatrixRef lower() const { return storage_.topLeftCorner(size(), size()); }

  /// Adds the candidates in order, each with its shift, and returns those that were refused as dependent.
  /// With `force`, a dependent one joins with its shift raised just enough.
  Indices append(const Entries& h, IndexSpan candidates, std::span<const double> shifts, bool force = false);
  Indices append_from(const ConstMatrixRef& h, IndexSpan candidates, std::span<const double> shifts,
                      bool force = false);
  /// Removes the members at some ascending positions, by Givens rotations.
  void remove(IndexSpan positions);
  void clear();

  /// x ← L⁻¹x. Entries before `first` already hold their results.
  void forward(double* x, Index first = 0) const;
  /// x ← L⁻ᵀx
  void backward(double* x) const;
  /// x ← (LLᵀ)⁻¹x
  void solve(double* x) const {
    forward(x);
    backward(x);
  }

 private:
  void reserve(Index capacity);
  void append_block(const Entries& h, IndexSpan candidates, const double* shifts, bool force, Indices& refused);

  Matrix storage_;
  Indices members_;
  std::vector<double> shifts_;
};

}  // namespace riata
