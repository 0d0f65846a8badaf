#include "design/compressed.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/error.hpp"
#include "base/run.hpp"

namespace riata {
namespace {

template <class Variant>
Index size_of(const Variant& spans) {
  return std::visit([](auto span) { return static_cast<Index>(span.size()); }, spans);
}

template <class T, class Variant>
const T* data_if(const Variant& spans) {
  const auto* span = std::get_if<std::span<const T>>(&spans);
  return span != nullptr ? span->data() : nullptr;
}

std::vector<std::int64_t> checked_offsets(const SparseMatrix& matrix, Index lines, const char* line_name) {
  auto offsets =
      std::visit([](auto span) { return std::vector<std::int64_t>(span.begin(), span.end()); }, matrix.offsets);
  if (std::ssize(offsets) != lines + 1) {
    fail("X has {} {}s but {} offsets (indptr); it needs one more than that", lines, line_name, offsets.size());
  }
  if (offsets.front() < 0 || !std::ranges::is_sorted(offsets)) {
    fail("X's offsets (indptr) must not be negative, and must never fall");
  }
  if (offsets.back() > std::min(size_of(matrix.indices), size_of(matrix.values))) {
    fail("X's offsets (indptr) end at {}, past its {} indices and {} values", offsets.back(), size_of(matrix.indices),
         size_of(matrix.values));
  }
  return offsets;
}

template <class T>
bool ascending(const T* indices, Index size) {
  bool falls = false;
  for (Index k = 1; k < size; ++k) falls |= indices[k] <= indices[k - 1];
  return !falls;
}

}  // namespace

void SparseLines::append(const SparseLine& line) {
  indices.insert(indices.end(), line.indices, line.indices + line.size);
  values.insert(values.end(), line.values, line.values + line.size);
  end_line();
}

void SparseLines::clear() {
  offsets.resize(1);
  indices.clear();
  values.clear();
}

Compressed::Compressed(const SparseMatrix& matrix, std::shared_ptr<const void> owner)
    : indices_(data_if<std::int32_t>(matrix.indices)),
      wide_indices_(data_if<std::int64_t>(matrix.indices)),
      values_(data_if<double>(matrix.values)),
      narrow_values_(data_if<float>(matrix.values)),
      owner_(std::move(owner)) {
  const bool by_rows = matrix.order == SparseMatrix::Order::csr;
  const char* line_name = by_rows ? "row" : "column";
  extent_ = by_rows ? matrix.cols : matrix.rows;
  offsets_ = std::make_shared<std::vector<std::int64_t>>(
      checked_offsets(matrix, by_rows ? matrix.rows : matrix.cols, line_name));
  if (!check_indices(line_name, by_rows ? "column" : "row")) *this = Compressed(sorted_and_merged(), extent_);
}

Compressed::Compressed(SparseLines lines, Index extent) : extent_(extent) {
  const auto owned = std::make_shared<const SparseLines>(std::move(lines));
  offsets_ = {owned, &owned->offsets};
  indices_ = owned->indices.data();
  values_ = owned->values.data();
}

/// Throws for an index out of range, and tells whether all lines ascend.
bool Compressed::check_indices(const char* line_name, const char* index_name) const {
  std::atomic<bool> all_ascend = true;
  const auto check = [&](const auto* indices, Index l) {
    const Index count = stored(l);
    if (count == 0) return;
    indices += (*offsets_)[l];
    std::pair<Index, Index> bounds{indices[0], indices[count - 1]};
    if (!ascending(indices, count)) {
      all_ascend = false;
      const auto [least, most] = std::minmax_element(indices, indices + count);
      bounds = {*least, *most};
    }
    if (bounds.first < 0 || bounds.second >= extent_) {
      fail("X's {} {} has the {} index {}; it must be from 0 to {}", line_name, l, index_name,
           bounds.first < 0 ? bounds.first : bounds.second, extent_ - 1);
    }
  };
  const Indices parts = balanced_parts(task_count(static_cast<double>(stored())));
  parallel_for(std::ssize(parts) - 1, [&](Index part) {
    for (Index l = parts[part]; l < parts[part + 1]; ++l) {
      indices_ != nullptr ? check(indices_, l) : check(wide_indices_, l);
    }
  });
  return all_ascend;
}

SparseLines Compressed::sorted_and_merged() const {
  SparseLines result;
  result.indices.reserve(stored());
  result.values.reserve(stored());
  SparseLines scratch;
  std::vector<std::pair<std::int32_t, double>> entries;
  for (Index l = 0; l < size(); ++l) {
    const SparseLine raw = line(l, scratch);
    entries.clear();
    for (Index k = 0; k < raw.size; ++k) entries.emplace_back(raw.indices[k], raw.values[k]);
    std::ranges::sort(entries, {}, &std::pair<std::int32_t, double>::first);
    for (std::size_t k = 0; k < entries.size(); ++k) {
      if (k > 0 && entries[k].first == entries[k - 1].first) {
        result.values.back() += entries[k].second;
      } else {
        result.push(entries[k].first, entries[k].second);
      }
    }
    result.end_line();
  }
  return result;
}

SparseLine Compressed::converted_line(Index l, SparseLines& scratch) const {
  const Index begin = (*offsets_)[l];
  const Index end = (*offsets_)[l + 1];
  if (begin == end) return {};
  if (indices_ == nullptr) scratch.indices.assign(wide_indices_ + begin, wide_indices_ + end);
  if (values_ == nullptr) scratch.values.assign(narrow_values_ + begin, narrow_values_ + end);
  return {indices_ != nullptr ? indices_ + begin : scratch.indices.data(),
          values_ != nullptr ? values_ + begin : scratch.values.data(), end - begin};
}

Indices Compressed::balanced_parts(Index parts) const {
  constexpr Index line_cost = 8;  // Starting a line costs about as much as this many entries.
  const auto cost_before = [&](Index l) { return (*offsets_)[l] - offsets_->front() + line_cost * l; };
  Indices bounds{0};
  for (Index part = 1; part < parts; ++part) {
    Index low = bounds.back();
    for (Index high = size(); low < high;) {
      const Index middle = (low + high) / 2;
      if (cost_before(middle) * parts < cost_before(size()) * part) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    bounds.push_back(low);
  }
  bounds.push_back(size());
  return bounds;
}

Compressed Compressed::transposed() const {
  // A counting sort. Each task counts its own lines, so that all can then write without meeting.
  const Index tasks = std::min(task_count(static_cast<double>(stored())), 1 + stored() / (4 * extent_ + 1));
  const Indices parts = balanced_parts(tasks);
  std::vector<Indices> next(tasks);
  const auto for_each_entry = [&](const auto& visit) {
    parallel_for(tasks, [&](Index task) {
      next[task].resize(extent_);
      SparseLines scratch;
      for (Index l = parts[task]; l < parts[task + 1]; ++l) {
        const SparseLine entries = line(l, scratch);
        for (Index k = 0; k < entries.size; ++k) visit(next[task][entries.indices[k]], l, entries.values[k]);
      }
    });
  };
  for_each_entry([](Index& count, Index, double) { ++count; });

  auto offsets = std::make_shared<std::vector<std::int64_t>>(extent_ + 1);
  Index position = 0;
  for (Index i = 0; i < extent_; ++i) {
    for (Indices& counts : next) position += std::exchange(counts[i], position);
    (*offsets)[i + 1] = position;
  }
  struct Entries {
    Eigen::VectorXi indices;
    Vector values;
  };
  const auto entries = std::make_shared<Entries>(Entries{Eigen::VectorXi(position), Vector(position)});
  for_each_entry(
      [indices = entries->indices.data(), values = entries->values.data()](Index& at, Index l, double value) {
        indices[at] = static_cast<std::int32_t>(l);
        values[at++] = value;
      });

  Compressed result;
  result.offsets_ = offsets;
  result.extent_ = size();
  result.indices_ = entries->indices.data();
  result.values_ = entries->values.data();
  result.owner_ = entries;
  return result;
}

}  // namespace riata
