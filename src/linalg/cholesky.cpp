#include "linalg/cholesky.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "simd/vectors.hpp"

namespace riata {

namespace {

constexpr double least_forced_pivot = 1e-13;

}  // namespace

void Cholesky::reserve(Index capacity) {
  if (capacity <= storage_.rows()) return;
  const Index side = std::max(capacity, storage_.rows() * 3 / 2) / 16 * 16 + 24;  // Never a power of two.
  Matrix larger(side, side);
  for (Index j = 0; j < size(); ++j) larger.col(j).segment(j, size() - j) = storage_.col(j).segment(j, size() - j);
  storage_ = std::move(larger);
}

Indices Cholesky::append_from(const ConstMatrixRef& h, IndexSpan candidates, std::span<const double> shifts,
                              bool force) {
  return append([&](IndexSpan rows, IndexSpan columns) -> Matrix { return h(rows, columns); }, candidates, shifts,
                force);
}

Indices Cholesky::append(const Entries& h, IndexSpan candidates, std::span<const double> shifts, bool force) {
  constexpr Index block = 96;  // Enough for the triangular solve to run as a matrix product.
  reserve(size() + std::ssize(candidates));
  Indices refused;
  for (Index first = 0; first < std::ssize(candidates); first += block) {
    const IndexSpan some = candidates.subspan(first, std::min(block, std::ssize(candidates) - first));
    append_block(h, some, &shifts[first], force, refused);
  }
  return refused;
}

void Cholesky::append_block(const Entries& h, IndexSpan candidates, const double* shifts, bool force,
                            Indices& refused) {
  const Index old = size();
  const Index count = std::ssize(candidates);
  // Column c becomes the row of L that candidate c would take: first against the old members, then the new.
  members_.insert(members_.end(), candidates.begin(), candidates.end());
  Matrix rows = h(members_, candidates);
  members_.resize(old);
  const Matrix among = rows.bottomRows(count);
  if (count > 2 && old > 32) {
    solve_lower(lower(), rows.topRows(old));
  } else {
    for (Index c = 0; c < count; ++c) forward(&rows(0, c));
  }
  const Matrix known = count > 16 && old > 0 ? gram(Operand::of(rows.topRows(old))) : Matrix();
  const auto inner = [&](Index a, Index b) {
    const Index from = known.size() > 0 ? old : 0;
    return (from > 0 ? known(a, b) : 0) + simd::dot(&rows(from, a), &rows(from, b), size() - from);
  };

  Indices accepted;
  for (Index c = 0; c < count; ++c) {
    const double diagonal = among(c, c) + shifts[c];
    const double pivot = diagonal - inner(c, c);
    if (pivot <= least_pivot * diagonal && !force) {
      refused.push_back(candidates[c]);
      continue;
    }
    // A pivot below zero shows the size of the rounding, which the raised one must cover.
    const double least = std::max(least_forced_pivot * diagonal, -4 * pivot);
    const double root = std::sqrt(std::max(pivot, least));
    for (Index later = c + 1; later < count; ++later) {
      rows(size(), later) = (among(later, c) - inner(later, c)) / root;
    }
    rows(size(), c) = root;
    members_.push_back(candidates[c]);
    shifts_.push_back(shifts[c] + std::max(least - pivot, 0.0));
    accepted.push_back(c);
  }
  for (Index j = 0; j < size(); ++j) {
    for (Index i = std::max(j, old); i < size(); ++i) storage_(i, j) = rows(j, accepted[i - old]);
  }
}

void Cholesky::remove(IndexSpan positions) {
  if (positions.empty()) return;
  const Index old = size();
  const Index count = std::ssize(positions);
  const Index kept = old - count;
  // Without the removed rows, LLᵀ is still right, but L has spare columns. Rotations fold them into the others.
  Matrix spare(kept + 1, count);
  Index spares = 0;
  for (Index j = 0; j < old; ++j) {
    const bool removed = spares < count && positions[spares] == j;
    const Index diagonal = j - spares;
    double* column = removed ? &spare(0, spares) : &storage_(0, diagonal);
    if (removed) ++spares;
    // Each run of rows between two removed ones moves up. Rows above the first stay where they are.
    for (Index gone = std::max<Index>(spares, 1); gone <= count; ++gone) {
      const Index begin = std::max(positions[gone - 1] + 1, j);
      const Index end = gone < count ? positions[gone] : old;
      if (begin < end) std::copy(&storage_(begin, j), &storage_(begin, j) + (end - begin), column + begin - gone);
    }
    if (removed) continue;
    for (Index s = 0; s < spares; ++s) {
      const double pivot = column[diagonal];
      const double other = spare(diagonal, s);
      const double length = std::sqrt(pivot * pivot + other * other);
      simd::rotate(pivot / length, other / length, column + diagonal, &spare(diagonal, s), kept - diagonal);
    }
    members_[diagonal] = members_[j];
    shifts_[diagonal] = shifts_[j];
  }
  members_.resize(kept);
  shifts_.resize(kept);
}

void Cholesky::clear() {
  members_.clear();
  shifts_.clear();
}

void Cholesky::forward(double* x, Index first) const {
  constexpr Index block = 8;
  const Index n = size();
  std::array<const double*, block> columns{};
  std::array<double, block> factors{};
  for (Index begin = 0; begin < n; begin += block) {
    const Index end = std::min(begin + block, n);
    const Index below = std::max(end, first);
    for (Index j = begin; j < end; ++j) {
      const double* column = &storage_(0, j);
      if (j >= first) x[j] /= column[j];
      for (Index i = std::max(j + 1, first); i < end; ++i) x[i] -= column[i] * x[j];
      columns[j - begin] = column + below;
      factors[j - begin] = -x[j];
    }
    if (below < n) simd::add_combination(columns.data(), factors.data(), end - begin, x + below, n - below);
  }
}

void Cholesky::backward(double* x) const {
  constexpr Index block = 8;
  const Index n = size();
  std::array<double, block> sums{};
  for (Index end = n; end > 0; end -= block) {
    const Index begin = std::max<Index>(end - block, 0);
    sums.fill(0);
    if (end < n) {
      simd::add_inner_products({&storage_(end, begin), storage_.rows()}, {x + end, 0},
                               {.data = sums.data(), .m = end - begin, .n = 1, .depth = n - end});
    }
    for (Index j = end - 1; j >= begin; --j) {
      const double* column = &storage_(0, j);
      double sum = x[j] - sums[j - begin];
      for (Index i = end - 1; i > j; --i) sum -= column[i] * x[i];
      x[j] = sum / column[j];
    }
  }
}

}  // namespace riata
