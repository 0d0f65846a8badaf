#include "design/row_marginals.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/run.hpp"
#include "simd/descent.hpp"

namespace riata {
namespace {

constexpr Index rows_per_checkpoint = 4096;
constexpr double value_cost = 4;          // In multiply-adds.
constexpr double most_cancellation = 64;  // Of a sum of squares about zero: it costs six bits.

/// What is summed for a column, with u = x − shift. The slots lie together, for one visit to memory.
enum Slot : std::uint8_t {
  sum,      ///< Σ w·u
  squares,  ///< Σ w·u²
  products  ///< Σ w·u·(y − ȳ), for each target.
};

/// Adds up what `add(begin, end, sums)` gives for each share of the rows. A share must be worth its own sums.
template <class Add>
Matrix sum_shares(Index rows, double values, Index height, Index width, const Add& add) {
  const Index tasks = std::min(task_count(value_cost * values), 1 + static_cast<Index>(values) / (height * width + 1));
  std::vector<Matrix> shares(tasks);
  parallel_ranges(rows, tasks, [&](Index task, Index begin, Index end) {
    shares[task].setZero(height, width);
    for (Index first = begin; first < end; first += rows_per_checkpoint) {
      checkpoint();
      add(first, std::min(first + rows_per_checkpoint, end), shares[task]);
    }
  });
  for (Index task = 1; task < tasks; ++task) shares[0] += shares[task];
  return std::move(shares[0]);
}

/// Adds a row to the sums, which have a column for each of X's.
void add_row(const SparseLine& row, double w, const Vector& weighted_y, Matrix& sums) {
  const Index height = sums.rows();
  const double first_y = weighted_y[0];
  double* all = sums.data();
  for (Index k = 0; k < row.size; ++k) {
    double* column = all + row.indices[k] * height;
    const double u = row.values[k];
    column[sum] += w * u;
    column[squares] += w * u * u;
    column[products] += u * first_y;
  }
  for (Index t = 1; t < weighted_y.size(); ++t) {
    for (Index k = 0; k < row.size; ++k) sums(products + t, row.indices[k]) += row.values[k] * weighted_y[t];
  }
}

/// Writes a row's cells at some ascending columns.
void pick_cells(const SparseLine& row, IndexSpan columns, Vector& cells) {
  Index k = 0;
  for (Index c = 0; c < cells.size(); ++c) {
    while (k < row.size && row.indices[k] < columns[c]) ++k;
    cells[c] = k < row.size && row.indices[k] == columns[c] ? row.values[k] : 0;
  }
}

}  // namespace

Marginals row_marginals(const Compressed& rows, const Sample& sample, const Matrix& y) {
  const Index targets = y.cols();
  Marginals result = sample.marginals_of_targets(rows.extent(), y);
  const Vector y_mean = result.mean.tail(targets);
  Vector y_sums = Vector::Zero(targets);  // Nearly 0, but for the rounding of the mean.
  for (Index t = 0; t < targets; ++t) {
    for (Index i = 0; i < sample.size; ++i) y_sums[t] += sample.weight(i) * (y(sample.row(i), t) - y_mean[t]);
  }

  // `read` turns a row into its u at each of the columns.
  const auto measure = [&](IndexSpan columns, const Vector& shift, const auto& read) {
    const auto add = [&](Index begin, Index end, Matrix& sums) {
      SparseLines scratch;
      Vector cells(shift.size());
      Vector weighted_y = Vector::Zero(std::max<Index>(targets, 1));
      for (Index i = begin; i < end; ++i) {
        for (Index t = 0; t < targets; ++t) weighted_y[t] = sample.weight(i) * (y(sample.row(i), t) - y_mean[t]);
        add_row(read(rows.line(sample.row(i), scratch), cells), sample.weight(i), weighted_y, sums);
      }
    };
    const Index height = products + std::max<Index>(targets, 1);
    const Matrix sums = sum_shares(sample.size, static_cast<double>(rows.stored()), height, std::ssize(columns), add);
    for (Index c = 0; c < sums.cols(); ++c) {
      const double step = sums(sum, c) / result.weight;
      result.mean[columns[c]] = (shift.size() > 0 ? shift[c] : 0) + step;
      result.squares[columns[c]] = std::abs(sums(squares, c) - step * sums(sum, c));
      for (Index t = 0; t < targets; ++t) result.products(columns[c], t) = sums(products + t, c) - step * y_sums[t];
    }
  };
  measure(index_range(0, rows.extent()), {}, [](const SparseLine& row, Vector& /*cells*/) { return row; });

  Indices heavy;
  for (Index j = 0; j < rows.extent(); ++j) {
    if (most_cancellation * result.squares[j] < result.weight * result.mean[j] * result.mean[j]) heavy.push_back(j);
  }
  if (heavy.empty()) return result;
  // About the heaviest row little cancels, and a constant column sums to exactly zero.
  SparseLines scratch;
  Vector shift(heavy.size());
  pick_cells(rows.line(sample.row(sample.heaviest(0, sample.size)), scratch), heavy, shift);
  const Indices places = index_range(0, shift.size());
  const std::vector<std::int32_t> every(places.begin(), places.end());
  measure(heavy, shift, [&](const SparseLine& row, Vector& cells) {
    pick_cells(row, heavy, cells);
    cells -= shift;
    return SparseLine{every.data(), cells.data(), cells.size()};
  });
  return result;
}

Marginals row_marginals(const Operand& x, const Sample& sample, const Matrix& y) {
  const Index p = x.cols.size;
  const Index anchor = sample.row(sample.heaviest(0, sample.size));
  Vector shift(p + 1);
  x.load({anchor, 1}, {0, p}, shift.data(), 1);
  shift[p] = y(anchor, 0);

  // Here the sums have a row for each of [X y], with the target less its own shift.
  const auto add = [&](Index begin, Index end, Matrix& sums) {
    constexpr Index height = 128;
    std::array<Index, height + simd::rows_ahead> rows{};
    std::array<double, height> weights{};
    std::array<double, height> targets{};
    for (Index first = begin; first < end; first += height) {
      const Index count = std::min(height, end - first);
      for (Index i = 0; i < count + simd::rows_ahead; ++i) rows[i] = sample.row(std::min(first + i, sample.size - 1));
      double y_sum = 0;
      double y_squares = 0;
      for (Index i = 0; i < count; ++i) {
        weights[i] = sample.weight(first + i);
        targets[i] = y(rows[i], 0) - shift[p];
        y_sum += weights[i] * targets[i];
        y_squares += weights[i] * targets[i] * targets[i];
      }
      sums.row(p) += Eigen::RowVector3d(y_sum, y_squares, y_squares);
      simd::add_row_sums({x.values, x.rows.stride, rows.data(), count, p, shift.data(), weights.data(), targets.data()},
                         sums.col(sum).data(), sums.col(squares).data(), sums.col(products).data());
    }
  };
  const Matrix sums = sum_shares(sample.size, static_cast<double>(sample.size * p), p + 1, products + 1, add);
  const double weight = sample.total_weight();
  const Vector step = sums.col(sum) / weight;
  return {sample.size, weight, shift + step, (sums.col(squares) - step.cwiseProduct(sums.col(sum))).cwiseAbs(),
          (sums.col(products) - step * sums(p, sum)).head(p)};
}

}  // namespace riata
