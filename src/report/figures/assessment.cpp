// How predictions bear out on held-out rows or a test set.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

#include "base/error.hpp"
#include "loss/loss.hpp"
#include "report/chart.hpp"
#include "report/text.hpp"
#include "report/thin.hpp"

namespace riata {

namespace {

using Outcome = Assessment::Outcome;

constexpr std::size_t most_classes = std::size(colour::series);
constexpr ChartRange unit_range{-0.02, 1.02};
constexpr double least_taken = 0.01;  // The lift of a smaller share of the rows is mostly chance.

bool has_roc(const Assessment& assessment) { return !assessment.classes.empty(); }
bool has_calibration(const Assessment& assessment) { return !assessment.outcomes.empty(); }
bool has_survival(const Assessment& assessment) { return !assessment.risk_groups.empty(); }
bool has_lift(const Assessment& assessment) {
  return has_calibration(assessment) && assessment.family != Family::gaussian && assessment.family != Family::huber;
}

void require(bool suits, const Assessment& assessment, std::string_view figure) {
  if (!suits) fail("a model of the {} family has no {}", family_name(assessment.family), figure);
}

/// Of the commonest classes, in their own order.
Positions shown_outcomes(const Assessment& assessment) {
  Positions shown =
      largest({std::from_range, assessment.outcomes | std::views::transform(&Outcome::mean)}, most_classes);
  std::ranges::sort(shown);
  return shown;
}

/// Every caption ends by saying whose rows these are.
Figure finish(Chart chart, const Assessment& assessment) {
  if (assessment.outcomes.size() > most_classes) {
    chart.caption +=
        fmt::format(" These are the {} commonest of {} classes.", most_classes, assessment.outcomes.size());
  }
  const std::string rows = format_count(assessment.rows);
  chart.title += assessment.out_of_fold ? ", held out" : ", test set";
  chart.caption += assessment.out_of_fold
                       ? fmt::format(" Each of {} rows is predicted by the fold that held it out.", rows)
                       : fmt::format(" The test set has {} rows.", rows);
  chart.height = 400;
  return draw(chart);
}

/// A line for each outcome that is shown. `fill` gives it its points.
void add_lines(Chart& chart, const Assessment& assessment, const auto& fill) {
  for (const auto [rank, position] : std::views::enumerate(shown_outcomes(assessment))) {
    const Outcome& outcome = assessment.outcomes[position];
    Series line{.name = outcome.label.empty() ? "Model" : outcome.label,
                .colour = colour::nth(rank),
                .in_legend = !outcome.label.empty()};
    fill(outcome, line);
    if (!line.x.empty()) chart.series.push_back(std::move(line));
  }
}

Series reference_line(std::vector<double> x, std::vector<double> y) {
  return {.x = std::move(x), .y = std::move(y), .colour = colour::grey, .size = 1, .dash = "dot", .guide = true};
}

}  // namespace

Figure roc_figure(const Assessment& assessment) {
  require(has_roc(assessment), assessment, "ROC curve");
  Chart chart{.name = "roc",
              .title = "ROC curve",
              .caption =
                  "The share of a class that is found, against the share of the other rows that is mistaken for it, as "
                  "the threshold falls. The dotted line is chance.",
              .x = {.title = "False positive rate", .range = unit_range},
              .y = {.title = "True positive rate", .range = unit_range},
              .series = {reference_line({0, 1}, {0, 1})}};
  add_lines(chart, assessment, [](const Outcome& outcome, Series& line) {
    if (std::isnan(outcome.auc)) return;
    line.name += fmt::format(" (AUC {:.3f})", outcome.auc);
    line.x = outcome.false_positive_rate;
    line.y = outcome.gain;
  });
  return finish(std::move(chart), assessment);
}

Figure calibration_figure(const Assessment& assessment) {
  require(has_calibration(assessment), assessment, "calibration curve");
  const bool classes = has_roc(assessment);
  Chart chart{.name = "calibration",
              .title = "Calibration",
              .caption =
                  "A point for each tenth of the rows, by their prediction. On the dotted line, what is predicted "
                  "comes true on average.",
              .x = {.title = classes ? "Predicted probability" : "Predicted mean"},
              .y = {.title = classes ? "Observed share" : "Observed mean"}};
  std::vector<double> all;
  add_lines(chart, assessment, [&](const Outcome& outcome, Series& line) {
    line.mark = Mark::joined_points;
    line.x = outcome.predicted;
    line.y = outcome.observed;
    all.append_range(line.x);
    all.append_range(line.y);
  });
  const ChartRange range = ChartRange::of(all).padded();
  chart.x.range = chart.y.range = range;
  chart.series.insert(chart.series.begin(), reference_line(range.steps(2), range.steps(2)));
  return finish(std::move(chart), assessment);
}

Figure lift_figure(const Assessment& assessment) {
  require(has_lift(assessment), assessment, "lift curve");
  Chart chart{.name = "lift",
              .title = "Lift",
              .caption =
                  "The mean outcome of the rows with the highest predictions, as a multiple of that of all rows. The "
                  "dotted line is chance.",
              .x = {.title = "Share taken, from the top", .range = unit_range},
              .y = {.title = "Lift"},
              .series = {reference_line({0, 1}, {1, 1})}};
  add_lines(chart, assessment, [](const Outcome& outcome, Series& line) {
    for (const auto [taken, gain] : std::views::zip(outcome.taken, outcome.gain)) {
      if (taken < least_taken) continue;
      line.x.push_back(taken);
      line.y.push_back(gain / taken);
    }
  });
  return finish(std::move(chart), assessment);
}

Figure confusion_figure(const Assessment& assessment) {
  require(has_roc(assessment), assessment, "confusion matrix");
  const std::size_t classes = assessment.classes.size();
  const Positions shown = assessment.outcomes.size() == 1 ? Positions{0, 1} : shown_outcomes(assessment);
  const std::vector<double> places(std::from_range, std::views::iota(0, static_cast<int>(shown.size())));
  Series cells{.mark = Mark::cells, .x = places, .y = places, .guide = true};
  for (const std::size_t actual : shown) {
    const auto row = std::span(assessment.confusion).subspan(actual * classes, classes);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (const std::size_t predicted : shown) {
      cells.z.push_back(total > 0 ? row[predicted] / total : 0);
      cells.notes.push_back(format_number(row[predicted], 3));
    }
  }
  const std::vector<std::string> names = pick(assessment.classes, shown);
  return finish({.name = "confusion",
                 .title = "Confusion matrix",
                 .caption = "The rows of each class, or their weight, by the class that is predicted as likeliest. The "
                            "shade is their share of their own class.",
                 .x = {.title = "Predicted", .categories = names},
                 .y = {.title = "Actual", .reversed = true, .categories = names},
                 .series = {std::move(cells)}},
                assessment);
}

Figure survival_figure(const Assessment& assessment) {
  require(has_survival(assessment), assessment, "survival curves");
  Chart chart{.name = "survival",
              .title = "Survival by predicted risk",
              .caption =
                  "Kaplan and Meier's estimate for each third of the rows, by their predicted risk, with any strata "
                  "together. The further apart the curves, the more the model tells.",
              .x = {.title = "Time"},
              .y = {.title = "Share without the event", .range = unit_range}};
  // Equal predictions stay together, so there may be fewer than three groups.
  const std::size_t groups = assessment.risk_groups.size();
  constexpr std::array names{"Low risk", "Middle", "High risk"};
  constexpr std::array colours{colour::blue, colour::grey, colour::red};
  for (std::size_t g = 0; g < groups; ++g) {
    const std::size_t level = groups == 1 ? 1 : g * 2 / (groups - 1);
    chart.series.push_back({.mark = Mark::steps,
                            .name = groups == 1 ? "All rows" : names.at(level),
                            .x = assessment.risk_groups[g].times,
                            .y = assessment.risk_groups[g].survival,
                            .colour = colours.at(level),
                            .in_legend = true});
  }
  return finish(std::move(chart), assessment);
}

std::vector<Figure> assessment_figures(const Assessment& assessment) {
  std::vector<Figure> figures;
  if (has_roc(assessment)) figures = {roc_figure(assessment), confusion_figure(assessment)};
  if (has_calibration(assessment)) figures.push_back(calibration_figure(assessment));
  if (has_lift(assessment)) figures.push_back(lift_figure(assessment));
  if (has_survival(assessment)) figures.push_back(survival_figure(assessment));
  return figures;
}

}  // namespace riata
