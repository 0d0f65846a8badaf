#include "linalg/operand.hpp"

#include <cmath>
#include <cstdint>

#include "base/run.hpp"
#include "simd/vectors.hpp"

namespace riata {
namespace {

constexpr Index line_doubles = 8;  // In a cache line.

/// An operand's tile as lines in memory.
struct Lines {
  const Axis& along;
  const Axis& across;
  Range cells;
  Range lines;

  Lines(const Operand& operand, Range rows, Range cols)
      : along(operand.by_columns ? operand.rows : operand.cols),
        across(operand.by_columns ? operand.cols : operand.rows),
        cells(operand.by_columns ? rows : cols),
        lines(operand.by_columns ? cols : rows) {}

  [[nodiscard]] bool contiguous() const { return along.stride == 1 && along.pick == nullptr; }
};

const double* from(const double* values, Range range) { return values != nullptr ? values + range.begin : nullptr; }

void find_starts(const Operand& operand, const Lines& tile, std::vector<const char*>& starts) {
  starts.resize(tile.lines.size);
  std::visit(
      [&](const auto* values) {
        const auto* first = values + tile.along.offset(tile.cells.begin);
        for (Index l = 0; l < tile.lines.size; ++l) {
          starts[l] = reinterpret_cast<const char*>(first + tile.across.offset(tile.lines.begin + l));
        }
      },
      operand.values);
}

template <class T>
void gather_line(const T* line, const Lines& tile, double* out) {
  const Index stride = tile.along.stride;
  if (tile.along.pick != nullptr) {
    const Index* pick = tile.along.pick + tile.cells.begin;
    for (Index i = 0; i < tile.cells.size; ++i) out[i] = line[pick[i] * stride];
  } else {
    for (Index i = 0; i < tile.cells.size; ++i) out[i] = line[(tile.cells.begin + i) * stride];
  }
}

/// Picked cells lie in scattered runs, which the processor does not foresee.
template <class T>
void fetch_picks(const T* line, const Lines& tile) {
  const Index* pick = tile.along.pick + tile.cells.begin;
  for (Index i = 0; i < tile.cells.size; i += line_doubles) __builtin_prefetch(line + pick[i] * tile.along.stride);
}

void fill_line(const Lines& tile, Index line, double* out) {
  for (Index i = 0; i < tile.cells.size; ++i) {
    if (!std::isnan(out[i])) continue;
    out[i] = tile.along.fill != nullptr ? tile.along.fill[tile.cells.begin + i] : tile.across.fill[line];
  }
}

}  // namespace

Operand Operand::of(const ConstMatrixRef& matrix) {
  return {matrix.data(), {.size = matrix.rows(), .stride = 1}, {.size = matrix.cols(), .stride = matrix.outerStride()}};
}

simd::Block Operand::in_place(Range row_range, Range col_range) const {
  const auto plain = [](const Axis& axis) {
    return axis.pick == nullptr && axis.fill == nullptr && axis.shift == nullptr && axis.scale == nullptr;
  };
  const Lines tile(*this, row_range, col_range);
  const double* const* base = std::get_if<const double*>(&values);
  if (base == nullptr || !plain(rows) || !plain(cols) || !tile.contiguous()) return {};
  return {*base + rows.offset(row_range.begin) + cols.offset(col_range.begin), tile.across.stride};
}

void Operand::load(Range row_range, Range col_range, double* out, Index stride) const {
  const Lines tile(*this, row_range, col_range);
  if (tile.cells.size == 0) return;
  thread_local std::vector<const char*> starts;
  const bool fills = rows.fill != nullptr || cols.fill != nullptr;
  const bool direct = tile.contiguous() && !fills;
  if (direct) {
    find_starts(*this, tile, starts);
  } else {
    starts.resize(tile.lines.size);
    for (Index l = 0; l < tile.lines.size; ++l) {
      const Index line = tile.lines.begin + l;
      double* to = out + l * stride;
      const auto gather = [&](const auto* base) {
        constexpr Index ahead = 3;
        if (tile.along.pick != nullptr && l + ahead < tile.lines.size)
          fetch_picks(base + tile.across.offset(line + ahead), tile);
        gather_line(base + tile.across.offset(line), tile, to);
      };
      std::visit(gather, values);
      if (fills) fill_line(tile, line, to);
      starts[l] = reinterpret_cast<const char*>(to);
    }
  }
  simd::transform_lines({.lines = starts.data(),
                         .count = tile.lines.size,
                         .length = tile.cells.size,
                         .single_precision = direct && std::holds_alternative<const float*>(values),
                         .shift_along = from(tile.along.shift, tile.cells),
                         .scale_along = from(tile.along.scale, tile.cells),
                         .shift_across = from(tile.across.shift, tile.lines),
                         .scale_across = from(tile.across.scale, tile.lines)},
                        out, stride);
}

simd::Upcoming Operand::locate(Range row_range, Range col_range) const {
  const Lines tile(*this, row_range, col_range);
  if (tile.cells.size <= 0 || tile.lines.size <= 0 || !tile.contiguous()) return {};
  thread_local std::vector<const char*> starts;
  const Index bytes = tile.cells.size * (std::holds_alternative<const float*>(values) ? 4 : 8);
  Lines first = tile;
  const bool one_stretch = tile.across.pick == nullptr && tile.across.stride == tile.cells.size;
  if (one_stretch) first.lines.size = 1;
  find_starts(*this, first, starts);
  return {starts.data(), first.lines.size, one_stretch ? bytes * tile.lines.size : bytes};
}

void load_whole(const Operand& from, MatrixRef out) {
  const Index rows = from.rows.size;
  const Index cols = from.cols.size;
  const Index tasks = task_count(static_cast<double>(rows * cols));
  if (from.by_columns) {
    parallel_ranges(cols, tasks, [&](Index, Index begin, Index end) {
      from.load({0, rows}, {begin, end - begin}, out.data() + begin * out.outerStride(), out.outerStride());
    });
    return;
  }
  static constexpr Index height = 32;
  static constexpr Index width = 128;
  parallel_ranges(rows, tasks, [&](Index, Index begin, Index end) {
    Eigen::Matrix<double, height, width, Eigen::RowMajor> tile;
    for (Index i = begin; i < end; i += height) {
      for (Index j = 0; j < cols; j += width) {
        const Index m = std::min(height, end - i);
        const Index n = std::min(width, cols - j);
        from.load({i, m}, {j, n}, tile.data(), width);
        out.block(i, j, m, n) = tile.topLeftCorner(m, n);
      }
    }
  });
}

// An odd number of cache lines per line keeps successive lines in different cache sets.
Tile::Tile(Index lines, Index length)
    : stride_(((length + line_doubles - 1) / line_doubles | 1) * line_doubles),
      storage_(Vector::Zero(lines * stride_ + line_doubles)),
      data_(storage_.data() +
            (line_doubles - reinterpret_cast<std::uintptr_t>(storage_.data()) / sizeof(double) % line_doubles)) {}

}  // namespace riata
