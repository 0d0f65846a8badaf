#include "table/storage.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "base/run.hpp"
#include "design/sparse_design.hpp"

namespace riata {

DenseStorage::DenseStorage(Index rows, Index cols) : rows_(rows), cols_(cols) {
  const double bytes = static_cast<double>(rows) * static_cast<double>(cols) * sizeof(double);
  // The system may promise more than it has, and then kill the process that takes it at its word.
  if (bytes < static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE))) {
    values_.reset(static_cast<double*>(std::malloc(static_cast<std::size_t>(bytes) + 1)), std::free);
  }
  if (!values_) {
    fail(
        "{} rows of {} terms need {:.2g} GB, which is more memory than there is; use fewer columns, or stream the rows",
        rows, cols, bytes / 1e9);
  }
  prefer_huge_pages(values_.get(), static_cast<std::size_t>(bytes));
}

std::shared_ptr<const Design> DenseStorage::design() const {
  return make_design(DenseMatrix::column_major<double>(values_.get(), rows_, cols_), values_);
}

std::shared_ptr<const Design> join_columns(std::vector<SparseLines> pieces, Index rows) {
  if (rows > std::numeric_limits<std::int32_t>::max()) fail("{} rows are too many to hold; stream them", rows);
  SparseLines joined;
  std::vector<Index> starts;
  for (const SparseLines& piece : pieces) {
    starts.push_back(joined.offsets.back());
    for (const Index end : std::span(piece.offsets).subspan(1)) joined.offsets.push_back(starts.back() + end);
  }
  resize_large(joined.indices, joined.offsets.back());
  resize_large(joined.values, joined.offsets.back());
  const Index parts = task_count(static_cast<double>(joined.offsets.back()));
  parallel_ranges(std::ssize(pieces), parts, [&](Index, Index begin, Index end) {
    for (Index piece = begin; piece < end; ++piece) {
      std::ranges::copy(pieces[piece].indices, joined.indices.begin() + starts[piece]);
      std::ranges::copy(pieces[piece].values, joined.values.begin() + starts[piece]);
      pieces[piece] = {};
    }
  });
  return std::make_shared<SparseDesign>(Compressed(std::move(joined), rows), SparseMatrix::Order::csc);
}

}  // namespace riata
