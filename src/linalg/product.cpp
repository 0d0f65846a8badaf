#include "linalg/product.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "linalg/lapack.hpp"
#include "simd/vectors.hpp"

namespace riata {
namespace {

Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// An axis cut into nearly equal blocks.
struct Blocks {
  Index total;
  Index size;

  Blocks(Index length, Index most, Index unit)
      : total(length), size(std::min(length, ceil_div(ceil_div(length, ceil_div(length, most)), unit) * unit)) {}

  [[nodiscard]] Index count() const { return ceil_div(total, size); }
  [[nodiscard]] Range at(Index block) const { return {block * size, std::min(size, total - block * size)}; }
};

/// How C = AᵀB is cut so that a tile of each operand stays in the second-level cache.
struct Plan {
  Blocks m;
  Blocks n;
  Blocks depth;
};

constexpr Index register_block = 24;  // A multiple of every kernel's block.
constexpr Index thin = 48;            // With no more columns in B than this, reading A is a large part of the cost.

constexpr Index brief = 8;

Plan make_plan(const Operand& a, const Operand& b, bool symmetric) {
  const Index m = a.cols.size;
  const Index n = b.cols.size;
  const Index depth = a.rows.size;
  if (n <= thin && !symmetric) {
    if (a.by_columns)
      return {{m, n <= brief ? 8 : register_block, 4}, {n, thin, 1}, {depth, n <= brief ? 1024 : 512, 8}};
    return {{m, 16 * register_block, register_block}, {n, thin, 1}, {depth, 40, 1}};
  }
  const Index side = (a.by_columns ? 5 : 10) * register_block;
  return {{m, side, register_block}, {n, side, register_block}, {depth, a.by_columns ? 384 : 128, 8}};
}

enum class Form : std::uint8_t {
  general,
  symmetric,
  with_squares,  ///< C has one more column, for the sums of squares of A's columns.
};

/// One step of a product: a block of C and a stretch of the depth.
struct Step {
  Range m;
  Range n;
  Range depth;
};

/// Carries out steps on one thread, loading only the tiles that have changed.
class Worker {
 public:
  Worker(const Operand& a, const Operand& b, const Plan& plan, Form form)
      : a_(a),
        b_(b),
        form_(form),
        a_tile_(make_tile(a, plan.depth.size, plan.m.size)),
        b_tile_(make_tile(b, plan.depth.size, plan.n.size)) {}

  void run(const Step& step, const Step& next, Matrix& c) {
    const bool diagonal = form_ == Form::symmetric && step.m.begin == step.n.begin;
    // Against few columns, each part of A is used too briefly for a copy in cache to pay.
    simd::Block left =
        form_ == Form::general && b_.cols.size <= brief ? a_.in_place(step.depth, step.m) : simd::Block();
    // In a single sweep over long lines, the processor fetches ahead well enough by itself.
    const bool streams = left.data != nullptr && a_.by_columns && b_.cols.size <= 3;
    if (left.data == nullptr) {
      a_.load(step.depth, step.m, a_tile_.data(), a_tile_.stride());
      left = a_tile_.block();
    }
    if (!diagonal && (step.n.begin != loaded_n_ || step.depth.begin != loaded_depth_)) {
      b_.load(step.depth, step.n, b_tile_.data(), b_tile_.stride());
      loaded_n_ = step.n.begin;
      loaded_depth_ = step.depth.begin;
    }
    if (form_ == Form::with_squares && step.n.begin == 0) add_squares(step, &c(step.m.begin, c.cols() - 1));
    const simd::Block right = diagonal ? left : b_tile_.block();
    const simd::Sum sum{&c(step.m.begin, step.n.begin),
                        c.rows(),
                        step.m.size,
                        step.n.size,
                        step.depth.size,
                        diagonal,
                        streams ? simd::Upcoming() : a_.locate(next.depth, next.m)};
    if (a_.by_columns) {
      simd::add_inner_products(left, right, sum);
    } else if (b_.by_columns) {
      simd::add_outer_products(left, right.data, 1, right.stride, sum);
    } else {
      simd::add_outer_products(left, right.data, right.stride, 1, sum);
    }
  }

