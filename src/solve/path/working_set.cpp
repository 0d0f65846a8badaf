#include "solve/path/working_set.hpp"

#include <utility>

#include "solve/task.hpp"

namespace riata {
namespace {

/// Gives a matrix a larger size, and keeps its leading block.
void grow(Matrix& matrix, Index used_rows, Index used_cols, Index rows, Index cols) {
  Matrix larger(rows, cols);
  larger.topLeftCorner(used_rows, used_cols) = matrix.topLeftCorner(used_rows, used_cols);
  matrix = std::move(larger);
}

}  // namespace

WorkingSet::WorkingSet(Rows& rows, Index target, const ElasticNet& penalty)
    : rows_(rows), target_(target), full_penalty_(penalty), penalty_(penalty.subset({})), slots_(penalty.size(), -1) {
  admit({}, {});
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
  quadratic_.reset();
  const bool switched = cost::working_set_needs_gram(rows_.shape(), size) != uses_gram_;
  if (switched) {
    uses_gram_ = !uses_gram_;
    store_ = Matrix();
    newcomers = terms_;
    slots = index_range(0, size);
  }
  const Index kept = switched ? 0 : beta.size();
  if (uses_gram_) {
    store_gram(newcomers, slots, kept);
    const Rows::Statistics& statistics = rows_.statistics();
    quadratic_ = std::make_unique<GramQuadratic>(
        store_.topLeftCorner(size, size), statistics.correlations.col(target_)(terms_), statistics.y_squares[target_]);
  } else {
    if (rows_.shape().is_dense()) store_columns(newcomers, slots, kept);
    quadratic_ = make_residual_quadratic(rows_, target_, terms_, &store_);
  }
  beta.conservativeResizeLike(Vector::Zero(size));
  quadratic_->assign(beta);
}

void WorkingSet::store_gram(IndexSpan newcomers, IndexSpan slots, Index kept) {
  if (newcomers.empty()) return;
  const Index size = std::ssize(terms_);
  check_gram_size(size, "the working set");
  const Matrix block = rows_.cross(terms_, newcomers);
  const Index room = size * 5 / 4 / 16 * 16 + 24;
  if (size > store_.rows()) grow(store_, kept, kept, room, room);
  for (Index k = 0; k < block.cols(); ++k) store_.col(slots[k]).head(size) = block.col(k);
  constexpr Index band = 8;  // The rows of the block that share a cache line.
  for (Index first = 0; first < size; first += band) {
    for (Index k = 0; k < block.cols(); ++k) {
      for (Index j = first; j < std::min(first + band, size); ++j) store_(slots[k], j) = block(j, k);
    }
  }
}

void WorkingSet::store_columns(IndexSpan newcomers, IndexSpan slots, Index kept) {
  const Index n = rows_.shape().rows;
  const Index size = std::ssize(terms_);
  // Room that is never touched costs nothing.
  if (size > store_.cols()) grow(store_, kept > 0 ? n : 0, kept, n, std::min(4 * size, full_penalty_.size()));
  // Newcomers that take spare slots go by way of a buffer, a few at a time. The rest lie together at the end.
  const Index appended = size - kept;
  const Index scattered = std::ssize(newcomers) - appended;
  constexpr Index at_once = 256;
  Matrix buffer(n, std::min(at_once, scattered));
  for (Index first = 0; first < scattered; first += at_once) {
    const Index count = std::min(at_once, scattered - first);
    rows_.read_columns(newcomers.subspan(first, count), buffer.leftCols(count));
    for (Index k = 0; k < count; ++k) store_.col(slots[first + k]) = buffer.col(k);
  }
  if (appended > 0) rows_.read_columns(newcomers.last(appended), store_.middleCols(kept, appended));
}

}  // namespace riata
