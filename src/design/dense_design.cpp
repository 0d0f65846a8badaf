#include "design/dense_design.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/run.hpp"
#include "design/row_marginals.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

constexpr Index most_narrow_columns = 420;  // Past this, a tile of whole rows and its sums overflow the cache.

const double* data_or_null(const Vector& values) { return values.size() > 0 ? values.data() : nullptr; }

bool is_run(IndexSpan indices) {
  for (Index k = 0; k < std::ssize(indices); ++k) {
    if (indices[k] != k) return false;
  }
  return true;
}

}  // namespace

/// X̃, or some of its columns, as an Operand together with the arrays that it points to.
class DenseDesign::Centred {
 public:
  Centred(const DenseDesign& design, const Sample& sample, const Vector& centre)
      : roots_(sample.weights.cwiseSqrt()), operand_(design.whole()) {
    operand_.rows.size = sample.size;
    operand_.rows.pick = sample.rows.empty() ? nullptr : sample.rows.data();
    operand_.rows.scale = data_or_null(roots_);
    operand_.cols.shift = centre.isZero(0) ? nullptr : centre.data();
  }

  Centred(const DenseDesign& design, const Sample& sample, const Vector& centre, IndexSpan columns)
      : Centred(design, sample, centre) {
    operand_.cols.size = std::ssize(columns);
    if (is_run(columns)) return;
    shift_ = centre(columns);
    if (design.fill_.size() > 0) fill_ = design.fill_(columns);
    operand_.cols.pick = columns.data();
    operand_.cols.shift = shift_.data();
    operand_.cols.fill = data_or_null(fill_);
  }

  [[nodiscard]] const Operand& operand() const { return operand_; }

 private:
  Vector roots_;
  Vector shift_;
  Vector fill_;
  Operand operand_;
};

DenseDesign::DenseDesign(const DenseMatrix& matrix, std::shared_ptr<const void> owner, Vector fill)
    : matrix_(matrix), owner_(std::move(owner)), fill_(std::move(fill)) {}

Operand DenseDesign::whole() const {
  const bool by_columns =
      matrix_.cols == 1 || (matrix_.rows > 1 && std::abs(matrix_.row_stride) < std::abs(matrix_.col_stride));
  return {matrix_.values,
          {.size = matrix_.rows, .stride = matrix_.row_stride},
          {.size = matrix_.cols, .stride = matrix_.col_stride, .fill = data_or_null(fill_)},
          by_columns};
}

Operand DenseDesign::operand(const Sample& sample, const Vector& centre) const {
  return Centred(*this, sample, centre).operand();
}

std::vector<Moments> DenseDesign::moments(std::span<const Sample> samples, const Matrix& y) const {
  if (cols() + y.cols() <= most_narrow_columns) return narrow_moments(whole(), samples, y);
  std::vector<Moments> result;
  for (const Sample& sample : samples) {
    result.push_back(sample.size > 0 ? wide_moments(sample, y) : Moments(cols() + y.cols()));
  }
  return result;
}

Moments DenseDesign::wide_moments(const Sample& sample, const Matrix& y) const {
  const Index p = cols();
  const Index targets = y.cols();
  const Vector shift = marginals(sample, y).mean;
  const Matrix others = sample.shifted_with_ones(y, shift.tail(targets));
  const Centred x(*this, sample, shift);
  Matrix border(p + targets + 1, targets + 1);
  border << inner_product(x.operand(), Operand::of(others)), inner_product(others, others);
  Matrix sums = gram(x.operand(), targets);
  sums.bottomRows(targets) = border.topLeftCorner(p + targets, targets).transpose();
  return Moments::from_shifted(sample.size, shift, std::move(sums), border.col(targets));
}

Marginals DenseDesign::marginals(const Sample& sample, const Matrix& y) const {
  if (y.cols() == 1 && has_plain_rows(whole())) return row_marginals(whole(), sample, y);
  const Index p = cols();
  const Index targets = y.cols();
  Marginals result = sample.marginals_of_targets(p, y);
  const Matrix others = sample.shifted_with_ones(y, result.mean.tail(targets));

  Vector shift(p);
  const Index anchor = sample.row(sample.heaviest(0, sample.size));
  const Operand x = whole();
  x.load({anchor, 1}, {0, p}, shift.data(), 1);
  Vector squares;
  const Matrix sums = inner_product(Centred(*this, sample, shift).operand(), Operand::of(others), squares);

  const Vector step = sums.col(targets) / result.weight;
  result.mean.head(p) = shift + step;
  result.squares.head(p) = (squares - step.cwiseProduct(sums.col(targets))).cwiseAbs();
  for (Index t = 0; t < targets; ++t) {
    result.products.col(t) = sums.col(t) - step * others.col(t).dot(others.col(targets));
  }
  return result;
}

Matrix DenseDesign::correlate(const Sample& sample, const Vector& centre, const Matrix& r) const {
  return correlate_columns(sample, centre, index_range(0, cols()), r);
}

Matrix DenseDesign::correlate_columns(const Sample& sample, const Vector& centre, IndexSpan columns,
                                      const Matrix& r) const {
  // Reading whole columns, with zeros for the absent rows, beats picking most of their cells one by one.
  if (whole().by_columns && (!sample.rows.empty() || sample.weights.size() > 0) && 2 * sample.size > rows()) {
    const Matrix spread = sample.spread(rows(), r);
    Matrix result = inner_product(Centred(*this, {.size = rows()}, centre, columns).operand(), Operand::of(spread));
    if (result.allFinite()) return result;  // Else an absent row holds a NaN, which it may.
  }
  return inner_product(Centred(*this, sample, centre, columns).operand(), Operand::of(r));
}

Matrix DenseDesign::multiply(const Sample& sample, const Vector& centre, IndexSpan columns, const Matrix& b) const {
  return inner_product(Centred(*this, sample, centre, columns).operand().transposed(), Operand::of(b));
}

Matrix DenseDesign::cross(const Sample& sample, const Vector& centre, IndexSpan left, IndexSpan right) const {
  const Centred a(*this, sample, centre, left);
  if (std::ranges::equal(left, right)) return gram(a.operand());
  return inner_product(a.operand(), Centred(*this, sample, centre, right).operand());
}

Matrix DenseDesign::row_gram(const Sample& sample, const Vector& centre, const Vector& scale) const {
  const Centred x(*this, sample, centre);
  Operand scaled = x.operand();
  scaled.cols.scale = scale.data();
  return gram(scaled.transposed());
}

void DenseDesign::read_columns(const Sample& sample, const Vector& centre, IndexSpan columns, MatrixRef out) const {
  load_whole(Centred(*this, sample, centre, columns).operand(), out);
}

void DenseDesign::read_rows(IndexSpan rows, const Vector& centre, MatrixRef out) const {
  Operand x = whole();
  x.rows.size = std::ssize(rows);
  x.rows.pick = rows.data();
  x.cols.shift = centre.data();
  load_whole(x.transposed(), out);
}

std::shared_ptr<const Design> DenseDesign::filled(const Vector& fill) const {
  DenseMatrix leading = matrix_;
  leading.cols = fill.size();
  return std::make_shared<DenseDesign>(leading, owner_, fill);
}

}  // namespace riata
