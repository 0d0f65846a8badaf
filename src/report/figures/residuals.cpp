// The figures with a point for each row.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/names.hpp"
#include "infer/distributions.hpp"
#include "infer/families.hpp"
#include "loss/loss.hpp"
#include "report/chart.hpp"
#include "report/text.hpp"
#include "report/thin.hpp"

namespace riata {

namespace {

using Values = std::vector<double>;

constexpr std::size_t named_rows = 3;
constexpr double label_width = 0.12;  // About what a row's number covers, as shares of the axes.
constexpr double label_height = 0.04;
constexpr std::size_t kept_by_concern = 25;
constexpr std::size_t most_quantiles = 3000;
constexpr std::size_t crowd = 600;  // More points than this overlap, and are drawn smaller and fainter.

bool is_defined(double value) { return std::isfinite(value); }

Values mapped(Values values, const auto& function) {
  for (double& value : values) value = function(value);
  return values;
}

Values sizes(const Values& values) {
  return mapped(values, [](double value) { return std::abs(value); });
}

std::string target_name(const Diagnosis& diagnosis) {
  const std::string name = diagnosis.target.empty() ? "y" : diagnosis.target;
  return diagnosis.log_target ? fmt::format("log({})", name) : name;
}

/// What residuals are drawn against: the fitted values, or with a link the linear predictor.
std::pair<const Values&, std::string> fit_axis(const Diagnosis& diagnosis) {
  if (is_additive(diagnosis.family)) return {diagnosis.rows.fitted, "Fitted " + target_name(diagnosis)};
  return {diagnosis.rows.link, "Linear predictor"};
}

std::string row_number(const Diagnosis& diagnosis, std::size_t row) {
  return std::to_string(diagnosis.rows.position.at(row) + diagnosis.first_row);
}

Series guide(Values x, Values y) {
  return {.x = std::move(x), .y = std::move(y), .colour = colour::grey, .size = 1.2, .dash = "dash", .guide = true};
}

/// A value of x and y for each row.
struct Cloud {
  const Diagnosis& diagnosis;
  const Values& x;
  const Values& y;

  [[nodiscard]] Series series(std::string name, const Positions& rows, bool crowded) const {
    Series series{.mark = Mark::points, .name = std::move(name), .x = pick(x, rows), .y = pick(y, rows)};
    series.size = crowded ? 4 : 6;
    series.opacity = crowded ? 0.4 : 0.55;
    for (const std::size_t row : rows) series.notes.push_back("Row " + row_number(diagnosis, row));
    return series;
  }

  /// Sets the ranges, and writes their numbers beside the first few of `rows`.
  void frame(Chart& chart, const Positions& rows) const {
    ChartRange across = ChartRange::of(chart.series.front().x);
    ChartRange up = ChartRange::of(chart.series.front().y);
    for (const Series& each : chart.series) {
      across = across.joined(ChartRange::of(each.x));
      up = up.joined(ChartRange::of(each.y));
    }
    chart.x.range = across.padded();
    chart.y.range = up.padded(0.07);
    for (const std::size_t row : std::span(rows).first(std::min(rows.size(), named_rows))) {
      const auto in_the_way = [&](const Label& label) {
        return std::abs(label.x - x[row]) <= label_width * across.width() &&
               std::abs(label.y - y[row]) <= label_height * up.width();
      };
      if (std::ranges::any_of(chart.labels, in_the_way)) continue;
      const bool on_right = x[row] > across.low + across.width() / 2;
      const auto place = on_right ? Label::Place::left_of_point : Label::Place::right_of_point;
      chart.labels.push_back({row_number(diagnosis, row), place, x[row], y[row], colour::ink});
    }
    if (rows.empty()) chart.labels.push_back({.text = "Undefined for this fit", .place = Label::Place::top_left});
  }

  /// Draws the rows, thinned. Those of most `concern` are always drawn.
  void scatter(Chart& chart, const Values& concern) const {
    Thinned thinned = thin_points(x, y);
    Positions worst = largest(concern, kept_by_concern);
    std::erase_if(worst, [&](std::size_t row) { return !is_defined(x[row]) || !is_defined(y[row]); });
    for (const std::size_t row : worst) {
      if (std::ranges::count(thinned.typical, row) + std::ranges::count(thinned.extreme, row) == 0) {
        thinned.extreme.push_back(row);
      }
    }
    chart.series.push_back(series("Rows", thinned.typical, thinned.typical.size() > crowd));
    if (!thinned.extreme.empty()) {
      chart.series.push_back(series("Outlying rows", thinned.extreme, true));
      chart.series.back().colour = colour::grey;
      chart.caption += fmt::format(" Of {} rows, a sample of {} is drawn in blue, and {} outlying ones in grey.",
                                   format_count(std::ssize(x)), format_count(std::ssize(thinned.typical)),
                                   format_count(std::ssize(thinned.extreme)));
    }
    frame(chart, worst);
  }

