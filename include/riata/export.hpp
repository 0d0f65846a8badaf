#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riata/model.hpp"

namespace riata {

/// A header for C99 or C++ that needs the standard library alone. It defines `NAME_predict`, which takes a
/// `struct NAME_row` with a field for each column that the model needs, or an array if its columns have no names,
/// and then any offset and exposure. It also defines `NAME_link` and, for classes, `NAME_class` and `NAME_label`.
std::string export_c(const Model& model, std::string_view name = "model");

/// Throws unless the columns that are carried through a prediction, and those that it adds, all differ in name.
void check_keys(std::span<const std::string> keys, std::vector<std::string> added);

enum class SqlDialect : std::uint8_t { sqlite, duckdb, postgresql, mariadb };

struct SqlOptions {
  SqlDialect dialect = SqlDialect::sqlite;
  std::vector<std::string> keys;               ///< Columns that the query gives unchanged, before the prediction.
  PredictionKind kind = PredictionKind::mean;  ///< Any but `survival`.
  std::string offset;  ///< The table's column of it, in place of the model's own name. So is the next.
  std::string exposure;
};

/// A query that gives the columns of `Predictor::names` for each row of the table, whose name may be SCHEMA.TABLE.
std::string export_sql(const Model& model, std::string_view table = "data", const SqlOptions& options = {});

}  // namespace riata
