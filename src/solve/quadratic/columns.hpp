#pragma once

#include "base/run.hpp"
#include "rows/sparse_terms.hpp"
#include "simd/vectors.hpp"
#include "solve/quadratic/quadratic.hpp"

namespace riata {

/// The two stores of some columns of X̃ that a residual quadratic is built on. Column j is its entries less an
/// offset times √w. `add` adds entries alone, and returns the offsets that go with them; `sum` is entries·√w.
/// `squares` and `add_weighted` take each entry times its row's d.

class DenseColumns {
 public:
  DenseColumns(Rows& rows, IndexSpan terms, const Matrix* gathered = nullptr);

  [[nodiscard]] double cost(Index /*j*/) const { return static_cast<double>(values_.rows()); }
  [[nodiscard]] double dot(Index j, const double* r) const { return simd::dot(&values_(0, j), r, values_.rows()); }
  double add(IndexSpan columns, const double* factors, double* r) const;
  [[nodiscard]] double squares(Index j, const double* d) const;
  void add_weighted(Index j, double factor, const double* d, double* r) const;
  static void fetch(Index /*j*/) {}
  [[nodiscard]] static double sum(Index /*j*/) { return 0; }
  [[nodiscard]] Matrix cross(IndexSpan left, IndexSpan right) const;
  [[nodiscard]] cost::Step costs(IndexSpan columns) const;

 private:
  Matrix own_;
  const Matrix& values_;
};

class SparseColumns {
 public:
  SparseColumns(Rows& rows, IndexSpan terms);

  [[nodiscard]] double cost(Index j) const { return cost::sparse_entry * static_cast<double>(x_.lines[j].size + 8); }
  [[nodiscard]] double dot(Index j, const double* r) const { return x_.lines[j].dot(r); }
  double add(IndexSpan columns, const double* factors, double* r) const;
  [[nodiscard]] double squares(Index j, const double* d) const;
  void add_weighted(Index j, double factor, const double* d, double* r) const;
  /// Starts to load a column. Short ones end before the processor has noticed them.
  void fetch(Index j) const {
    constexpr Index head = 64;
    const SparseLine& line = x_.lines[j];
    for (Index k = 0; k < std::min(line.size, head); k += 8) __builtin_prefetch(line.values + k);
    for (Index k = 0; k < std::min(line.size, head); k += 16) __builtin_prefetch(line.indices + k);
  }
  [[nodiscard]] double sum(Index j) const { return weight_ * x_.offsets[j]; }
  [[nodiscard]] Matrix cross(IndexSpan left, IndexSpan right) const;
  [[nodiscard]] cost::Step costs(IndexSpan columns) const;

 private:
  Index rows_;
  double weight_;
  SparseTerms x_;
};

/// The boundaries of runs of some columns that cost about the same, one for each task.
template <class Cost>
Indices share_out(IndexSpan columns, const Cost& cost) {
  if (free_thread_count() == 1) return {0, std::ssize(columns)};
  double total = 0;
  for (const Index j : columns) total += cost(j);
  const auto tasks = static_cast<double>(task_count(total));
  Indices bounds{0};
  double done = 0;
  for (Index k = 0; static_cast<double>(bounds.size()) < tasks && k < std::ssize(columns); ++k) {
    done += cost(columns[k]);
    if (done * tasks >= total * static_cast<double>(bounds.size())) bounds.push_back(k + 1);
  }
  bounds.push_back(std::ssize(columns));
  return bounds;
}

}  // namespace riata
