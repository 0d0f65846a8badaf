#include "model/extrapolation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/names.hpp"
#include "base/run.hpp"
#include "linalg/types.hpp"
#include "riata/model.hpp"

namespace riata {
namespace {

// Far is more than the width of the training range beyond its end, where rows like the training rows hardly ever lie.
constexpr double far_widths = 1;
// A far cell matters only if its excess moves the prediction by this share of the target's range.
constexpr double least_effect = 0.25;

constexpr Extent everything{.least = -infinity, .greatest = infinity};

Extent widened(const Extent& range, double least_margin = 0) {
  if (!(range.width() > 0)) return everything;
  const double margin = std::max(far_widths * range.width(), least_margin);
  return {.least = range.least - margin, .greatest = range.greatest + margin};
}

std::string shown(double value, Column::Kind kind = Column::Kind::number) {
  return kind == Column::Kind::date ? format_cell(value, kind) : fmt::format("{:.7g}", value);
}

}  // namespace

Extrapolation::Extrapolation(const Encoding& encoding, std::span<const double> coefficients)
    : encoding_(&encoding), near_predictions_(widened(encoding.target_range)) {
  // On the scale of b + x·β. Classes have no range, and a unit of log-odds stands in.
  Extent linear = encoding.target_range.empty() ? Extent{0, 1} : encoding.target_range;
  if (encoding.transforms.log_target && !encoding.target_range.empty()) {
    linear = {.least = std::log(linear.least), .greatest = std::log(linear.greatest)};
    near_predictions_.least = std::exp(widened(linear).least);
  }
  if (coefficients.empty()) return;
  for (const auto& [input, range] : std::views::zip(encoding.inputs, encoding.ranges))
    near_cells_.push_back(widened(range, least_effect * linear.width() / std::abs(coefficients[input.first_term])));
  Index term = encoding.first_product();
  for (const Product& product : encoding.products) {
    if (coefficients[term++] == 0 || near_cells_.empty()) continue;
    for (const Index column : {product.left, product.right}) near_cells_[column] = widened(encoding.ranges[column]);
  }
  far_columns_.resize(near_cells_.size());
}

void Extrapolation::see(std::span<const double> predictions, std::span<const Cells> cells) {
  std::vector<bool> far;
  const auto mark = [&](std::span<const double> values, const Extent& near) {
    far.resize(predictions.size());
    for (const auto [row, value] : std::views::enumerate(values)) far[row] = far[row] || near.excess(value) > 0;
  };
  if (!near_predictions_.holds(Extent::of(predictions))) mark(predictions, near_predictions_);
  const Index columns = std::min(std::ssize(cells), std::ssize(near_cells_));
  std::vector<Extent> extents(columns);
  const Index parts = task_count(static_cast<double>(columns * std::ssize(predictions)));
  parallel_ranges(columns, parts, [&](Index, Index begin, Index end) {
    for (Index column = begin; column < end; ++column) extents[column] = Extent::of(cells[column].numbers());
  });
  for (Index column = 0; column < columns; ++column) {
    if (near_cells_[column].holds(extents[column])) continue;
    far_columns_[column] = true;
    mark(cells[column].numbers(), near_cells_[column]);
  }
  if (const auto first = std::ranges::find(far, true); far_rows_ == 0 && first != far.end()) {
    const Index row = first - far.begin();
    first_row_ = rows_seen_ + row + 1;
    first_ = describe(predictions[row], cells, row);
  }
  far_rows_ += std::ranges::count(far, true);
  rows_seen_ += std::ssize(predictions);
}

/// Names the row's cell that lies farthest outside, for its column's width.
std::string Extrapolation::describe(double prediction, std::span<const Cells> cells, Index row) const {
  std::string text = "is predicted at " + shown(prediction);
  if (const Extent& range = encoding_->target_range; !range.empty())
    text += fmt::format(", where the target ran from {} to {}", shown(range.least), shown(range.greatest));
  std::string cause;
  double worst = 0;
  for (const auto& [input, range, column] : std::views::zip(encoding_->inputs, encoding_->ranges, cells)) {
    if (column.numbers().empty() || !(range.width() > 0)) continue;
    const double value = column.numbers()[row];
    if (!(range.excess(value) / range.width() > worst)) continue;
    worst = range.excess(value) / range.width();
    cause = fmt::format("; its {} is {}, where that ran from {} to {}", in_quotes(input.name), shown(value, input.kind),
                        shown(range.least, input.kind), shown(range.greatest, input.kind));
  }
  return text + cause;
}

Notices Extrapolation::notices() const {
  if (far_rows_ == 0) return {};
  std::vector<std::string> columns;
  for (const auto& [input, is_far] : std::views::zip(encoding_->inputs, far_columns_)) {
    if (is_far) columns.push_back(input.name);
  }
  return {{"far_outside",
           fmt::format("{} far outside the training data, where the model is not to be trusted. Row {} {}.",
                       far_rows_ == 1 ? "A row lies" : count_of(far_rows_, "row") + " lie", first_row_, first_),
           {{"rows", far_rows_}, {"first_row", first_row_}, {"columns", columns}}}};
}

Notices far_predictions(std::span<const double> predictions, std::pair<double, double> target_range) {
  const Encoding encoding{.target_range = {.least = target_range.first, .greatest = target_range.second}};
  Extrapolation extrapolation(encoding);
  extrapolation.see(predictions);
  return extrapolation.notices();
}

}  // namespace riata
