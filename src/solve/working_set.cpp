#include "solve/working_set.hpp"

#include "base/error.hpp"
#include "data/view.hpp"
#include "linalg/product.hpp"
#include "solve/solve.hpp"

namespace riata {
namespace {

/// Keeps the leading rows x cols block of a matrix while making it at least that of the new size.
void grow(Matrix& matrix, Index used_rows, Index used_cols, Index rows, Index cols) {
  Matrix larger(rows, cols);
  larger.topLeftCorner(used_rows, used_cols) = matrix.topLeftCorner(used_rows, used_cols);
  matrix = std::move(larger);
}

Index with_room(Index size) { return size * 3 / 2 / 16 * 16 + 24; }

}  // namespace

WorkingSet::WorkingSet(Source& source, Index target, const Penalty& penalty)
    : source_(source),
      target_(target),
      full_penalty_(penalty),
      penalty_(penalty.subset({})),
      slots_(penalty.size(), -1) {
  admit({}, {});
}

/// A product with the Gram matrix must not cost much more than one with the columns themselves.
bool WorkingSet::gram_pays() const {
  const auto size = static_cast<double>(terms_.size());
  const DataView* rows = source_.view();
  if (rows == nullptr) {
    check_gram_size(std::ssize(terms_), "the working set");
    return true;
  }
  if (size > most_gram_terms) return false;
  constexpr double always = 700;
  const auto n = static_cast<double>(source_.shape().rows);
  const double density = source_.shape().stored / (n * static_cast<double>(full_penalty_.size()));
  const double per_column = n * std::min(1.0, 4 * density);
  return size <= std::max(always, (penalty_.l1_ratio() == 1 ? 8 : 4) * per_column);
}

void WorkingSet::admit(IndexSpan newcomers, IndexSpan spare) {
  Vector beta = quadratic_ ? quadratic_->beta() : Vector();
  Indices slots(newcomers.size());
  for (std::size_t k = 0; k < newcomers.size(); ++k) {
    if (k < spare.size()) {
      slots[k] = spare[k];
      slots_[std::exchange(terms_[slots[k]], newcomers[k])] = -1;
    } else {
      slots[k] = std::ssize(terms_);
      terms_.push_back(newcomers[k]);
    }
    slots_[newcomers[k]] = static_cast<std::int32_t>(slots[k]);
  }
  const Index size = std::ssize(terms_);
  penalty_ = full_penalty_.subset(terms_);
  uses_gram_ = uses_gram_ && gram_pays();
  if (uses_gram_) {
    extend_gram(newcomers, slots);
    const Source::Statistics& statistics = source_.statistics();
    quadratic_ = std::make_unique<GramQuadratic>(
        gram_.topLeftCorner(size, size), statistics.correlations.col(target_)(terms_), statistics.y_squares[target_]);
  } else {
    gram_ = columns_ = Matrix();
    quadratic_.reset();
    quadratic_ = make_residual_quadratic(*source_.view(), target_, terms_);
  }
  beta.conservativeResizeLike(Vector::Zero(size));
  quadratic_->assign(beta);
}

void WorkingSet::extend_gram(IndexSpan newcomers, IndexSpan slots) {
  if (newcomers.empty()) return;
  const Index size = std::ssize(terms_);
  const Matrix block = cross_with_newcomers(newcomers, slots);
  const Index old = quadratic_->size();
  if (size > gram_.rows()) grow(gram_, old, old, with_room(size), with_room(size));
  for (Index k = 0; k < block.cols(); ++k) gram_.col(slots[k]).head(size) = block.col(k);
  constexpr Index band = 8;  // The rows of the block that share a cache line.
  for (Index first = 0; first < size; first += band) {
    for (Index k = 0; k < block.cols(); ++k) {
      for (Index j = first; j < std::min(first + band, size); ++j) gram_(slots[k], j) = block(j, k);
    }
  }
}

/// X̃[:, terms]ᵀ·X̃[:, newcomers]/W
Matrix WorkingSet::cross_with_newcomers(IndexSpan newcomers, IndexSpan slots) {
  const Index size = std::ssize(terms_);
  const Index old = quadratic_->size();
  const Index n = source_.shape().rows;
  DataView* rows = source_.view();
  constexpr double always_small = 4e6;
  const bool gathers = rows != nullptr && !rows->design().is_sparse() && (old == 0 || columns_.size() > 0) &&
                       static_cast<double>(n * size) <= std::max(always_small, source_.shape().stored / 4);
  if (!gathers) {
    columns_ = Matrix();
    return source_.cross(terms_, newcomers);
  }
  Matrix fresh(n, newcomers.size());
  rows->design().read_columns(rows->sample(), source_.statistics().centre, newcomers, fresh);
  if (size > columns_.cols()) grow(columns_, old > 0 ? n : 0, old, n, with_room(size));
  for (Index k = 0; k < fresh.cols(); ++k) columns_.col(slots[k]) = fresh.col(k);
  Matrix block = old == 0 ? gram(Operand::of(fresh)) : inner_product(columns_.leftCols(size), fresh);
  block /= source_.statistics().weight;
  return block;
}

Matrix WorkingSet::residuals(const Matrix& b) {
  DataView& rows = *source_.view();
  Indices used;
  for (Index k = 0; k < b.rows(); ++k) {
    if (!b.row(k).isZero(0)) used.push_back(k);
  }
  const Matrix negated = -b(used, Eigen::all);
  Matrix r;
  if (columns_.size() > 0) {
    Operand x = Operand::of(columns_);
    x.cols.size = std::ssize(used);
    x.cols.pick = used.data();
    r = inner_product(x.transposed(), Operand::of(negated));
  } else {
    for (Index& k : used) k = terms_[k];
    r = rows.design().multiply(rows.sample(), source_.statistics().centre, used, negated);
  }
  r.colwise() += rows.centred_target(target_);
  return r;
}

}  // namespace riata
