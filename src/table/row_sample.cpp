#include "table/row_sample.hpp"

#include <algorithm>
#include <ranges>

#include "linalg/types.hpp"
#include "table/cell_hashes.hpp"

namespace riata {
namespace {

// Neighbours among this many rows are so close that any noise would swap some of them.
constexpr Index most_rows = 256;
constexpr Index least_rows = 40;
constexpr Index most_cells = 1 << 18;  // 2 MB, which every task of a cluster sends.

Index rows_wanted(Index width) { return std::clamp(most_cells / width, least_rows, most_rows); }

}  // namespace

RowSample RowSample::of(const Observations& rows) {
  if (rows.rows() == 0) return {};
  const Index width = std::ssize(rows.predictors) + 1;
  const Extent extent = Extent::of(rows.y);
  const auto row_of = [&](double value) { return std::ranges::find(rows.y, value) - rows.y.begin(); };
  const Indices ends{row_of(extent.least), row_of(extent.greatest)};
  Indices chosen = ends;
  const Index count = std::min(rows_wanted(width), rows.rows());
  for (Index k = 0; k < count; ++k) chosen.push_back(k * rows.rows() / count);
  std::ranges::sort(chosen);
  chosen.resize(chosen.size() - std::ranges::unique(chosen).size());

  RowSample sample{.cells = std::vector<double>(chosen.size() * width)};
  for (Index j = 0; j + 1 < width; ++j) {
    const Column& column = rows.predictors[j].column;
    for_each_hash(column, chosen, [&](std::size_t k, std::uint64_t bits) {
      constexpr unsigned spare_bits = 11;  // A double holds 53.
      sample.cells[k * width + j] =
          column.kind == Column::Kind::text ? static_cast<double>(bits >> spare_bits) : column.numbers[chosen[k]];
    });
  }
  for (const auto [k, row] : std::views::enumerate(chosen)) {
    sample.cells[k * width + width - 1] = rows.y[row];
    const std::uint64_t priority = stable_hash(stable_hash(bits_of(rows.y[row])) + rows.rows_before + row);
    sample.priorities.push_back(std::ranges::contains(ends, row) ? priority / most_rows : priority);
  }
  return sample;
}

void RowSample::merge(const RowSample& later) {
  priorities.append_range(later.priorities);
  cells.append_range(later.cells);
  const Index columns = width();
  if (columns == 0 || rows() <= rows_wanted(columns)) return;
  std::vector<std::uint64_t> ranked = priorities;
  const auto last = ranked.begin() + rows_wanted(columns) - 1;
  std::ranges::nth_element(ranked, last);
  Index kept = 0;
  for (Index row = 0; row < rows() && kept < rows_wanted(columns); ++row) {
    if (priorities[row] > *last) continue;
    if (kept < row) std::ranges::copy_n(cells.begin() + row * columns, columns, cells.begin() + kept * columns);
    priorities[kept++] = priorities[row];
  }
  priorities.resize(kept);
  cells.resize(kept * columns);
}

}  // namespace riata
