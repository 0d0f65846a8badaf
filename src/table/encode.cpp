#include "table/encode.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/run.hpp"
#include "table/row_values.hpp"
#include "table/storage.hpp"

namespace riata {
namespace {

// Per cell the dense kernels are about ten times as quick as the sparse ones, and a small design is quick either way.
constexpr Index sparse_terms_per_value = 10;
constexpr Index least_sparse_cells = 1 << 18;
constexpr Index placeholder_sample = 255;  // Their median is typical enough.

/// Design columns that are written together: those of one input, a product, or an indicator of missing cells.
struct Block {
  Index first = 0;
  Index width = 1;
  const Cells* cells = nullptr;
  const Cells* factor = nullptr;  ///< The other half of a product.
  bool categorical = false;
  bool indicator = false;

  [[nodiscard]] double number(Index row) const {
    const double value = factor == nullptr ? cells->numbers()[row] : cells->numbers()[row] * factor->numbers()[row];
    if (!indicator) return value;
    return std::isnan(value) ? 1 : 0;
  }
  [[nodiscard]] bool incomplete() const {
    return !categorical && (cells->missing > 0 || (factor != nullptr && factor->missing > 0));
  }
};

double typical_value(const Block& block, Index rows) {
  std::vector<double> sample;
  const Index step = std::max<Index>(rows / placeholder_sample, 1);
  for (Index start = 0; start < step && std::ssize(sample) < placeholder_sample / 2; ++start) {
    for (Index row = start; row < rows; row += step) {
      if (const double value = block.number(row); !std::isnan(value)) sample.push_back(value);
    }
  }
  if (sample.empty()) return 0;
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  return *middle;
}

std::vector<Block> term_blocks(const Encoding& encoding, std::span<const Cells> cells) {
  std::vector<Block> blocks;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const Input& input = encoding.inputs[column];
    blocks.push_back({.first = input.first_term,
                      .width = input.width(),
                      .cells = &cells[column],
                      .categorical = input.categorical()});
  }
  Index term = encoding.first_product();
  for (const Product& product : encoding.products) {
    blocks.push_back({.first = term++, .cells = &cells[product.left], .factor = &cells[product.right]});
  }
  return blocks;
}

void add_indicators(std::vector<Block>& blocks, Index rows, Terms& terms) {
  for (std::size_t i = 0, count = blocks.size(); i < count; ++i) {
    if (!blocks[i].incomplete()) continue;
    Block indicator = blocks[i];
    indicator.first = terms.count + std::ssize(terms.incomplete);
    indicator.indicator = true;
    terms.incomplete.push_back({.term = blocks[i].first, .placeholder = typical_value(blocks[i], rows)});
    blocks.push_back(indicator);
  }
}

/// `fills` is empty, or holds one for each of the block's columns.
void write_numbers(const Block& block, std::span<const double> fills, std::span<double> out) {
  if (block.factor == nullptr && !block.indicator) {
    std::ranges::copy(block.cells->numbers(), out.begin());
  } else {
    for (Index row = 0; row < std::ssize(out); ++row) out[row] = block.number(row);
  }
  if (fills.empty() || !block.incomplete()) return;
  std::ranges::replace_if(out, [](double value) { return std::isnan(value); }, fills.front());
}

void write_dense(const Block& block, Index rows, std::span<const double> fills, std::span<double> out) {
  if (!block.categorical) {
    write_numbers(block, fills, out);
    return;
  }
  std::ranges::fill(out, 0.0);
  for (Index row = 0; row < rows; ++row) {
    if (const Index level = block.cells->levels[row]; level != Cells::unknown) {
      out[level * rows + row] = 1;
    } else {
      for (Index term = 0; term < std::ssize(fills); ++term) out[term * rows + row] = fills[term];
    }
  }
}

/// A counting sort of the rows by level.
SparseLines compress_levels(const Block& block, Index rows, std::span<const double> fills) {
  const std::vector<std::int32_t>& levels = block.cells->levels;
  SparseLines piece;
  piece.offsets.assign(block.width + 1, fills.empty() ? 0 : block.cells->missing + block.cells->unseen);
  piece.offsets.front() = 0;
  for (const std::int32_t level : levels) piece.offsets[level + 1] += level == Cells::unknown ? 0 : 1;
  std::partial_sum(piece.offsets.begin(), piece.offsets.end(), piece.offsets.begin());
  piece.indices.resize(piece.offsets.back());
  piece.values.assign(piece.offsets.back(), 1);
  std::vector<std::int64_t> next = piece.offsets;
  for (std::int32_t row = 0; row < rows; ++row) {
    if (levels[row] != Cells::unknown) {
      piece.indices[next[levels[row]]++] = row;
      continue;
    }
    for (Index term = 0; term < std::ssize(fills); ++term) {
      piece.values[next[term]] = fills[term];
      piece.indices[next[term]++] = row;
    }
  }
  return piece;
}

SparseLines compress(const Block& block, Index rows, std::span<const double> fills) {
  if (block.categorical) return compress_levels(block, rows, fills);
  SparseLines piece;
  piece.values.resize(rows);
  write_numbers(block, fills, piece.values);
  piece.indices.reserve(rows - std::ranges::count(piece.values, 0.0));
  for (std::int32_t row = 0; row < rows; ++row) {
    if (piece.values[row] != 0) piece.indices.push_back(row);
  }
  std::erase(piece.values, 0.0);
  piece.values.shrink_to_fit();
  piece.end_line();
  return piece;
}

}  // namespace

