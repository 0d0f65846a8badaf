#include "data/row_marginals.hpp"

#include <algorithm>
#include <cmath>

#include "base/run.hpp"

namespace riata {
namespace {

constexpr Index rows_per_checkpoint = 4096;

/// What is summed over the stored cells of a column, with u = x − shift. They lie together, for one visit to memory.
enum Slot : std::uint8_t {
  shift,
  weight,   ///< Σ w
  sum,      ///< Σ w·u
  squares,  ///< Σ w·u²
  products  ///< Σ w·u·(y − ȳ), then Σ w·(y − ȳ), for each target.
};

/// Adds a row to the sums, a column of them for each of X's.
void add_row(const SparseLine& row, double w, const Vector& weighted_y, Matrix& sums) {
  const Index height = sums.rows();
  const Index targets = weighted_y.size();
  const double* y = weighted_y.data();
  double* all = sums.data();
  for (Index k = 0; k < row.size; ++k) {
    double* column = all + row.indices[k] * height;
    const double u = row.values[k] - column[shift];
    column[weight] += w;
    column[sum] += w * u;
    column[squares] += w * u * u;
    column[products] += u * y[0];
    column[products + 1] += y[0];
    for (Index t = 1; t < targets; ++t) {
      column[products + 2 * t] += u * y[t];
      column[products + 2 * t + 1] += y[t];
    }
  }
}

}  // namespace

Marginals row_marginals(const Compressed& rows, const Sample& sample, const Matrix& y) {
  const Index p = rows.extent();
  const Index targets = y.cols();
  Marginals result = sample.marginals_of_targets(p, y);
  const Vector y_mean = result.mean.tail(targets);

  // Each task has sums of its own, so it must be worth their size. A last column stands for a column of ones.
  const Index tasks = std::min(task_count(static_cast<double>(rows.stored())), 1 + rows.stored() / (4 * p + 1));
  std::vector<Matrix> shares(tasks);
  parallel_ranges(sample.size, tasks, [&](Index task, Index begin, Index end) {
    Matrix& sums = shares[task];
    sums.setZero(products + 2 * std::max<Index>(targets, 1), p + 1);
    // About the heaviest row little cancels, and a constant column sums to exactly zero.
    SparseLines scratch;
    const SparseLine anchor = rows.line(sample.row(sample.heaviest(0, sample.size)), scratch);
    for (Index k = 0; k < anchor.size; ++k) sums(shift, anchor.indices[k]) = anchor.values[k];
    const auto last = static_cast<std::int32_t>(p);
    const double one = 1;
    Vector weighted_y = Vector::Zero(std::max<Index>(targets, 1));
    for (Index i = begin; i < end; ++i) {
      if (i % rows_per_checkpoint == 0) checkpoint();
      const double w = sample.weight(i);
      for (Index t = 0; t < targets; ++t) weighted_y[t] = w * (y(sample.row(i), t) - y_mean[t]);
      add_row(rows.line(sample.row(i), scratch), w, weighted_y, sums);
      add_row({&last, &one, 1}, w, weighted_y, sums);
    }
  });
  Matrix& sums = shares[0];
  for (Index task = 1; task < tasks; ++task)
    sums.bottomRows(sums.rows() - 1) += shares[task].bottomRows(sums.rows() - 1);

  // The cells that are not stored have u = −shift.
  for (Index j = 0; j < p; ++j) {
    const double s = sums(shift, j);
    const double absent = sums(weight, p) - sums(weight, j);
    const double total = sums(sum, j) - absent * s;
    const double step = total / result.weight;
    result.mean[j] = s + step;
    result.squares[j] = std::abs(sums(squares, j) + absent * s * s - step * total);
    for (Index t = 0; t < targets; ++t) {
      const Index at = products + 2 * t;
      result.products(j, t) = sums(at, j) - s * (sums(at + 1, p) - sums(at + 1, j)) - step * sums(at + 1, p);
    }
  }
  return result;
}

}  // namespace riata
