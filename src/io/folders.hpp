#pragma once

// Spark, Hive, Dask and Arrow save a table as a folder of files. A partition column is in the names of its subfolders
// alone, as in sales/year=2024/shop=north/part-0.parquet.

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "riata/table.hpp"

namespace riata::io {

/// A text column for each key in the paths, with a row for each path.
std::vector<Column> partition_columns(std::span<const std::filesystem::path> files);

/// One of them as this kind, or else as numbers, dates or text by what its cells spell.
Column read_partition(Column key, std::optional<Column::Kind> kind, const CellOptions& options);

/// A column that holds one row's cell this many times.
Column repeated_cell(const Column& column, Index row, Index count);

}  // namespace riata::io