 private:
  void add_squares(const Step& step, double* squares) const {
    for (Index l = 0; l < (a_.by_columns ? step.m.size : step.depth.size); ++l) {
      const double* line = a_tile_.data() + l * a_tile_.stride();
      if (a_.by_columns) {
        squares[l] += simd::dot(line, line, step.depth.size);
      } else {
        simd::add_squares(line, squares, step.m.size);
      }
    }
  }

  static Tile make_tile(const Operand& operand, Index rows, Index cols) {
    return operand.by_columns ? Tile(cols, rows) : Tile(rows, cols);
  }

  const Operand& a_;
  const Operand& b_;
  Form form_;
  Tile a_tile_;
  Tile b_tile_;
  Index loaded_n_ = -1;
  Index loaded_depth_ = -1;
};

/// The blocks of C that must be computed, column after column.
std::vector<Step> output_blocks(const Plan& plan, bool symmetric) {
  std::vector<Step> blocks;
  for (Index j = 0; j < plan.n.count(); ++j) {
    for (Index i = symmetric ? j : 0; i < plan.m.count(); ++i) blocks.push_back({plan.m.at(i), plan.n.at(j), {}});
  }
  return blocks;
}

/// Adds some blocks of C over some blocks of the depth. Runs of blocks share each tile of B.
void add_blocks(Worker& worker, const Plan& plan, std::span<const Step> blocks, Index first, Index last, Matrix& c) {
  constexpr Index run_length = 16;
  Step pending{};
  for (Index begin = 0; begin < std::ssize(blocks); begin += run_length) {
    for (Index k = first; k < last; ++k) {
      checkpoint();
      for (Step step : blocks.subspan(begin, std::min(run_length, std::ssize(blocks) - begin))) {
        step.depth = plan.depth.at(k);
        if (pending.m.size > 0) worker.run(pending, step, c);
        pending = step;
      }
    }
  }
  if (pending.m.size > 0) worker.run(pending, {}, c);
}

/// `border` is a number of further rows and columns, which stay 0.
Matrix blocked_product(const Operand& a, const Operand& b, Form form, Index border = 0) {
  const bool symmetric = form == Form::symmetric;
  Matrix c = Matrix::Zero(a.cols.size + border, b.cols.size + (form == Form::with_squares ? 1 : border));
  if (a.cols.size == 0 || b.cols.size == 0 || a.rows.size == 0) return c;
  const Plan plan = make_plan(a, b, symmetric);
  const std::vector<Step> blocks = output_blocks(plan, symmetric);
  constexpr double reading_cost = 8;  // Of an element of A, in multiply-adds.
  const Index tasks = task_count(static_cast<double>(a.rows.size * a.cols.size) *
                                 (static_cast<double>(b.cols.size) + reading_cost) / reading_cost);

  // Threads share out the depth, each with a sum of its own, while C is small beside the operands. Else they share C.
  const bool share_depth =
      plan.depth.count() >= 4 * tasks && a.rows.size >= 16 * tasks * b.cols.size && std::ssize(blocks) < 16 * tasks;
  if (share_depth) {
    std::vector<Matrix> partial(tasks - 1, c);
    parallel_ranges(plan.depth.count(), tasks, [&](Index task, Index first, Index last) {
      Worker worker(a, b, plan, form);
      add_blocks(worker, plan, blocks, first, last, task == 0 ? c : partial[task - 1]);
    });
    for (const Matrix& part : partial) c += part;
  } else {
    const Index parts = tasks == 1 ? 1 : std::min(std::ssize(blocks), 6 * tasks);
    parallel_ranges(std::ssize(blocks), parts, [&](Index, Index first, Index last) {
      Worker worker(a, b, plan, form);
      add_blocks(worker, plan, std::span(blocks).subspan(first, last - first), 0, plan.depth.count(), c);
    });
  }
  if (symmetric) mirror_lower(c);
  return c;
}

}  // namespace

Matrix inner_product(const Operand& a, const Operand& b) { return blocked_product(a, b, Form::general); }

Matrix inner_product(const Operand& a, const Operand& b, Vector& squares) {
  Matrix c = blocked_product(a, b, Form::with_squares);
  squares = c.rightCols<1>();
  c.conservativeResize(Eigen::NoChange, b.cols.size);
  return c;
}

Matrix inner_product(const ConstMatrixRef& a, const ConstMatrixRef& b) {
  return inner_product(Operand::of(a), Operand::of(b));
}

Matrix gram(const Operand& a, Index border) {
  // BLAS packs large panels better than tiles can be cut, but each thread then needs a whole sum of its own.
  constexpr Index large = 400;
  constexpr Index panel_depth = 384;
  constexpr Index always_small = 4'000'000;
  const Index m = a.cols.size;
  const Index tasks = thread_count();
  if (m < large || a.rows.size < tasks * panel_depth ||
      (tasks - 1) * m * m > std::max(always_small, a.rows.size * m / 8)) {
    return blocked_product(a, a, Form::symmetric, border);
  }
  std::vector<Matrix> sums(tasks);
  parallel_ranges(a.rows.size, tasks, [&](Index task, Index begin, Index end) {
    Matrix& sum = sums[task] = Matrix(m + border, m + border);
    sum.triangularView<Eigen::Lower>().setZero();
    const Blocks panels(end - begin, panel_depth, 8);
    const Tile tile = a.by_columns ? Tile(m, panels.size) : Tile(panels.size, m);
    for (Index k = 0; k < panels.count(); ++k) {
      checkpoint();
      const Range panel = panels.at(k);
      a.load({begin + panel.begin, panel.size}, {0, m}, tile.data(), tile.stride());
      add_lower_gram(tile.data(), tile.stride(), panel.size, a.by_columns, sum.topLeftCorner(m, m));
    }
  });
  for (Index task = 1; task < tasks; ++task) sums[0].triangularView<Eigen::Lower>() += sums[task];
  mirror_lower(sums[0]);
  return std::move(sums[0]);
}

Matrix product(const ConstMatrixRef& a, const ConstMatrixRef& b) {
  return inner_product(Operand::of(a).transposed(), Operand::of(b));
}

void add_combination(std::span<const double* const> columns, const double* factors, VectorRef y) {
  const Index count = std::ssize(columns);
  const Index tasks = task_count(static_cast<double>(count * y.size()));
  if (tasks == 1) return simd::add_combination(columns.data(), factors, count, y.data(), y.size());
  Matrix partial = Matrix::Zero(y.size(), tasks);
  parallel_ranges(count, tasks, [&](Index task, Index begin, Index end) {
    simd::add_combination(columns.data() + begin, factors + begin, end - begin, &partial(0, task), y.size());
  });
  for (Index task = 0; task < tasks; ++task) y += partial.col(task);
}

Indices extend_basis(Matrix& basis, const Matrix& candidates, const Vector& negligible) {
  Index size = basis.cols();
  basis.conservativeResize(Eigen::NoChange, size + candidates.cols());
  Indices kept;
  for (Index k = 0; k < candidates.cols(); ++k) {
    Vector rest = candidates.col(k);
    // Gram and Schmidt; twice is enough (Giraud and others, 2005).
    for (int round = 0; round < 2; ++round)
      rest -= product(basis.leftCols(size), inner_product(basis.leftCols(size), rest));
    if (rest.norm() <= negligible[k]) continue;
    basis.col(size++) = rest.normalized();
    kept.push_back(k);
  }
  basis.conservativeResize(Eigen::NoChange, size);
  return kept;
}

void mirror_lower(MatrixRef matrix) {
  constexpr Index side = 32;  // Both blocks stay in the first-level cache.
  const Index n = matrix.rows();
  parallel_for(ceil_div(n, 16 * side), [&](Index band) {
    for (Index i0 = band * 16 * side; i0 < std::min(n, (band + 1) * 16 * side); i0 += side) {
      for (Index j0 = 0; j0 <= i0; j0 += side) {
        for (Index i = i0; i < std::min(i0 + side, n); ++i) {
          for (Index j = j0; j < std::min(j0 + side, i); ++j) matrix(j, i) = matrix(i, j);
        }
      }
    }
  });
}

}  // namespace riata
