#include "model/extrapolation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/names.hpp"
#include "base/run.hpp"
#include "linalg/types.hpp"
#include "loss/metrics.hpp"
#include "model/model.hpp"

namespace riata {
namespace {

// Far is more than the width of the training range beyond its end, where rows like the training rows hardly ever lie.
constexpr double far_widths = 1;
// A far cell matters only if its excess moves the prediction by this share of the target's range, on the scale of η.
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

/// The target's range on the scale of η. Classes, times to an event and the log of a zero have none, and a unit stands
/// in.
Extent linear_range(const Model& model) {
  const Extent& range = model.encoding->target_range;
  const Link link = link_of(model);
  if (link == Link::identity && !range.empty()) return range;
  if (link == Link::log && model.family != Family::cox && !range.empty() && range.least > 0)
    return {.least = std::log(range.least), .greatest = std::log(range.greatest)};
  return {.least = 0, .greatest = 1};
}

/// Probabilities never leave their range, a relative risk is no time, and an offset may rightly move a mean anywhere.
bool predicts_within_range(const Model& model) {
  return !has_classes(model.family) && model.family != Family::cox && !has_offset(model) && !has_exposure(model);
}

}  // namespace

Extrapolation::Extrapolation(const Model& model)
    : encoding_(model.encoding.get()),
      logarithmic_(link_of(model) == Link::log),
      target_range_(predicts_within_range(model) ? encoding_->target_range : Extent()),
      near_links_(widened(target_range_)) {
  const Extent linear = linear_range(model);
  if (logarithmic_ && !target_range_.empty()) {
    near_links_ = {.least = target_range_.least > 0 ? widened(linear).least : -infinity,
                   .greatest = std::log(near_links_.greatest)};
  }
  if (encoding_->ranges.empty()) return;
  const std::vector<double> sizes = coefficient_sizes(model);
  for (const auto& [input, range] : std::views::zip(encoding_->inputs, encoding_->ranges))
    near_cells_.push_back(widened(range, least_effect * linear.width() / sizes[input.first_term]));
  Index term = encoding_->first_product();
  for (const Product& product : encoding_->products) {
    if (sizes[term++] == 0) continue;
    for (const Index column : {product.left, product.right}) near_cells_[column] = widened(encoding_->ranges[column]);
  }
  far_columns_.resize(near_cells_.size());
}

void Extrapolation::see(std::span<const double> links, std::span<const Cells> cells) {
  std::vector<bool> far;
  const auto mark = [&](std::span<const double> values, const Extent& near) {
    far.resize(links.size());
    for (const auto [row, value] : std::views::enumerate(values)) far[row] = far[row] || near.excess(value) > 0;
  };
  if (!near_links_.holds(Extent::of(links))) mark(links, near_links_);
  const Index columns = std::min(std::ssize(cells), std::ssize(near_cells_));
  std::vector<Extent> extents(columns);
  const Index parts = task_count(static_cast<double>(columns * std::ssize(links)));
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
    first_ = describe(links[row], cells, row);
  }
  far_rows_ += std::ranges::count(far, true);
  rows_seen_ += std::ssize(links);
}

/// Names the row's cell that lies farthest outside, for its column's width.
std::string Extrapolation::describe(double link, std::span<const Cells> cells, Index row) const {
  std::string cause;
  double worst = 0;
  for (const auto& [input, range, column] : std::views::zip(encoding_->inputs, encoding_->ranges, cells)) {
    if (column.numbers().empty() || !(range.width() > 0)) continue;
    const double value = column.numbers()[row];
    if (!(range.excess(value) / range.width() > worst)) continue;
    worst = range.excess(value) / range.width();
    cause = fmt::format("{} is {}, where that ran from {} to {}", in_quotes(input.name), shown(value, input.kind),
                        shown(range.least, input.kind), shown(range.greatest, input.kind));
  }
  if (target_range_.empty()) return "lies outside because its " + cause;
  return fmt::format("is predicted at {}, where the target ran from {} to {}{}",
                     shown(logarithmic_ ? std::exp(link) : link), shown(target_range_.least),
                     shown(target_range_.greatest), cause.empty() ? "" : "; its " + cause);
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
  const Model model{.encoding = std::make_shared<const Encoding>(
                        Encoding{.target_range = {.least = target_range.first, .greatest = target_range.second}})};
  Extrapolation extrapolation(model);
  extrapolation.see(predictions);
  return extrapolation.notices();
}

}  // namespace riata
