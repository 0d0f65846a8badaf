#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "linalg/types.hpp"

namespace riata {

/// One row or column of a sparse matrix.
struct SparseLine {
  const std::int32_t* indices = nullptr;  ///< Strictly ascending.
  const double* values = nullptr;
  Index size = 0;

  /// Σ values[k]·dense[indices[k]]
  [[nodiscard]] double dot(const double* dense) const {
    std::array<double, 4> sums{};  // Independent, so that each need not wait for the last.
    for_each_entry([&](Index k, int lane) { sums[lane % 4] += values[k] * dense[indices[k]]; });
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// dense += factor·line
  void add_to(double factor, double* dense) const {
    for_each_entry([&](Index k, int) { dense[indices[k]] += factor * values[k]; });
  }

  /// Calls visit(k, lane). The scattered reads that go with a line keep the processor from fetching the line itself in
  /// time, so that is asked for here. It runs on into the lines that follow.
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    constexpr int cache_line = 8;
    constexpr Index ahead = 512;
    Index k = 0;
    for (; k + cache_line <= size; k += cache_line) {
      __builtin_prefetch(values + k + ahead);
      __builtin_prefetch(indices + k + ahead);
#pragma GCC unroll 8
      for (int lane = 0; lane < cache_line; ++lane) visit(k + lane, lane);
    }
    for (; k < size; ++k) visit(k, 0);
  }
};

/// Lines that are built one after another, or room to convert one line.
struct SparseLines {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<double> values;

  void push(Index index, double value) {
    indices.push_back(static_cast<std::int32_t>(index));
    values.push_back(value);
  }
  void end_line() { offsets.push_back(std::ssize(values)); }
  void append(const SparseLine& line);
  void clear();

  [[nodiscard]] Index size() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] SparseLine operator[](Index l) const {
    return {indices.data() + offsets[l], values.data() + offsets[l], offsets[l + 1] - offsets[l]};
  }
};

/// The rows or the columns of a sparse matrix, with ascending, distinct indices. Copies share their storage.
class Compressed {
 public:
  /// Checks the structure. The storage is borrowed, unless its indices must be sorted or merged.
  Compressed(const SparseMatrix& matrix, std::shared_ptr<const void> owner);
  /// Of lines whose indices are less than `extent`.
  Compressed(SparseLines lines, Index extent);

  [[nodiscard]] Index size() const { return std::ssize(*offsets_) - 1; }
  [[nodiscard]] Index extent() const { return extent_; }
  [[nodiscard]] Index stored() const { return offsets_->back() - offsets_->front(); }
  [[nodiscard]] Index stored(Index l) const { return (*offsets_)[l + 1] - (*offsets_)[l]; }

  /// Line l. Storage of 64-bit indices or float32 values is converted into `scratch`.
  [[nodiscard]] SparseLine line(Index l, SparseLines& scratch) const {
    if (indices_ == nullptr || values_ == nullptr) return converted_line(l, scratch);
    const Index begin = (*offsets_)[l];
    return {indices_ + begin, values_ + begin, (*offsets_)[l + 1] - begin};
  }

  /// Cuts the lines into `parts` runs of about equal cost, and returns the `parts` + 1 boundaries.
  [[nodiscard]] Indices balanced_parts(Index parts) const;
  [[nodiscard]] Compressed transposed() const;

 private:
  Compressed() = default;
  [[nodiscard]] SparseLine converted_line(Index l, SparseLines& scratch) const;
  [[nodiscard]] bool check_indices(const char* line_name, const char* index_name) const;
  [[nodiscard]] SparseLines sorted_and_merged() const;

  std::shared_ptr<const std::vector<std::int64_t>> offsets_;
  Index extent_ = 0;
  // One of each pair is set.
  const std::int32_t* indices_ = nullptr;
  const std::int64_t* wide_indices_ = nullptr;
  const double* values_ = nullptr;
  const float* narrow_values_ = nullptr;
  std::shared_ptr<const void> owner_;
};

}  // namespace riata
