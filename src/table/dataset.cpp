#include "table/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "linalg/operand.hpp"
#include "table/encode.hpp"
#include "table/plan.hpp"
#include "table/products.hpp"

namespace riata {
namespace {

const RunOptions default_run;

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

void take_logs(VectorRef y, const Vector& weights) {
  for (Index row = 0; row < y.size(); ++row) {
    const bool absent = weights.size() > 0 && weights[row] == 0;
    if (y[row] <= 0 && !absent) fail("y[{}] is {}; a log target must be above 0", row, y[row]);
    y[row] = absent ? 0 : std::log(y[row]);
  }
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

Dataset::Contents contents_of(const Arrays& arrays, const Transforms& transforms) {
  const Run run(default_run);
  Dataset::Contents contents{.design = make_design(arrays.x)};
  const Index rows = contents.design->rows();
  const Index cols = contents.design->cols();
  if (rows == 0 || cols == 0) fail("X is {} by {}; a fit needs at least one row and one column", rows, cols);
  if (arrays.targets < 1) fail("targets is {}; it must be at least 1", arrays.targets);
  if (std::ssize(arrays.y) / arrays.targets != rows || std::ssize(arrays.y) % arrays.targets != 0) {
    fail("y has {} for {}, but X has {}", count_of(std::ssize(arrays.y), "value"), count_of(arrays.targets, "target"),
         count_of(rows, "row"));
  }
  contents.weights = checked_weights(arrays.weights, rows);
  contents.groups = per_row(arrays.groups, rows, "groups");
  contents.times = per_row(arrays.times, rows, "times");
  require_finite(contents.groups, contents.weights, "groups");
  require_finite(contents.times, contents.weights, "times");
  contents.y.resize(rows, arrays.targets);
  const bool by_rows = arrays.y_by_rows && arrays.targets > 1;
  const Operand y = Operand::of(
      Eigen::Map<const Matrix>(arrays.y.data(), by_rows ? arrays.targets : rows, by_rows ? rows : arrays.targets));
  load_whole(by_rows ? y.transposed() : y, contents.y);
  for (Index target = 0; target < arrays.targets; ++target) {
    require_finite(contents.y.col(target), contents.weights, "y");
    if (transforms.log_target) take_logs(contents.y.col(target), contents.weights);
  }

  Encoding encoding = array_encoding(arrays, cols, transforms);
  if (transforms.squares || transforms.interactions) {
    encoding.add_products(binary_columns(*contents.design, Sample::of(rows, contents.weights)));
    contents.design = with_products(*contents.design, encoding);
  }
  encoding.name_terms();
  contents.terms.count = encoding.terms();
  contents.encoding = std::make_shared<const Encoding>(std::move(encoding));
  return contents;
}

Dataset::Contents contents_of(Table table, const Roles& roles, const Transforms& transforms) {
  const Run run(default_run);
  Observations observations = observe(std::move(table), roles, transforms.log_target);
  require_rows(observations.table_rows, observations.rows(), observations.rows_without_target, observations.target);
  Plan plan = final_plan(profiles(observations), observations.target, transforms);
  const std::vector<InputReader> readers(plan.encoding.inputs.begin(), plan.encoding.inputs.end());
  std::vector<Cells> cells = take_cells(readers, plan.sources, observations);
  Encoded encoded = encode(plan.encoding, std::move(cells), observations.rows());
  return assemble(std::move(observations), std::move(encoded),
                  std::make_shared<const Encoding>(std::move(plan.encoding)), std::move(plan.notices));
}

}  // namespace

Dataset::Dataset(const Arrays& arrays, const Transforms& transforms) : Dataset(contents_of(arrays, transforms)) {}

Dataset::Dataset(Table table, const Roles& roles, const Transforms& transforms)
    : Dataset(contents_of(std::move(table), roles, transforms)) {}

Dataset::Dataset(Contents&& contents) {
  contents.terms.names = contents.encoding;
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

Index Dataset::rows() const { return contents_->y.rows(); }

Index Dataset::rows_without_target() const { return contents_->rows_without_target; }

Index Dataset::terms() const { return contents_->terms.count; }

Index Dataset::targets() const { return contents_->y.cols(); }

std::string Dataset::term_name(Index term) const { return contents_->encoding->term_name(term); }

std::vector<Index> Dataset::terms_named(const std::string& name) const {
  return contents_->encoding->terms_named(name);
}

Dataset Dataset::target(Index position) const {
  if (position < 0 || position >= targets()) fail("there is no target {}; they are 0 to {}", position, targets() - 1);
  if (targets() == 1) return *this;
  const Contents& all = *contents_;
  return Dataset(Contents{.design = all.design,
                          .terms = all.terms,
                          .y = all.y.col(position),
                          .weights = all.weights,
                          .groups = all.groups,
                          .times = all.times,
                          .encoding = all.encoding});
}

const Notices& Dataset::notices() const { return contents_->notices; }

}  // namespace riata