std::vector<Cells> take_cells(std::span<const InputReader> readers, std::span<const std::size_t> sources,
                              Observations& observations) {
  const Index count = std::ssize(sources);
  std::vector<Cells> cells(count);
  parallel_ranges(count, task_count(static_cast<double>(count * observations.rows())),
                  [&](Index, Index begin, Index end) {
                    for (Index j = begin; j < end; ++j) {
                      Column& column = observations.predictors[sources[j]].column;
                      cells[j] = readers[j].take(std::move(column), observations.row_numbers());
                    }
                  });
  return cells;
}

Encoded encode(const Encoding& encoding, std::vector<Cells> cells, Index rows, std::span<const double> fills) {
  Encoded encoded{.terms = {.count = encoding.terms()}};
  std::vector<Block> blocks = term_blocks(encoding, cells);
  for (const Block& block : blocks) {
    if (block.categorical)
      encoded.terms.text_columns.push_back({.begin = block.first, .end = block.first + block.width});
  }
  if (fills.empty()) add_indicators(blocks, rows, encoded.terms);

  const Index count = std::ssize(blocks);
  const Index cols = encoded.terms.count + std::ssize(encoded.terms.incomplete);
  const auto for_each_block = [&](const auto& write) {
    const Index parts = task_count(static_cast<double>(rows * count)) == 1 ? 1 : count;
    parallel_ranges(count, parts, [&](Index, Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        write(i, fills.empty() ? fills : fills.subspan(blocks[i].first, blocks[i].width));
        // The table shrinks as the design grows, so the two are never both whole.
        const bool read_again = !encoding.products.empty() || i >= std::ssize(cells) || blocks[i].incomplete();
        if (!read_again) cells[i] = {};
      }
      checkpoint();
    });
  };
  if (cols > sparse_terms_per_value * count && rows * cols > least_sparse_cells) {
    std::vector<SparseLines> pieces(count);
    for_each_block([&](Index i, std::span<const double> own) { pieces[i] = compress(blocks[i], rows, own); });
    encoded.design = join_columns(std::move(pieces), rows);
  } else {
    const DenseStorage storage(rows, cols);
    for_each_block([&](Index i, std::span<const double> own) {
      write_dense(blocks[i], rows, own, storage.columns(blocks[i].first, blocks[i].width));
    });
    encoded.design = storage.design();
  }
  return encoded;
}

Indices filled_rows(std::span<const Cells> cells, Index rows) {
  std::vector<char> filled;
  for (const Cells& column : cells) {
    if (column.missing + column.unseen == 0) continue;
    filled.resize(rows);
    for (Index row = 0; row < rows; ++row) {
      if (column.levels.empty() ? std::isnan(column.numbers()[row]) : column.levels[row] == Cells::unknown)
        filled[row] = 1;
    }
  }
  Indices found;
  for (Index row = 0; row < std::ssize(filled); ++row) {
    if (filled[row] != 0) found.push_back(row);
  }
  return found;
}

Dataset::Contents assemble(Observations observations, Encoded encoded, std::shared_ptr<const Encoding> encoding,
                           Notices notices) {
  Dataset::Contents contents{.design = std::move(encoded.design),
                             .terms = std::move(encoded.terms),
                             .y = as_vector(observations.y),
                             .encoding = std::move(encoding),
                             .input_rows = std::move(observations.input_rows),
                             .filled_rows = std::move(encoded.filled_rows),
                             .rows_left_out = observations.table_rows - observations.rows(),
                             .rows_without_target = observations.rows_without_target,
                             .notices = std::move(notices)};
  for (const RowField& field : row_fields) contents.*field.held = as_vector(observations.*field.observed);
  return contents;
}

}  // namespace riata
