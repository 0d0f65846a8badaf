#include "table/products.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "design/sparse_design.hpp"
#include "table/storage.hpp"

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

void append_product(const SparseLine& left, const SparseLine& right, SparseLines& out) {
  for (Index l = 0, r = 0; l < left.size; ++l) {
    while (r < right.size && right.indices[r] < left.indices[l]) ++r;
    if (r < right.size && right.indices[r] == left.indices[l])
      out.push(left.indices[l], left.values[l] * right.values[r]);
  }
  out.end_line();
}

std::shared_ptr<const Design> sparse_products(const SparseDesign& x, const Encoding& encoding) {
  const Compressed& columns = x.by_columns();
  std::vector<SparseLines> pieces(task_count(static_cast<double>(x.stored() * x.cols())));
  parallel_ranges(encoding.terms(), std::ssize(pieces), [&](Index part, Index begin, Index end) {
    SparseLines left;
    SparseLines right;
    for (Index term = begin; term < end; ++term) {
      if (term < x.cols()) {
        pieces[part].append(columns.line(term, left));
      } else {
        const Product& product = encoding.products[term - x.cols()];
        append_product(columns.line(product.left, left), columns.line(product.right, right), pieces[part]);
      }
      checkpoint();
    }
  });
  return join_columns(std::move(pieces), x.rows());
}

}  // namespace

std::shared_ptr<const Design> with_products(const Design& x, const Encoding& encoding) {
  return x.is_sparse() ? sparse_products(*x.sparse(), encoding) : dense_products(x, encoding);
}

std::vector<bool> binary_columns(const Design& x, const Sample& sample) {
  std::vector<bool> binary(x.cols(), true);
  const auto see = [&](Index column, double value) {
    if (value != 0 && value != 1) binary[column] = false;
  };
  if (x.is_sparse()) {
    SparseLines scratch;
    for (Index column = 0; column < x.cols(); ++column) {
      const SparseLine line = x.sparse()->by_columns().line(column, scratch);
      for (Index k = 0; k < line.size; ++k) {
        const Index row = line.indices[k];
        if (sample.rows.empty() ? row < sample.size : std::ranges::binary_search(sample.rows, row))
          see(column, line.values[k]);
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
