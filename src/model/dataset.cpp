#include "table/dataset.hpp"

#include <unordered_set>

#include "base/error.hpp"
#include "model/matching.hpp"
#include "model/model.hpp"
#include "model/new_roles.hpp"
#include "table/arrays.hpp"
#include "table/encode.hpp"
#include "table/labels.hpp"

namespace riata {
namespace {

/// The model's terms of a table. A column that the model does not need reads as missing if it is absent.
Encoded encode_as(const Model& model, const Table& table, const RowNumbers& rows, Notices& notices) {
  const Encoding encoding = checked_encoding(model).spelled_out();
  std::unordered_set<std::string_view> readable;
  for (const Column& column : table.columns) {
    if (column.unreadable.empty()) readable.insert(column.name);
  }
  std::vector<bool> wanted = encoding.needed_columns(coefficient_sizes(model));
  for (Index j = 0; j < encoding.columns(); ++j) wanted[j] = wanted[j] || readable.contains(encoding.inputs[j].name);
  Matcher matcher(encoding, wanted, model.conventions);
  std::vector<Cells> cells = matcher.read(table, rows);
  notices = matcher.notices();
  Indices filled = filled_rows(cells, table.rows());
  for (Index j = 0; j < encoding.columns(); ++j) {
    if (wanted[j]) continue;
    cells[j].missing = table.rows();
    if (encoding.inputs[j].categorical()) {
      cells[j].levels.assign(table.rows(), Cells::unknown);
    } else {
      cells[j].owned.assign(table.rows(), undefined);
    }
  }
  Encoded encoded = encode(encoding, std::move(cells), table.rows(), model.fills);
  encoded.filled_rows = std::move(filled);
  return encoded;
}

}  // namespace

std::shared_ptr<const Design> table_design(const Model& model, const Table& table) {
  Notices notices;
  return encode_as(model, table, {}, notices).design;
}

Dataset Model::dataset(Table table, const Roles& roles) const {
  checked_encoding(*this);
  const Roles own = outcome_roles(*this, roles);
  table.options = with_conventions(std::move(table.options), conventions);
  Observations observations = observe_roles(table, own, *encoding);
  const Index rows = table.rows();
  require_rows(rows, observations.rows(), observations.rows_without_target, observations.target);
  for (Column& column : table.columns) {
    if (column.size() != rows) check_column(column, rows);
    if (observations.rows() < rows) keep_rows(column, observations.input_rows);
  }
  Notices notices;
  Encoded encoded = encode_as(*this, table, observations.row_numbers(), notices);
  return Dataset(assemble(std::move(observations), std::move(encoded), encoding, std::move(notices)));
}

Dataset Model::dataset(const Arrays& arrays) const {
  checked_encoding(*this);
  check_roles(*this, arrays);
  Dataset::Contents contents =
      array_contents(arrays, {.log_target = transforms().log_target, .classes = transforms().classes}, encoding.get());
  contents.notices.clear();
  contents.design = array_design(*encoding, arrays.x);
  contents.terms.count = encoding->terms();
  contents.encoding = encoding;
  return Dataset(std::move(contents));
}

}  // namespace riata
