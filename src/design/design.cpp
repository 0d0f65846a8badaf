#include "design/design.hpp"

#include <cmath>
#include <cstdint>
#include <limits>

#include "base/error.hpp"
#include "design/dense_design.hpp"
#include "design/sparse_design.hpp"

namespace riata {
namespace {

constexpr Index most_sparse_lines = std::numeric_limits<std::int32_t>::max();
constexpr double largest_value = 1e140;  // Sums of squares of anything larger may overflow.

void check_cell(Index row, Index column, double value) {
  if (std::abs(value) <= largest_value) return;
  if (std::isnan(value)) fail("X contains NaN at row {}, column {} (counted from 0)", row, column);
  if (std::isinf(value)) fail("X contains infinity at row {}, column {} (counted from 0)", row, column);
  fail("X contains {:g} at row {}, column {} (counted from 0); the limit is {:g}, so rescale the column", value, row,
       column, largest_value);
}

}  // namespace

Matrix Design::correlate_columns(const Sample& sample, const Vector& centre, IndexSpan columns, const Matrix& r) const {
  return correlate(sample, centre, r)(columns, Eigen::all);
}

std::shared_ptr<const Design> make_design(const MatrixView& matrix, std::shared_ptr<const void> owner) {
  const auto [rows, cols] = std::visit([](const auto& m) { return std::pair(m.rows, m.cols); }, matrix);
  if (rows < 0 || cols < 0) fail("X is {} x {}; a shape cannot be negative", rows, cols);
  if (const auto* dense = std::get_if<DenseMatrix>(&matrix)) {
    const bool null = std::visit([](const auto* values) { return values == nullptr; }, dense->values);
    if (null && rows > 0 && cols > 0) fail("X is {} x {}, but its values are a null pointer", rows, cols);
    return std::make_shared<DenseDesign>(*dense, std::move(owner));
  }
  if (rows > most_sparse_lines || cols > most_sparse_lines) {
    fail("X is {} x {}; sparse data in memory may have at most {} rows or columns", rows, cols, most_sparse_lines);
  }
  const auto& sparse = std::get<SparseMatrix>(matrix);
  return std::make_shared<SparseDesign>(Compressed(sparse, std::move(owner)), sparse.order);
}

void reject_values(const Design& design, const Sample& sample) {
  const Vector zeros = Vector::Zero(design.cols());
  Matrix cells(design.cols(), 1);
  SparseLines scratch;
  for (Index i = 0; i < sample.size; ++i) {
    const Index row = sample.row(i);
    if (const SparseDesign* sparse = design.sparse()) {
      const SparseLine line = sparse->by_rows().line(row, scratch);
      for (Index k = 0; k < line.size; ++k) check_cell(row, line.indices[k], line.values[k]);
    } else {
      design.read_rows({&row, 1}, zeros, cells);
      for (Index j = 0; j < design.cols(); ++j) check_cell(row, j, cells(j, 0));
    }
  }
  fail("the targets or weights are so large that their sums of squares overflow; rescale them");
}

}  // namespace riata
