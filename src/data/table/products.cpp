#include "data/table/products.hpp"

#include <algorithm>
#include <utility>

#include "base/run.hpp"
#include "data/table/storage.hpp"

namespace riata {
namespace {

constexpr Index cells_per_read = 1 << 15;  // 256 KB, which stays in cache.

std::shared_ptr<const Design> dense_products(const Design& x, const Encoding& encoding) {
  const DenseStorage storage(x.rows(), encoding.terms());
  Eigen::Map<Matrix> terms(storage.columns(0).data(), x.rows(), encoding.terms());
  x.read_columns({.size = x.rows()}, Vector::Zero(x.cols()), index_range(0, x.cols()), terms.leftCols(x.cols()));
  const Index count = std::ssize(encoding.products);
  parallel_ranges(count, task_count(static_cast<double>(count * x.rows())), [&](Index, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const Product& product = encoding.products[k];
      terms.col(x.cols() + k) = terms.col(product.left).cwiseProduct(terms.col(product.right));
      checkpoint();
    }
  });
  return storage.design();
}

/// The columns with their rows in order and repeated rows added up.
SparseStorage canonical_columns(const Compressed& columns) {
  SparseStorage canonical;
  std::vector<std::pair<std::int32_t, double>> entries;
  for (Index column = 0; column < columns.size(); ++column) {
    entries.clear();
    for (Index k = columns.offsets[column]; k < columns.offsets[column + 1]; ++k) {
      entries.emplace_back(columns.indices[k], columns.values[k]);
    }
    std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.first; });
    double sum = 0;
    for (std::size_t k = 0; k < entries.size(); ++k) {
      sum += entries[k].second;
      const bool last_of_row = k + 1 == entries.size() || entries[k + 1].first != entries[k].first;
      if (last_of_row) canonical.add(entries[k].first, std::exchange(sum, 0));
    }
    canonical.end_column();
  }
  return canonical;
}

void add_product(const SparseStorage& x, const Product& product, SparseStorage& out) {
  Index right = x.offsets[product.right];
  const Index right_end = x.offsets[product.right + 1];
  for (Index left = x.offsets[product.left]; left < x.offsets[product.left + 1]; ++left) {
    while (right < right_end && x.indices[right] < x.indices[left]) ++right;
    if (right < right_end && x.indices[right] == x.indices[left])
      out.add(x.indices[left], x.values[left] * x.values[right]);
  }
  out.end_column();
}

std::shared_ptr<const Design> sparse_products(const Design& x, const Encoding& encoding) {
  const Index parts = task_count(static_cast<double>(x.stored() * x.cols()));
  std::vector<SparseStorage> pieces(1 + parts);
  pieces.front() = canonical_columns(x.sparse_columns());
  parallel_ranges(std::ssize(encoding.products), parts, [&](Index part, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      add_product(pieces.front(), encoding.products[k], pieces[1 + part]);
      checkpoint();
    }
  });
  return join_columns(std::move(pieces), x.rows());
}

}  // namespace

std::shared_ptr<const Design> with_products(const Design& x, const Encoding& encoding) {
  return x.is_sparse() ? sparse_products(x, encoding) : dense_products(x, encoding);
}

std::vector<bool> binary_columns(const Design& x, const Sample& sample) {
  std::vector<bool> binary(x.cols(), true);
  const auto see = [&](Index column, double value) {
    if (value != 0 && value != 1) binary[column] = false;
  };
  if (x.is_sparse()) {
    const SparseStorage columns = canonical_columns(x.sparse_columns());
    for (Index column = 0; column < x.cols(); ++column) {
      for (Index k = columns.offsets[column]; k < columns.offsets[column + 1]; ++k) {
        if (sample.rows.empty() || std::ranges::binary_search(sample.rows, columns.indices[k]))
          see(column, columns.values[k]);
      }
    }
    return binary;
  }
  const Indices rows = sample.rows.empty() ? index_range(0, sample.size) : sample.rows;
  const Index step = std::max<Index>(cells_per_read / x.cols(), 1);
  for (Index begin = 0; begin < sample.size && std::ranges::count(binary, true) > 0; begin += step) {
    Matrix block(x.cols(), std::min(step, sample.size - begin));
    x.read_rows(IndexSpan(rows).subspan(begin, block.cols()), Vector::Zero(x.cols()), block);
    for (Index row = 0; row < block.cols(); ++row) {
      for (Index column = 0; column < x.cols(); ++column) see(column, block(column, row));
    }
  }
  return binary;
}

}  // namespace riata
