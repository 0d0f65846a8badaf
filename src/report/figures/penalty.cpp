// What λ does: to the coefficients, and to the error.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.hpp"
#include "loss/metrics.hpp"
#include "report/chart.hpp"
#include "report/figures/titles.hpp"
#include "report/text.hpp"
#include "report/thin.hpp"

namespace riata {

namespace {

constexpr std::size_t labelled_traces = std::size(colour::series);
constexpr std::size_t most_traces = 60;
constexpr std::size_t most_lambdas = 400;
constexpr std::size_t most_other_mixes = 12;
constexpr double error_ceiling = 2.5;  // Times the error at the largest λ. Higher ones would flatten the minimum.

/// Positions by falling λ, whatever order the grid was given in.
Positions along_grid(const std::vector<double>& lambdas) {
  const Positions order = largest(lambdas, lambdas.size());
  return pick(order, thin_line(pick(lambdas, order), most_lambdas));
}

/// λ falls to the right, so that models grow from left to right.
ChartAxis lambda_axis(const std::vector<double>& lambdas) {
  const ChartRange range = ChartRange::of(lambdas);
  ChartAxis axis{.title = "λ", .logarithmic = range.low > 0, .reversed = true};
  if (range.width() == 0) return axis;
  // A little room, so that a rule at either end is not lost in the frame.
  const double factor = std::pow(range.high / range.low, 0.005);
  axis.range = axis.logarithmic ? ChartRange{range.low / factor, range.high * factor} : range.padded(0.005);
  return axis;
}

/// A single λ makes no line.
Mark mark_along(const std::vector<double>& lambdas) { return lambdas.size() > 1 ? Mark::line : Mark::points; }

/// The change in a linear predictor over one standard deviation of a term. Term j's for output k is at j·K + k.
double importance(const Path& path, const Solution& solution, Index coefficient) {
  const Index outputs = solution.outputs();
  const Index term = coefficient / outputs;
  const auto found = std::ranges::lower_bound(solution.support, term);
  if (found == solution.support.end() || *found != term) return 0;
  return solution.coefficients[(found - solution.support.begin()) * outputs + coefficient % outputs] *
         path.deviations.at(term);
}

/// The largest importance that each coefficient has in these solutions. NaN for one that is in none.
std::vector<double> peaks(const Path& path, const Positions& positions) {
  const Index outputs = path.solutions[0].outputs();
  std::vector<double> peak(path.terms * outputs, std::nan(""));
  for (const std::size_t position : positions) {
    const Solution& solution = path.solutions[position];
    for (const auto [s, value] : std::views::enumerate(solution.coefficients)) {
      const Index term = solution.support[s / outputs];
      double& own = peak.at(term * outputs + s % outputs);
      if (value != 0) own = std::fmax(own, std::abs(value * path.deviations.at(term)));
    }
  }
  return peak;
}

/// Those that matter most in the chosen model, and then those that grow largest anywhere.
Positions traced_terms(const Path& path, const std::vector<double>& peak, std::optional<double> chosen_lambda) {
  Positions terms;
  if (chosen_lambda) {
    const auto distance = [&](const Solution& solution) { return std::abs(solution.lambda - *chosen_lambda); };
    const std::size_t nearest = std::ranges::min_element(path.solutions, {}, distance) - path.solutions.begin();
    terms = largest(peaks(path, {nearest}), most_traces / 2);
  }
  for (const std::size_t term : largest(peak, most_traces)) {
    if (terms.size() < most_traces && std::ranges::find(terms, term) == terms.end()) terms.push_back(term);
  }
  return terms;
}

template <class Item>
std::vector<double> field(const std::vector<Item>& items, double Item::* member) {
  std::vector<double> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(item.*member);
  return values;
}

Series error_line(std::string name, const std::vector<double>& lambdas, const std::vector<double>& errors,
                  std::string_view colour) {
  const Positions order = along_grid(lambdas);
  return {.mark = mark_along(lambdas),
          .name = std::move(name),
          .x = pick(lambdas, order),
          .y = pick(errors, order),
          .colour = colour,
          .size = lambdas.size() > 1 ? 2.2 : 8,
          .in_legend = true};
}

Series spread_band(const std::vector<Score>& scores) {
  const std::vector<Score> ordered = pick(scores, along_grid(field(scores, &Score::lambda)));
  Series band{.mark = Mark::area, .name = "± 1 standard error", .opacity = 0.16, .guide = true};
  for (const double side : {-1.0, 1.0}) {
    std::ranges::reverse(band.x);
    std::ranges::reverse(band.y);
    for (const Score& score : ordered) {
      band.x.push_back(score.lambda);
      band.y.push_back(score.metric + side * score.standard_error);
    }
  }
  return band;
}

/// The metric on the training rows, or nothing where fits do not keep it. Cox's deviance there is on another scale.
std::vector<double> training_errors(const CrossValidation& validation) {
  const Family family = validation.path.family;
  if (validation.metric == Metric::mse || (validation.metric == Metric::deviance && family == Family::gaussian))
    return field(validation.curves.at(validation.best_curve).scores, &Score::training_mse);
  if (validation.metric != Metric::deviance || family == Family::cox) return {};
  return field(validation.path.solutions, &Solution::deviance);
}

/// Frames the lines of errors. The last is the one that λ is chosen by.
Chart error_chart(std::vector<Series> series, Metric metric, Family family) {
  const Series& held_out = series.back();
  ChartRange range = ChartRange::of(held_out.y);
  for (const Series& each : series) range = range.joined(ChartRange::of(each.y));
  if (!higher_is_better(metric)) range.high = std::min(range.high, error_ceiling * held_out.y.front());
  Chart chart{.name = "validation",
              .x = lambda_axis(held_out.x),
              .y = {.title = metric_title(metric, family), .range = range.padded(0.08)},
              .labels = {{.text = "← underfitting", .place = Label::Place::top_left},
                         {.text = "overfitting →", .place = Label::Place::top_right}},
              .height = 400};
  chart.series = std::move(series);
  return chart;
}

}  // namespace

Figure traces_figure(const Path& path, const TermName& name, std::optional<double> chosen_lambda,
                     std::span<const std::string> classes) {
  if (path.solutions.empty()) fail("the path has no solutions to draw");
  const std::vector<double> lambdas = field(path.solutions, &Solution::lambda);
  const Positions order = along_grid(lambdas);
  const std::vector<double> peak = peaks(path, order);
  const Positions terms = traced_terms(path, peak, chosen_lambda);

  Chart chart{.name = "traces",
              .title = "Coefficients against λ",
              .caption =
                  "Each line is a term's coefficient times its standard deviation, so the lines can be "
                  "compared. The penalty weakens from left to right.",
              .x = lambda_axis(lambdas),
              .y = {.title = "Coefficient × standard deviation", .zero_line = true},
              .height = 400};
  ChartRange range;
  // The labelled lines are drawn last, on top.
  for (std::size_t rank = terms.size(); rank-- > 0;) {
    const auto term = static_cast<Index>(terms[rank]);
    Series trace{.mark = mark_along(lambdas),
                 .name = coefficient_name(name, classes, path.solutions[0].outputs(), term),
                 .x = pick(lambdas, order)};
    for (const std::size_t position : order) trace.y.push_back(importance(path, path.solutions[position], term));
    const bool labelled = rank < labelled_traces;
    trace.colour = labelled ? colour::nth(rank) : colour::faint;
    trace.size = (labelled ? 2 : 1) * (lambdas.size() > 1 ? 1 : 4);
    if (labelled) chart.labels.push_back({trace.name, Label::Place::right_margin, 0, trace.y.back(), trace.colour});
    range = range.joined(ChartRange::of(trace.y));
    chart.series.push_back(std::move(trace));
  }
  chart.y.range = range.padded();
  if (chosen_lambda) {
    chart.x = lambda_axis({lambdas[order.front()], lambdas[order.back()], *chosen_lambda});
    chart.add_rule("Chosen λ = " + format_number(*chosen_lambda, 3), *chosen_lambda, "dash");
  }

  const auto entered = std::ranges::count_if(peak, [](double size) { return !std::isnan(size); });
  if (entered > std::ssize(terms)) {
    chart.caption += fmt::format(" These are the {} largest of {} lines.", terms.size(), format_count(entered));
  }
  return draw(chart);
}

Figure validation_figure(const CrossValidation& validation) {
  if (validation.curves.empty()) fail("nothing was cross-validated, so there is no curve to draw");
  const Curve& best = validation.curves.at(validation.best_curve);
  const std::vector<double> lambdas = field(best.scores, &Score::lambda);

  const Metric metric = validation.metric;
  const Family family = validation.path.family;
  std::vector<Series> series;
  if (!std::isnan(validation.score().standard_error)) series.push_back(spread_band(best.scores));
  for (const Curve& curve : validation.curves) {
    if (&curve == &best || series.size() > most_other_mixes) continue;
    series.push_back(error_line(fmt::format("Held out, L1 ratio {:g}", curve.l1_ratio),
                                field(curve.scores, &Score::lambda), field(curve.scores, &Score::metric),
                                colour::faint));
    series.back().in_legend = false;
  }
  const std::vector<double> training = training_errors(validation);
  if (!training.empty()) series.push_back(error_line("Training", lambdas, training, colour::red));
  series.push_back(error_line("Held out", lambdas, field(best.scores, &Score::metric), colour::blue));

  Chart chart = error_chart(std::move(series), metric, family);
  const bool higher = higher_is_better(metric);
  chart.title = fmt::format("Cross-validation {} against λ", higher ? metric_label(metric, family) : "error");
  chart.caption = fmt::format(
      "{}The band is ± 1 standard error. The {} is at λ = {}, and the largest λ within one standard error of it is {}.",
      training.empty() ? "" : "Where both errors are high, the model underfits; where they part, it overfits. ",
      higher ? "highest value" : "least error", format_number(lambdas.at(validation.minimum), 3),
      format_number(lambdas.at(validation.one_standard_error), 3));
  if (validation.curves.size() > 1) {
    chart.caption += fmt::format(" The best L1 ratio is {:g}; grey lines are other ratios.", best.l1_ratio);
  }
  const bool least_chosen = validation.chosen == validation.minimum;
  chart.add_rule(fmt::format("{}{}", higher ? "Maximum" : "Minimum", least_chosen ? " (chosen)" : ""),
                 lambdas.at(validation.minimum), least_chosen ? "dash" : "dot");
  chart.add_rule(least_chosen ? "One SE" : "One SE (chosen)", lambdas.at(validation.one_standard_error),
                 least_chosen ? "dot" : "dash");
  return draw(chart);
}

Figure validation_figure(const LeaveOneOut& validation) {
  const std::vector<Solution>& solutions = validation.path.solutions;
  if (solutions.empty()) fail("nothing was validated, so there is no curve to draw");
  const std::vector<double> lambdas = field(solutions, &Solution::lambda);
  Chart chart = error_chart({error_line("Training", lambdas, field(solutions, &Solution::training_mse), colour::red),
                             error_line("Generalised", lambdas, validation.gcv, colour::green),
                             error_line("Leave-one-out", lambdas, validation.mse, colour::blue)},
                            Metric::mse, Family::gaussian);
  chart.title = "Leave-one-out error against λ";
  chart.caption = "The generalised error is the leave-one-out error with every row's leverage at its mean.";
  const auto less = [](double a, double b) { return std::isnan(b) || a < b; };
  chart.add_rule("Minimum", lambdas[std::ranges::min_element(validation.mse, less) - validation.mse.begin()], "dash");
  return draw(chart);
}

}  // namespace riata
