// Bars of coefficients, and models side by side.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "loss/metrics.hpp"
#include "report/chart.hpp"
#include "report/figures/titles.hpp"
#include "report/text.hpp"
#include "report/thin.hpp"

namespace riata {

namespace {

constexpr std::size_t most_bars = 20;
constexpr std::size_t most_groups = 15;
constexpr int frame_height = 100;
constexpr double logarithmic_span = 30;  // A model that errs this many times more would flatten the others' boxes.

/// Bars for these names, the first at the top.
Chart bar_chart(std::vector<std::string> names, int pixels_each) {
  const auto count = static_cast<int>(names.size());
  Chart chart{.x = {.title = "Coefficient × standard deviation", .zero_line = true},
              .y = {.range = ChartRange{-0.6, count - 0.4}, .reversed = true, .categories = std::move(names)},
              .height = frame_height + pixels_each * std::max(count, 3)};
  if (count == 0) chart.labels.push_back({.text = "No term is used", .place = Label::Place::top_left});
  return chart;
}

std::string largest_of(std::size_t shown, Index count) {
  if (count <= static_cast<Index>(shown)) return "";
  return fmt::format(" These are the {} largest of {}.", shown, format_count(count));
}

Chart box_chart(const Comparison& comparison, std::vector<double> Comparison::Entry::* scores) {
  Chart chart;
  for (std::size_t k = 0; k < comparison.entries.size(); ++k) {
    const Comparison::Entry& entry = comparison.entries[k];
    Series box{.mark = Mark::box, .name = entry.name, .y = entry.*scores, .colour = colour::nth(k), .size = 5};
    box.x.assign(box.y.size(), static_cast<double>(k));
    chart.series.push_back(std::move(box));
    chart.x.categories.push_back(entry.name);
  }
  return chart;
}

Family family_of(const Comparison& comparison) { return comparison.entries.at(0).model.family; }

Figure scores_figure(const Comparison& comparison, Metric metric, std::vector<double> Comparison::Entry::* scores) {
  const Family family = family_of(comparison);
  const std::string_view label = metric_label(metric, family);
  Chart chart = box_chart(comparison, scores);
  chart.name = label == "MSE" ? "mse" : "metric";
  chart.title = fmt::format("Held-out {} by model", label);
  chart.caption =
      fmt::format("A point for each outer fold; {} is better. A box has the quartiles and, dashed, the mean.",
                  higher_is_better(metric) ? "higher" : "lower");
  chart.y.title = metric_title(metric, family);
  std::vector<double> all;
  for (const Series& box : chart.series) all.append_range(box.y);
  const ChartRange range = ChartRange::of(all);
  chart.y.logarithmic = range.low > 0 && range.high > logarithmic_span * range.low;
  if (chart.y.logarithmic) chart.y.range = ChartRange{range.low / 2, range.high * 2};
  return draw(chart);
}

void require_squares(const Comparison& comparison) {
  if (!suits(Metric::mse, family_of(comparison)))
    fail("a model of the {} family has no squared error", family_name(family_of(comparison)));
}

}  // namespace

Figure effects_figure(const Fit& fit) {
  Series bars{.mark = Mark::bars};
  for (const Effect& effect : std::span(fit.effects).first(std::min(fit.effects.size(), most_bars))) {
    bars.y.push_back(static_cast<double>(bars.y.size()));
    bars.x.push_back(effect.importance);
    bars.notes.push_back(fit.model.outputs() > 1 ? with_class(effect.term, effect.label) : effect.term);
  }
  Chart chart = bar_chart(bars.notes, 20);
  chart.name = "effects";
  chart.title = "Effect of each term";
  const bool identity = fit.model.family == Family::gaussian || fit.model.family == Family::huber;
  chart.caption = fmt::format("The change in the {} over one standard deviation of the term.",
                              identity ? "prediction" : "linear predictor") +
                  largest_of(most_bars, std::ssize(fit.effects));
  chart.series = {std::move(bars)};
  return draw(chart);
}

Figure metric_figure(const Comparison& comparison) {
  return scores_figure(comparison, comparison.metric, &Comparison::Entry::fold_metric);
}

Figure mse_figure(const Comparison& comparison) {
  require_squares(comparison);
  return scores_figure(comparison, Metric::mse, &Comparison::Entry::fold_mse);
}

Figure r2_figure(const Comparison& comparison) {
  require_squares(comparison);
  Chart chart = box_chart(comparison, &Comparison::Entry::fold_r2);
  chart.name = "r2";
  chart.title = "Held-out R² by model";
  chart.caption = "On the same folds; higher is better. Below 0, a fold's own mean predicts it better than the model.";
  chart.y.title = "R²";
  return draw(chart);
}

Figure coefficients_figure(const Comparison& comparison) {
  const Model& any = comparison.entries.at(0).model;
  const Index outputs = any.outputs();
  const auto importance = [&](const Comparison::Entry& entry, std::size_t term) {
    return entry.model.coefficients.at(term) * comparison.deviations[term / outputs];
  };
  // Ranked by the best model, since one that overfits can have huge coefficients that mean nothing. The others break
  // ties, such as its zeros.
  constexpr double tie_break = 1e-9;
  std::vector<double> size(any.coefficients.size());
  for (std::size_t term = 0; term < size.size(); ++term) {
    for (const Comparison::Entry& entry : comparison.entries)
      size[term] += tie_break * std::abs(importance(entry, term));
    size[term] += std::abs(importance(comparison.entries.at(comparison.best), term));
  }
  Positions terms = largest(size, most_groups);
  std::erase_if(terms, [&](std::size_t term) { return size[term] == 0; });
  std::vector<std::string> names;
  const TermName name = [&](Index term) { return any.term_name(term); };
  for (const std::size_t term : terms)
    names.push_back(coefficient_name(name, any.classes(), outputs, static_cast<Index>(term)));

  Chart chart = bar_chart(names, 34);
  chart.name = "coefficients";
  chart.title = "Coefficients by model";
  chart.caption =
      "Each model is tuned and fitted on all rows. Terms are in order of their importance in the best one." +
      largest_of(most_groups, std::ssize(size) - std::ranges::count(size, 0.0));
  for (std::size_t k = 0; k < comparison.entries.size(); ++k) {
    const Comparison::Entry& entry = comparison.entries[k];
    Series bars{.mark = Mark::bars, .name = entry.name, .colour = colour::nth(k), .in_legend = true};
    for (std::size_t row = 0; row < terms.size(); ++row) {
      bars.x.push_back(importance(entry, terms[row]));
      bars.y.push_back(static_cast<double>(row));
      bars.notes.push_back(entry.name + ": " + names[row]);
    }
    chart.series.push_back(std::move(bars));
  }
  return draw(chart);
}

}  // namespace riata
