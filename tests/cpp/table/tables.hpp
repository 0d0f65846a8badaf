#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "riata/error.hpp"
#include "table/dataset.hpp"

namespace riata::test {

inline Column numbers(std::string name, std::vector<double> values, Column::Kind kind = Column::Kind::number) {
  return {.name = std::move(name), .kind = kind, .numbers = std::move(values)};
}

/// An empty cell is missing.
inline Column text(std::string name, const std::vector<std::string>& cells) {
  Column column{.name = std::move(name), .kind = Column::Kind::text};
  for (const std::string& cell : cells) {
    const auto code = static_cast<std::int32_t>(std::ranges::find(column.levels, cell) - column.levels.begin());
    if (!cell.empty() && code == std::ssize(column.levels)) column.levels.push_back(cell);
    column.codes.push_back(cell.empty() ? Column::missing_code : code);
  }
  return column;
}

inline std::vector<std::string> term_names(const Dataset& data) {
  std::vector<std::string> names;
  for (Index term = 0; term < data.terms(); ++term) names.push_back(data.term_name(term));
  return names;
}

/// All columns of the design, with `fill` for each NaN.
inline Matrix cells_of(const Dataset& data, double fill = 0) {
  const Design& design = *data.contents().design;
  Matrix cells(design.rows(), design.cols());
  design.filled(Vector::Constant(design.cols(), fill))
      ->read_columns({.size = design.rows()}, Vector::Zero(design.cols()), index_range(0, design.cols()), cells);
  return cells;
}

/// The message of the `Error` that the call throws, or nothing.
template <class Call>
std::string error_of(const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace riata::test