  void add_trend(Chart& chart) const {
    Trend trend = smooth(x, y);
    chart.series.push_back(
        {.name = "Trend", .x = std::move(trend.x), .y = std::move(trend.y), .colour = colour::red, .guide = true});
  }
};

/// Blom's approximation to the expected value of the order statistic `rank`, from 0, of `count` normal values.
double normal_score(std::size_t rank, std::size_t count) {
  return normal_quantile((static_cast<double>(rank) + 0.625) / (static_cast<double>(count) + 0.25));
}

/// All ranks of a small sample. Of a large one, ranks evenly spaced on the normal scale, which takes in both tails
/// whole.
Positions drawn_ranks(std::size_t count) {
  Positions ranks;
  if (count <= most_quantiles) {
    for (std::size_t rank = 0; rank < count; ++rank) ranks.push_back(rank);
    return ranks;
  }
  for (const double score : ChartRange{normal_score(0, count), normal_score(count - 1, count)}.steps(most_quantiles)) {
    const double probability = std::erfc(-score / std::numbers::sqrt2) / 2;
    const auto rank = static_cast<std::size_t>(probability * static_cast<double>(count));
    if (ranks.empty() || rank != ranks.back()) ranks.push_back(rank);
  }
  return ranks;
}

/// Cook's distance is D = r²·h / (k·(1 − h)) for a standardised residual r, a leverage h and k parameters.
Series cook_contour(double distance, double parameters, const ChartRange& leverages, std::string_view dash) {
  constexpr int points = 200;
  Series contour{.name = fmt::format("Cook's D = {}", format_number(distance, 2)), .colour = colour::red};
  for (const double sign : {1.0, -1.0}) {
    // Squares crowd the points where the curve is steep. At h = 0 it is infinite, which parts the two branches.
    for (const double root : ChartRange{0, std::sqrt(std::min(leverages.high, 1.0))}.steps(points)) {
      contour.x.push_back(root * root);
      contour.y.push_back(sign * std::sqrt(distance * parameters * (1 - root * root)) / root);
    }
  }
  contour.size = 1.2;
  contour.dash = dash;
  contour.guide = true;
  return contour;
}

}  // namespace

Figure residuals_figure(const Diagnosis& diagnosis) {
  const bool additive = is_additive(diagnosis.family);
  const auto [fit, fit_name] = fit_axis(diagnosis);
  Chart chart{
      .name = "residuals",
      .title = "Residuals against fitted",
      .caption =
          additive ? "The points should form a level band. A bend in the red trend means that a term is missing."
                   : "Rows beyond the rest fit badly. Counts, classes and censoring form stripes, which are no fault.",
      .x = {.title = fit_name},
      .y = {.title = additive ? "Residual" : "Deviance residual", .zero_line = true}};
  const Cloud cloud{diagnosis, fit, additive ? diagnosis.rows.residual : diagnosis.rows.deviance_residual};
  cloud.scatter(chart, sizes(cloud.y));
  // Deviance residuals have a mean of their own, which moves with the fit.
  if (additive) cloud.add_trend(chart);
  return draw(chart);
}

/// After Gelman and Hill (2007), with about √n bins of equal counts.
Figure binned_residuals_figure(const Diagnosis& diagnosis) {
  constexpr std::size_t most_bins = 50;
  if (!is_row_wise(diagnosis.family)) fail("a {} fit has no binned residuals", family_name(diagnosis.family));
  const auto [fit, fit_name] = fit_axis(diagnosis);
  Chart chart{
      .name = "binned-residuals",
      .title = "Binned residuals",
      .caption =
          "About 19 bins in 20 should lie between the dashed lines. A bend means a missing term or a wrong link.",
      .x = {.title = fit_name},
      .y = {.title = "Mean residual, in standard errors", .zero_line = true}};
  const Values& residuals = diagnosis.rows.standardized;
  Positions rows;
  for (std::size_t row = 0; row < residuals.size(); ++row) {
    if (is_defined(residuals[row])) rows.push_back(row);
  }
  // Rows that tie stay in one bin, since their order in the input may follow the target.
  std::ranges::sort(rows, {}, [&](std::size_t row) { return fit[row]; });
  const auto bins = std::clamp<std::size_t>(static_cast<std::size_t>(std::sqrt(rows.size())), 1, most_bins);
  Series points{.mark = Mark::points, .name = "Bins", .size = 7};
  for (std::size_t first = 0, last = 0; first < rows.size(); first = last) {
    double position = 0;
    double sum = 0;
    for (; last < rows.size() && ((last - first) * bins < rows.size() || fit[rows[last]] == fit[rows[last - 1]]);
         ++last) {
      position += fit[rows[last]];
      sum += residuals[rows[last]];
    }
    points.x.push_back(position / static_cast<double>(last - first));
    points.y.push_back(sum / std::sqrt(last - first));
  }
  const Values ends = ChartRange::of(points.x).padded().steps(2);
  chart.series = {std::move(points), guide(ends, {-2, -2}), guide(ends, {2, 2})};
  return draw(chart);
}

Figure influence_figure(const Diagnosis& diagnosis) {
  Chart chart{.name = "influence",
              .title = "Influence",
              .caption = "A row with a Cook's distance above 0.5 moves the fit by itself.",
              .x = {.title = "Row"},
              .y = {.title = "Cook's distance"}};
  Values numbers;
  for (const Index position : diagnosis.rows.position)
    numbers.push_back(static_cast<double>(position + diagnosis.first_row));
  Cloud{diagnosis, numbers, diagnosis.rows.cooks_distance}.scatter(chart, diagnosis.rows.cooks_distance);
  return draw(chart);
}

Figure hazards_figure(const Diagnosis& diagnosis) {
  if (diagnosis.family != Family::cox) fail("only a Cox fit has Schoenfeld residuals");
  const auto& [term, time, effect] = diagnosis.schoenfeld;
  Chart chart{
      .name = "hazards",
      .title = "Proportional hazards",
      .caption = "Scaled Schoenfeld residuals of the term whose effect changes most. The red trend should be level.",
      .x = {.title = "Time of event"},
      .y = {.title = "Coefficient of " + term, .zero_line = true}};
  const Positions drawn = thin_points(time, effect).typical;
  chart.series = {{.mark = Mark::points,
                   .name = "Events",
                   .x = pick(time, drawn),
                   .y = pick(effect, drawn),
                   .size = 4,
                   .opacity = 0.4}};
  Cloud{diagnosis, time, effect}.add_trend(chart);
  if (drawn.empty()) chart.labels.push_back({.text = "Undefined for this fit", .place = Label::Place::top_left});
  return draw(chart);
}

Figure qq_figure(const Diagnosis& diagnosis) {
  Chart chart{.name = "qq",
              .title = "Normal Q-Q",
              .caption = "Normal residuals follow the dashed line. Ends that bend away show skew or heavy tails.",
              .x = {.title = "Normal quantile"},
              .y = {.title = "Standardised residual"}};
  const auto in_sigmas = [&](double residual) { return residual / diagnosis.sigma; };
  const Values residuals =
      is_additive(diagnosis.family) ? diagnosis.rows.standardized : mapped(diagnosis.rows.deviance_residual, in_sigmas);
  std::vector<std::pair<double, std::size_t>> sorted;
  sorted.reserve(residuals.size());
  for (std::size_t row = 0; row < residuals.size(); ++row) {
    if (is_defined(residuals[row])) sorted.emplace_back(residuals[row], row);
  }
  std::ranges::sort(sorted);

  Values scores(residuals.size(), std::nan(""));
  Positions rows;
  for (const std::size_t rank : drawn_ranks(sorted.size())) {
    rows.push_back(sorted[rank].second);
    scores[rows.back()] = normal_score(rank, sorted.size());
  }
  if (rows.size() < sorted.size()) {
    chart.caption += fmt::format(" Of {} rows, {} are drawn, the outermost among them.",
                                 format_count(std::ssize(sorted)), format_count(std::ssize(rows)));
  }
  const Cloud cloud{diagnosis, scores, residuals};
  chart.series.push_back(cloud.series("Rows", rows, rows.size() > crowd));
  cloud.frame(chart, pick(rows, largest(sizes(pick(residuals, rows)), named_rows)));
  chart.series.push_back(guide(chart.x.range->steps(2), chart.x.range->steps(2)));
  return draw(chart);
}

Figure scale_location_figure(const Diagnosis& diagnosis) {
  const auto [fit, fit_name] = fit_axis(diagnosis);
  Chart chart{.name = "scale-location",
              .title = "Scale-location",
              .caption = "The red trend should be level. If it rises, the variance grows with the fit.",
              .x = {.title = fit_name},
              .y = {.title = "√|standardised residual|"}};
  const Values roots = mapped(diagnosis.rows.standardized, [](double value) { return std::sqrt(std::abs(value)); });
  const Cloud cloud{diagnosis, fit, roots};
  cloud.scatter(chart, roots);
  cloud.add_trend(chart);
  return draw(chart);
}

Figure leverage_figure(const Diagnosis& diagnosis) {
  const Diagnosis::Rows& rows = diagnosis.rows;
  // Elsewhere Cook's distance is no function of the two axes.
  const bool contours = is_row_wise(diagnosis.family) && diagnosis.family != Family::huber;
  Chart chart{.name = "leverage",
              .title = "Residuals against leverage",
              .caption = contours
                             ? "Red contours mark Cook's distance D. A row with D above 0.5 moves the fit by itself."
                             : "A row that is far out on both axes moves the fit most.",
              .x = {.title = "Leverage"},
              .y = {.title = "Standardised residual", .zero_line = true}};
  if (!diagnosis.leverage_one.empty()) {
    chart.caption += fmt::format(" Not drawn: {} of leverage 1.", count_of(std::ssize(diagnosis.leverage_one), "row"));
  }
  Cloud{diagnosis, rows.leverage, rows.standardized}.scatter(chart, rows.cooks_distance);
  if (chart.series.front().x.empty() || !contours) return draw(chart);

  chart.x.range = ChartRange{0, chart.x.range->high};
  const auto add_contour = [&](double distance, std::string_view dash) {
    chart.series.push_back(cook_contour(distance, diagnosis.parameters, *chart.x.range, dash));
    Series& contour = chart.series.back();
    const auto in_view = [&](double residual) {
      return residual > chart.y.range->low && residual < chart.y.range->high;
    };
    contour.in_legend = std::ranges::any_of(contour.y, in_view);
  };
  // Among many rows none comes near the usual marks, so a contour just above the worst shows the scale.
  const double worst = ChartRange::of(rows.cooks_distance).high;
  if (worst > 0 && worst < 0.25) {
    const double decade = std::pow(10, std::floor(std::log10(worst)));
    add_contour(decade * std::ceil(worst / decade), "dot");
  }
  add_contour(0.5, "dash");
  add_contour(1, "solid");
  return draw(chart);
}

Figure predicted_figure(const Diagnosis& diagnosis) {
  const Diagnosis::Rows& rows = diagnosis.rows;
  Chart chart{.name = "predicted",
              .title = "Predicted against actual",
              .caption = "A perfect prediction lies on the dashed line.",
              .x = {.title = "Actual " + target_name(diagnosis)},
              .y = {.title = "Predicted " + target_name(diagnosis)}};
  Values actual = rows.fitted;
  for (std::size_t row = 0; row < actual.size(); ++row) actual[row] += rows.residual[row];
  Cloud{diagnosis, actual, rows.fitted}.scatter(chart, sizes(rows.residual));
  chart.x.range = chart.y.range = chart.x.range->joined(*chart.y.range);
  chart.series.push_back(guide(chart.x.range->steps(2), chart.x.range->steps(2)));
  return draw(chart);
}

std::vector<Figure> residual_figures(const Diagnosis& diagnosis) {
  const auto draw_all = [&](auto... figures) { return std::vector<Figure>{figures(diagnosis)...}; };
  switch (diagnosis.family) {
    case Family::binomial:
      return draw_all(binned_residuals_figure, leverage_figure);
    case Family::multinomial:
      return draw_all(leverage_figure, influence_figure);
    case Family::poisson:
    case Family::tweedie:
      return draw_all(residuals_figure, binned_residuals_figure, leverage_figure, influence_figure);
    case Family::gamma:
      return draw_all(residuals_figure, binned_residuals_figure, qq_figure, scale_location_figure, leverage_figure,
                      predicted_figure);
    case Family::cox:
      return draw_all(residuals_figure, hazards_figure, influence_figure);
    default:
      return draw_all(residuals_figure, qq_figure, scale_location_figure, leverage_figure, predicted_figure);
  }
}

}  // namespace riata
