#include "solve/newton/costs.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "solve/cost_model.hpp"

namespace riata::cost {
namespace {

/// Stored values in a row.
double row_length(const Rows& rows) { return rows.shape().stored / static_cast<double>(rows.shape().rows); }

}  // namespace

bool holds_hessian(const Rows& rows, Index outputs, Index coefficients) {
  if (!rows.shape().in_memory()) return true;
  constexpr Index most_dense = 2000;  // Past this, a factor for each λ costs more than iteration.
  constexpr Index most_sparse = 700;  // 4 MB, in which scattered sums are cheap.
  if (!rows.shape().is_dense()) {
    // A row adds the square of its length to the Gram matrix, and only its length to each of some tens of sweeps.
    constexpr double short_row = 16;
    constexpr double quick_sums = 1e7;
    const double length = row_length(rows);
    return coefficients <= most_sparse && (length <= short_row || length * rows.shape().stored <= quick_sums);
  }
  return coefficients <= most_dense && dense_step(rows.shape().rows * outputs, coefficients).factor_wins;
}

bool hessian_takes_all(const Rows& rows, Index outputs) {
  constexpr Index memory_bound = 128;  // So few multiply-adds hide behind the reading of X.
  const Index all = rows.terms().count * outputs;
  // Sparse rows are summed whole in one reading, while picking columns from them takes several.
  return all <= memory_bound || (rows.shape().layout == Layout::sparse && holds_hessian(rows, outputs, all));
}

double hessian_share(const Rows& rows, Index coefficients) {
  // A step then leaves about √(1/500) of the error. Sparse columns and rare levels could be missed altogether.
  constexpr double rows_per_coefficient = 500;
  constexpr double least_rows = 20'000;
  if (!rows.shape().is_dense() || !rows.terms().text_columns.empty()) return 1;
  const double wanted = std::max(rows_per_coefficient * static_cast<double>(coefficients), least_rows);
  const double share = wanted / static_cast<double>(rows.shape().rows);
  return share < 0.5 ? share : 1;
}

double hessian_steps(const Rows& rows, Index outputs, Index coefficients, Index lanes) {
  if (!rows.shape().in_memory()) return static_cast<double>(lanes);
  // All in the multiply-adds of a product of matrices.
  constexpr double reading = 8;      // A stored value, from memory.
  constexpr double loss = 100;       // One row's, for one output.
  constexpr double scattering = 60;  // An entry of a sparse Gram matrix.
  constexpr double solving = 25;     // A cell of the Hessian, in a step.
  constexpr double factoring = 0.4;  // The cube of its side.
  const auto n = static_cast<double>(rows.shape().rows);
  const auto size = static_cast<double>(coefficients);
  const auto width = static_cast<double>(outputs);
  const double length = row_length(rows);
  const double step =
      n * (width * (2 * length + loss) + reading * length / static_cast<double>(lanes)) + solving * size * size;
  const double used = size * length / static_cast<double>(std::max<Index>(rows.terms().count, 1));
  const double products = (rows.shape().is_dense() ? 1 : scattering) * used * used / 2;
  const double per_row = products + width * (2 * reading * length + 4 * loss);
  return (hessian_share(rows, coefficients) * n * per_row + factoring * size * size * size) / step;
}

Lanes lanes(const Rows& rows, Index outputs, bool hessian_is_held) {
  // Every step of a pass over a file is nearly free, however little it gains.
  if (!rows.shape().in_memory()) return {.most = 48, .joining = 12, .widest = 4.5};
  // Inexact solves are most of the work, and each runs on one thread.
  if (!hessian_is_held) return {.most = std::min(free_thread_count(), 4), .joining = 1, .widest = 1.5};
  constexpr Index products = 24;  // So many keep the multipliers busy while X is read.
  const Index most = std::max<Index>(products / outputs, 4);
  // A λ that joins early starts from further off, which only pays where a pass has to wait for memory.
  constexpr double cached_values = 1e6;
  constexpr Index usual_steps = 8;
  const Index joining = rows.shape().stored > cached_values ? std::max<Index>(most / usual_steps, 1) : 1;
  return {.most = most, .joining = joining, .widest = 1.5};
}

Index least_newton_candidates(const Rows& rows) {
  constexpr Index terms_per_candidate = 64;  // The steps of a batch of λ on so few cost a third of one pass over all.
  return std::max(least_candidates(rows), rows.shape().is_dense() ? rows.terms().count / terms_per_candidate : 0);
}

bool narrowing_pays(const Rows& rows, Index terms) {
  return rows.shape().in_memory() && !working_set_needs_gram(rows.shape(), terms) && 3 * terms < rows.terms().count;
}

}  // namespace riata::cost
