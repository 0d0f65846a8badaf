#include "stream/batch.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "stream/fold_assignment.hpp"
#include "table/arrays.hpp"
#include "table/encode.hpp"
#include "table/products.hpp"
#include "table/row_values.hpp"

namespace riata {
namespace {

template <class T>
void append(std::vector<T>& values, const std::vector<T>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

[[noreturn]] void reject_time_order() {
  fail("time-ordered folds need all the rows at hand, so they need a fit in memory");
}

}  // namespace

Observations table_batch(Table table, const Roles& roles, const Transforms& transforms, Index rows_before,
                         const Input* classes) {
  if (!roles.time.empty() || roles.time_values) reject_time_order();
  return observe(std::move(table), roles, transforms, rows_before, classes);
}

Dataset::Contents encode_batch(std::vector<Observations> pieces, const Encoding& encoding,
                               std::span<const std::size_t> sources) {
  Observations& joined = pieces.front();
  if (std::ranges::any_of(sources, [&](std::size_t source) { return source >= joined.predictors.size(); })) {
    fail("the data changed between two passes over it: it has fewer columns");
  }
  const std::vector<InputReader> readers(encoding.inputs.begin(), encoding.inputs.end());
  std::vector<Cells> cells = take_cells(readers, sources, joined);
  for (Observations& piece : std::span(pieces).subspan(1)) {
    const std::vector<Cells> more = take_cells(readers, sources, piece);
    for (std::size_t j = 0; j < cells.size(); ++j) {
      append(cells[j].owned, more[j].owned);
      append(cells[j].levels, more[j].levels);
      cells[j].missing += more[j].missing;
    }
    if (joined.weights.empty() != piece.weights.empty()) {
      joined.weights.resize(joined.rows(), 1);
      piece.weights.resize(piece.rows(), 1);
    }
    append(joined.y, piece.y);
    for (const RowField& field : row_fields) append(joined.*field.observed, piece.*field.observed);
  }
  Encoded encoded = encode(encoding, std::move(cells), joined.rows());
  return assemble(std::move(joined), std::move(encoded), nullptr, {});
}

std::optional<Dataset::Contents> array_batch(Arrays arrays, const Transforms& transforms, Index columns,
                                             const Input* classes) {
  if (!arrays.times.empty()) reject_time_order();
  if (arrays.targets != 1) fail("y has {} columns; rows in batches take one target", arrays.targets);
  const Index rows = std::visit([](const auto& x) { return x.rows; }, arrays.x);
  const Index targets = arrays.labels != nullptr ? arrays.labels->size() : std::ssize(arrays.y);
  if (std::ranges::count(arrays.weights, 0.0) == rows && targets == rows) return std::nullopt;
  auto* sparse = std::get_if<SparseMatrix>(&arrays.x);
  if (sparse != nullptr && sparse->order == SparseMatrix::Order::csr) sparse->cols = std::max(sparse->cols, columns);
  const Encoding known{.classes = classes != nullptr ? *classes : Input()};
  const Transforms of_target{.log_target = transforms.log_target, .classes = transforms.classes};
  return Dataset(array_contents(arrays, of_target, classes != nullptr ? &known : nullptr)).contents();
}

Observations copy_rows(const Dataset::Contents& batch) {
  const Design& x = *batch.design;
  const Indices used = rows_in_use(batch);
  const IndexSpan rows = used;
  const Sample unweighted{.size = std::ssize(rows), .rows = used};
  Matrix cells(unweighted.size, x.cols());
  x.read_columns(unweighted, Vector::Zero(x.cols()), index_range(0, x.cols()), cells);
  if (!std::isfinite(cells.squaredNorm())) reject_values(x, unweighted);
  Observations copy{.y = to_std(batch.y.col(0)(rows))};
  if (batch.weights.size() > 0) copy.weights = to_std(batch.weights(rows));
  if (batch.groups.size() > 0) copy.groups = to_std(batch.groups(rows));
  for (Index j = 0; j < x.cols(); ++j) copy.predictors.push_back({.column = {.numbers = to_std(cells.col(j))}});
  return copy;
}

void encode_batch(Dataset::Contents& batch, const Encoding& encoding) {
  if (batch.design->cols() != encoding.columns()) {
    fail("a batch has {} columns, but the others have {}", batch.design->cols(), encoding.columns());
  }
  if (!encoding.products.empty()) batch.design = with_products(*batch.design, encoding);
  batch.terms.count = encoding.terms();
}

}  // namespace riata
