#include "design/sparse_design.hpp"

#include <algorithm>
#include <cmath>

#include "base/run.hpp"
#include "design/row_marginals.hpp"
#include "linalg/operand.hpp"
#include "linalg/product.hpp"
#include "simd/vectors.hpp"

namespace riata {
namespace {

constexpr double entry_cost = 4;  // An indexed multiply-add, in dense ones.

/// Calls visit(begin, end) over runs of the columns, in parallel.
void for_column_runs(const Compressed& columns, const std::function<void(Index, Index)>& visit) {
  const Index tasks = task_count(entry_cost * static_cast<double>(columns.stored() + columns.size()));
  const Indices parts = columns.balanced_parts(tasks == 1 ? 1 : 4 * tasks);
  parallel_for(std::ssize(parts) - 1, [&](Index part) {
    checkpoint();
    visit(parts[part], parts[part + 1]);
  });
}

/// Some columns of X̃, copied together.
struct GatheredColumns {
  SparseLines entries;
  Vector offsets;
  Vector sums;  ///< Of entries·√w.

  GatheredColumns(const CentredColumns& x, IndexSpan columns) : offsets(columns.size()), sums(columns.size()) {
    CentredColumns::Scratch scratch;
    for (Index k = 0; k < std::ssize(columns); ++k) {
      const auto [line, offset] = x.column(columns[k], scratch);
      entries.append(line);
      offsets[k] = offset;
      sums[k] = line.dot(x.roots().data());
    }
  }
};

}  // namespace

CentredColumns::CentredColumns(const SparseDesign& design, const Sample& sample, const Vector& centre)
    : columns_(design.by_columns()),
      sample_(sample),
      centre_(centre),
      roots_(sample.roots()),
      half_weight_(sample.total_weight() / 2),
      largest_weight_(sample.size > 0 ? sample.weight(sample.heaviest(0, sample.size)) : 0) {
  if (sample.size == design.rows()) return;
  positions_.assign(design.rows(), -1);
  for (Index i = 0; i < sample.size; ++i) positions_[sample.row(i)] = static_cast<std::int32_t>(i);
}

bool CentredColumns::is_heavy(const SparseLine& raw) const {
  if (static_cast<double>(raw.size) * largest_weight_ <= half_weight_) return false;
  double weight = 0;
  for (Index k = 0; k < raw.size; ++k) {
    if (const Index i = position(raw.indices[k]); i >= 0) weight += sample_.weight(i);
  }
  return weight > half_weight_;
}

CentredColumn CentredColumns::column(Index j, Scratch& scratch) const {
  const SparseLine raw = columns_.line(j, scratch.raw);
  const bool heavy = centre_[j] != 0 && is_heavy(raw);
  if (!heavy && is_plain()) return {raw, centre_[j]};
  SparseLines& out = scratch.centred;
  out.clear();
  if (heavy) {
    for (Index i = 0; i < sample_.size; ++i) out.push(i, -centre_[j] * roots_[i]);
  }
  for (Index k = 0; k < raw.size; ++k) {
    const Index i = position(raw.indices[k]);
    if (i < 0) continue;
    if (heavy) {
      out.values[i] = (raw.values[k] - centre_[j]) * roots_[i];
    } else {
      out.push(i, raw.values[k] * roots_[i]);
    }
  }
  out.end_line();
  return {out[0], heavy ? 0 : centre_[j]};
}

SparseDesign::SparseDesign(Compressed lines, SparseMatrix::Order order)
    : given_(std::move(lines)), by_rows_(order == SparseMatrix::Order::csr) {}

const Compressed& SparseDesign::other_order() const {
  std::call_once(transposing_, [&] { transposed_ = given_.transposed(); });
  return *transposed_;
}

Marginals SparseDesign::marginals(const Sample& sample, const Matrix& y) const {
  if (by_rows_) return row_marginals(given_, sample, y);
  Marginals result = sample.marginals_of_targets(cols(), y);
  const Matrix centred_y = sample.shifted(y, result.mean.tail(y.cols()));
  Vector shift = Vector::Zero(cols());
  const CentredColumns x(*this, sample, shift);
  const Vector y_sums = inner_product(centred_y, x.roots());
  const auto anchor = static_cast<std::int32_t>(sample.row(sample.heaviest(0, sample.size)));
  const bool weighted = sample.weights.size() > 0;
  const double* first_y = y.cols() > 0 ? centred_y.data() : x.roots().data();
  const Compressed& columns = by_columns();
  for_column_runs(columns, [&](Index begin, Index end) {
    CentredColumns::Scratch scratch;
    for (Index j = begin; j < end; ++j) {
      SparseLine line = columns.line(j, scratch.raw);
      if (x.is_heavy(line)) {
        const auto* found = std::lower_bound(line.indices, line.indices + line.size - 1, anchor);
        shift[j] = line.values[found - line.indices];
      }
      if (shift[j] != 0 || !x.is_plain()) line = x.column(j, scratch).entries;
      std::array<double, 2> sums{};
      std::array<double, 2> squares{};
      std::array<double, 2> products{};
      line.for_each_entry([&](Index k, int lane) {
        sums[lane % 2] += line.values[k];
        squares[lane % 2] += line.values[k] * line.values[k];
        products[lane % 2] += line.values[k] * first_y[line.indices[k]];
      });
      const double sum = weighted ? line.dot(x.roots().data()) : sums[0] + sums[1];
      const double step = sum / result.weight;
      result.mean[j] = shift[j] + step;
      result.squares[j] = std::abs(squares[0] + squares[1] - step * sum);
      for (Index t = 0; t < y.cols(); ++t) {
        result.products(j, t) = (t == 0 ? products[0] + products[1] : line.dot(&centred_y(0, t))) - step * y_sums[t];
      }
    }
  });
  return result;
}

Matrix SparseDesign::correlate(const Sample& sample, const Vector& centre, const Matrix& r) const {
  const Index m = r.cols();
  const CentredColumns x(*this, sample, centre);
  const Vector sums = inner_product(r, x.roots());
  // Row i of √w·R lies together, so that each entry of X costs one visit to memory for all the residuals.
  const Index width = m == 1 ? 1 : (m + simd::row_width_unit - 1) / simd::row_width_unit * simd::row_width_unit;
  const Tile table(1, rows() * width);
  for (Index i = 0; i < sample.size; ++i) {
    Eigen::Map<Vector>(table.data() + sample.row(i) * width, m) = x.roots()[i] * r.row(i);
  }
  Matrix result(cols(), m);
  const Compressed& columns = by_columns();
  for_column_runs(columns, [&](Index begin, Index end) {
    CentredColumns::Scratch scratch;
    Vector products(width);
    for (Index j = begin; j < end; ++j) {
      const SparseLine raw = columns.line(j, scratch.raw);
      if (m == 1) {
        products[0] = raw.dot(table.data());
      } else {
        simd::combine_rows(raw.indices, raw.values, raw.size, table.data(), width, products.data());
      }
      double offset = centre[j];
      if (x.is_heavy(raw) || std::isnan(products[0])) {  // An absent row may hold a NaN.
        const CentredColumn column = x.column(j, scratch);
        for (Index k = 0; k < m; ++k) products[k] = column.entries.dot(r.col(k).data());
        offset = column.offset;
      }
      for (Index k = 0; k < m; ++k) result(j, k) = products[k] - offset * sums[k];
    }
  });
  return result;
}

Matrix SparseDesign::multiply(const Sample& sample, const Vector& centre, IndexSpan columns, const Matrix& b) const {
  const CentredColumns x(*this, sample, centre);
  Matrix result = Matrix::Zero(sample.size, b.cols());
  const double work = entry_cost * static_cast<double>(stored()) * static_cast<double>(b.size()) /
                      static_cast<double>(std::max<Index>(cols(), 1));
  parallel_ranges(b.cols(), std::min(b.cols(), task_count(work)), [&](Index, Index begin, Index end) {
    CentredColumns::Scratch scratch;
    Vector offsets = Vector::Zero(b.cols());
    for (Index k = 0; k < std::ssize(columns); ++k) {
      const auto [line, offset] = x.column(columns[k], scratch);
      for (Index c = begin; c < end; ++c) {
        if (b(k, c) == 0) continue;
        line.add_to(b(k, c), result.col(c).data());
        offsets[c] += offset * b(k, c);
      }
    }
    for (Index c = begin; c < end; ++c) result.col(c) -= offsets[c] * x.roots();
  });
  return result;
}

Matrix SparseDesign::cross(const Sample& sample, const Vector& centre, IndexSpan left, IndexSpan right) const {
  const CentredColumns x(*this, sample, centre);
  GatheredColumns a(x, left);
  const GatheredColumns b(x, right);
  const Compressed a_rows = Compressed(std::move(a.entries), sample.size).transposed();
  const Vector a_centred_sums = a.sums - sample.total_weight() * a.offsets;
  Matrix result(left.size(), right.size());
  parallel_ranges(result.cols(), task_count(static_cast<double>(result.size())), [&](Index, Index begin, Index end) {
    SparseLines scratch;
    for (Index c = begin; c < end; ++c) {
      checkpoint();
      result.col(c) = -b.sums[c] * a.offsets - b.offsets[c] * a_centred_sums;
      const SparseLine line = b.entries[c];
      for (Index k = 0; k < line.size; ++k) {
        a_rows.line(line.indices[k], scratch).add_to(line.values[k], result.col(c).data());
      }
    }
  });
  return result;
}

Matrix SparseDesign::row_gram(const Sample& sample, const Vector& centre, const Vector& scale) const {
  // With X̃ = E − √w·oᵀ and S = diag(scale²), this is E·S·Eᵀ − u·√wᵀ − √w·uᵀ + (oᵀSo)·√w·√wᵀ, where u = E·S·o.
  const CentredColumns x(*this, sample, centre);
  Matrix result = Matrix::Zero(sample.size, sample.size);
  Vector u = Vector::Zero(sample.size);
  double offset_squares = 0;
  CentredColumns::Scratch scratch;
  for (Index j = 0; j < cols(); ++j) {
    const double factor = scale[j] * scale[j];
    if (factor == 0) continue;
    checkpoint();
    const auto [line, offset] = x.column(j, scratch);
    for (Index k = 0; k < line.size; ++k) {
      const SparseLine below{line.indices + k, line.values + k, line.size - k};
      below.add_to(factor * line.values[k], result.col(line.indices[k]).data());
    }
    line.add_to(factor * offset, u.data());
    offset_squares += factor * offset * offset;
  }
  const Vector& roots = x.roots();
  for (Index i = 0; i < sample.size; ++i) result.col(i) += (offset_squares * roots[i] - u[i]) * roots - roots[i] * u;
  mirror_lower(result);
  return result;
}

void SparseDesign::read_columns(const Sample& sample, const Vector& centre, IndexSpan columns, MatrixRef out) const {
  const CentredColumns x(*this, sample, centre);
  CentredColumns::Scratch scratch;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    const auto [line, offset] = x.column(columns[k], scratch);
    out.col(k) = -offset * x.roots();
    line.add_to(1, out.col(k).data());
  }
}

void SparseDesign::read_rows(IndexSpan rows, const Vector& centre, MatrixRef out) const {
  SparseLines scratch;
  for (Index k = 0; k < std::ssize(rows); ++k) {
    out.col(k) = -centre.head(cols());
    by_rows().line(rows[k], scratch).add_to(1, out.col(k).data());
  }
}

std::shared_ptr<const Design> SparseDesign::filled(const Vector& fill) const {
  SparseLines lines;
  lines.indices.reserve(stored());
  lines.values.reserve(stored());
  SparseLines scratch;
  for (Index j = 0; j < fill.size(); ++j) {
    const SparseLine line = by_columns().line(j, scratch);
    for (Index k = 0; k < line.size; ++k) {
      lines.push(line.indices[k], std::isnan(line.values[k]) ? fill[j] : line.values[k]);
    }
    lines.end_line();
  }
  return std::make_shared<SparseDesign>(Compressed(std::move(lines), rows()), SparseMatrix::Order::csc);
}

}  // namespace riata
