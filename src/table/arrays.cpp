#include "table/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "linalg/operand.hpp"
#include "riata/roles.hpp"
#include "table/labels.hpp"
#include "table/products.hpp"
#include "table/screening.hpp"

namespace riata {
namespace {

const RunOptions default_run;

// A fit on arrays takes no pass over X but the solver's, so little of X is looked at here.
constexpr Index most_screened_cells = 1 << 18;
constexpr Index most_screened_columns = 2000;

std::string spelt(double value) { return std::isnan(value) ? "NaN" : fmt::format("{}", value); }

/// Empty, or a value for each row.
Vector per_row(std::span<const double> values, Index rows, std::string_view field) {
  if (!values.empty() && std::ssize(values) != rows) {
    fail("{} has {}, but X has {}", field, count_of(std::ssize(values), "value"), count_of(rows, "row"));
  }
  return as_vector(values);
}

Vector checked_weights(std::span<const double> values, Index rows) {
  Vector weights = per_row(values, rows, "weights");
  for (Index row = 0; row < weights.size(); ++row) {
    if (weights[row] < 0 || !std::isfinite(weights[row])) {
      fail("weights[{}] is {}; a weight must be finite and not negative", row, spelt(weights[row]));
    }
  }
  if (weights.size() > 0 && weights.sum() == 0) fail("all weights are zero; at least one must be positive");
  if (!std::isfinite(weights.sum())) fail("the sum of the weights overflows; scale them down");
  return weights;
}

/// What an absent row holds does not matter, so it becomes 0.
void require_finite(VectorRef values, const Vector& weights, std::string_view field) {
  if (std::isfinite(values.sum())) return;
  for (Index row = 0; row < values.size(); ++row) {
    if (std::isfinite(values[row])) continue;
    if (weights.size() == 0 || weights[row] > 0)
      fail("{}[{}] is {}; it must be finite", field, row, spelt(values[row]));
    values[row] = 0;
  }
}

/// Empty, or a finite value for each row.
Vector finite_per_row(std::span<const double> values, const Dataset::Contents& data, std::string_view field) {
  Vector checked = per_row(values, data.design->rows(), field);
  require_finite(checked, data.weights, field);
  return checked;
}

/// `kind` is for the message: "a log target".
void take_logs(VectorRef values, const Vector& weights, std::string_view field, std::string_view kind) {
  for (Index row = 0; row < values.size(); ++row) {
    const bool absent = weights.size() > 0 && weights[row] == 0;
    if (values[row] <= 0 && !absent) fail("{}[{}] is {}; {} must be above 0", field, row, values[row], kind);
    values[row] = absent ? 0 : std::log(values[row]);
  }
}

/// The cells of the rows in use. An absent row adds no level.
Column cells_in_use(Column cells, std::string_view unnamed, const Sample& sample, Index rows) {
  if (cells.name.empty()) cells.name = unnamed;
  cells = used(std::move(cells), rows);
  if (sample.size < rows) keep_rows(cells, sample.rows.empty() ? index_range(0, sample.size) : sample.rows);
  return cells;
}

/// The values of the rows in use, with 0 for the others.
Vector for_all_rows(std::span<const double> values, const Sample& sample, Index rows) {
  Vector all = Vector::Zero(rows);
  for (const auto [position, value] : std::views::enumerate(values)) all[sample.row(position)] = value;
  return all;
}

void read_offset(const Arrays& arrays, Dataset::Contents& data, Encoding& encoding) {
  data.offset = finite_per_row(arrays.offset, data, "offset");
  if (!arrays.offset.empty()) encoding.offset = "";
  if (arrays.exposure.empty()) return;
  encoding.exposure = "";
  Vector logs = finite_per_row(arrays.exposure, data, "exposure");
  take_logs(logs, data.weights, "exposure", "an exposure");
  data.offset = arrays.offset.empty() ? logs : data.offset + logs;
}

void read_event(const Arrays& arrays, const Sample& sample, Dataset::Contents& data, Encoding& encoding) {
  if (arrays.event.empty()) return;
  encoding.event = "";
  data.event = finite_per_row(arrays.event, data, "event");
  for (Index i = 0; i < sample.size; ++i) {
    const double flag = data.event[sample.row(i)];
    if (flag != 0 && flag != 1)
      fail("event[{}] is {}; it must be 1 for an event, or 0 for a censored time", sample.row(i), flag);
  }
}

void read_strata(Column labels, const Encoding* known, Dataset::Contents& data, Encoding& encoding) {
  const Index rows = data.design->rows();
  const Sample sample = Sample::of(rows, data.weights);
  labels = cells_in_use(std::move(labels), "strata", sample, rows);
  Input& strata =
      encoding.strata.emplace(known != nullptr && known->strata ? *known->strata : classes_of(labels, Classes::always));
  strata.name.clear();
  if (!strata.categorical()) fail("strata has no values");
  data.strata = for_all_rows(level_positions(labels, strata, "strata", {.kept = sample.rows}), sample, rows);
  require_finite(data.strata, data.weights, "strata");
}

Encoding array_encoding(const Arrays& arrays, Index cols, const Transforms& transforms) {
  const std::vector<std::string>& names = arrays.names;
  if (arrays.first_index.value_or(0) < 0) fail("first_index is {}; it must be 0 or more", *arrays.first_index);
  Encoding encoding{.unnamed = names.empty() ? cols : 0, .first_index = arrays.first_index, .transforms = transforms};
  if (!names.empty() && std::ssize(names) != cols) {
    fail("there are {}, but X has {}", count_of(std::ssize(names), "name"), count_of(cols, "column"));
  }
  for (const std::string& name : names) encoding.inputs.push_back({.name = name});
  return encoding;
}

/// A column for each target.
Matrix targets_of(const Arrays& arrays, Index rows) {
  if (arrays.targets < 1) fail("targets is {}; it must be at least 1", arrays.targets);
  if (std::ssize(arrays.y) / arrays.targets != rows || std::ssize(arrays.y) % arrays.targets != 0) {
    fail("y has {} for {}, but X has {}", count_of(std::ssize(arrays.y), "value"), count_of(arrays.targets, "target"),
         count_of(rows, "row"));
  }
  Matrix targets(rows, arrays.targets);
  const bool by_rows = arrays.y_by_rows && arrays.targets > 1;
  const Operand y = Operand::of(
      Eigen::Map<const Matrix>(arrays.y.data(), by_rows ? arrays.targets : rows, by_rows ? rows : arrays.targets));
  load_whole(by_rows ? y.transposed() : y, targets);
  return targets;
}

/// One target that may be of classes.
Vector coded_target(const Arrays& arrays, const Sample& sample, Index rows, const Encoding* known, Encoding& encoding) {
  if (arrays.targets != 1) fail("y has {} columns, but a target of classes is one column of labels", arrays.targets);
  if (arrays.labels != nullptr && !arrays.y.empty()) fail("the target is given twice: as y, and as labels");
  Column labels = arrays.labels != nullptr ? *arrays.labels : Column{.numbers = {arrays.y.begin(), arrays.y.end()}};
  labels = cells_in_use(std::move(labels), "y", sample, rows);
  encoding.classes = known != nullptr ? known->classes : classes_of(labels, encoding.transforms.classes);
  if (encoding.classes.categorical() && encoding.transforms.log_target) fail("y holds classes, which have no log");
  return for_all_rows(target_values(std::move(labels), encoding.classes, {.kept = sample.rows}), sample, rows);
}

Extent extent_of(const Matrix& y, const Sample& sample) {
  if (sample.size == y.rows()) return Extent::of({y.data(), static_cast<std::size_t>(y.size())});
  Extent extent;
  for (Index i = 0; i < sample.size; ++i)
    extent.merge({y.row(sample.row(i)).minCoeff(), y.row(sample.row(i)).maxCoeff()});
  return extent;
}

/// A column that is the target itself shows in the first row, and only then is read to its end.
Notices own_predictors(const Dataset::Contents& data, const Sample& sample, const Encoding& encoding) {
  constexpr Index glance_rows = 16;
  const Design& x = *data.design;
  Indices columns = index_range(0, x.cols());
  for (const Index count : {Index{1}, glance_rows, sample.size}) {
    const Sample rows{.size = std::min(count, sample.size),
                      .rows = sample.rows | std::views::take(count) | std::ranges::to<Indices>()};
    if (count > glance_rows && std::ssize(columns) > glance_rows) return {};  // The target starts with zeros.
    Matrix cells(rows.size, std::ssize(columns));
    x.read_columns(rows, Vector::Zero(x.cols()), columns, cells);
    const Vector y = rows.shifted(data.y, Vector::Zero(1));
    const Vector rounded = y.cast<float>().cast<double>();
    Indices same;
    for (const auto [k, column] : std::views::enumerate(columns)) {
      if (cells.col(k) == y || cells.col(k) == rounded) same.push_back(column);
    }
    columns = std::move(same);
    if (columns.empty()) return {};
  }
  const auto name = [&](Index column) { return encoding.column_name(column); };
  return {leak_notice(columns | std::views::transform(name) | std::ranges::to<std::vector>())};
}

/// Named columns come from a data frame, and get a table's screening on evenly spaced rows.
Notices screened(const Dataset::Contents& data, const Sample& sample, const Encoding& encoding) {
  const Design& x = *data.design;
  Sample rows{.size = std::min(sample.size, most_screened_cells / x.cols())};
  for (Index k = 0; k < rows.size; ++k) rows.rows.push_back(sample.row(k * sample.size / rows.size));
  Matrix cells(rows.size, x.cols());
  x.read_columns(rows, Vector::Zero(x.cols()), index_range(0, x.cols()), cells);
  if (!cells.allFinite()) return {};  // The fit names the cell.
  Observations table{.y = to_std(data.y.col(0)(IndexSpan(rows.rows)))};
  if (!encoding.classes.categorical()) table.target_extremes = Extremes::of(table.y);
  for (const auto& [j, input] : std::views::enumerate(encoding.inputs))
    table.predictors.push_back({.column = {.name = input.name, .numbers = to_std(cells.col(j))}, .keep = true});
  Screening screening = Screening::of(table);
  if (data.groups.size() + data.times.size() > 0) screening.repeats = {};
  return screening.notices(profiles(table), {.unnamed = x.cols()});
}

}  // namespace

Dataset::Contents array_contents(const Arrays& arrays, const Transforms& transforms, const Encoding* known) {
  const Run run(default_run);
  Dataset::Contents contents{.design = make_design(arrays.x)};
  const Index rows = contents.design->rows();
  const Index cols = contents.design->cols();
  if (rows == 0 || cols == 0) fail("X is {} by {}; a fit needs at least one row and one column", rows, cols);
  contents.weights = checked_weights(arrays.weights, rows);
  contents.groups = finite_per_row(arrays.groups, contents, "groups");
  contents.times = finite_per_row(arrays.times, contents, "times");
  const Sample sample = Sample::of(rows, contents.weights);

  Encoding encoding = array_encoding(arrays, cols, transforms);
  read_offset(arrays, contents, encoding);
  read_event(arrays, sample, contents, encoding);
  if (!arrays.strata.empty()) read_strata({.numbers = to_std(as_vector(arrays.strata))}, known, contents, encoding);
  const bool of_numbers = transforms.classes == Classes::never || transforms.classes == Classes::if_text;
  if (arrays.labels != nullptr || !of_numbers || (known != nullptr && known->classes.categorical())) {
    contents.y = coded_target(arrays, sample, rows, known, encoding);
  } else {
    contents.y = targets_of(arrays, rows);
  }
  for (auto target : contents.y.colwise()) require_finite(target, contents.weights, "y");
  if (!encoding.classes.categorical()) encoding.target_range = extent_of(contents.y, sample);
  if (!contents.design->is_sparse() && arrays.targets == 1 && cols <= most_screened_columns) {
    contents.notices =
        arrays.names.empty() ? own_predictors(contents, sample, encoding) : screened(contents, sample, encoding);
  }
  if (transforms.log_target) {
    for (auto target : contents.y.colwise()) take_logs(target, contents.weights, "y", "a log target");
  }

  if (transforms.squares || transforms.interactions) {
    encoding.add_products(binary_columns(*contents.design, sample));
    contents.design = with_products(*contents.design, encoding);
  }
  encoding.name_terms();
  contents.terms.count = encoding.terms();
  contents.encoding = std::make_shared<const Encoding>(std::move(encoding));
  return contents;
}

Dataset with_strata(const Dataset& data, Column labels) {
  Dataset::Contents contents = data.contents();
  Encoding encoding = *contents.encoding;
  read_strata(std::move(labels), contents.encoding.get(), contents, encoding);
  contents.encoding = std::make_shared<const Encoding>(std::move(encoding));
  return Dataset(std::move(contents));
}

}  // namespace riata
