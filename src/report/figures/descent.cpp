// Loss by epoch.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "report/chart.hpp"
#include "report/text.hpp"
#include "report/thin.hpp"

namespace riata {

namespace {

constexpr std::size_t most_epochs = 1000;
constexpr double logarithmic_span = 20;  // Over a wider range, a linear axis shows only the first few epochs.

Series loss_line(std::string name, const std::vector<double>& losses, std::string_view colour) {
  const Positions epochs = thin_line(losses, most_epochs);
  Series line{.name = std::move(name), .y = pick(losses, epochs), .colour = colour, .in_legend = true};
  for (const std::size_t epoch : epochs) line.x.push_back(static_cast<double>(epoch + 1));
  if (losses.size() == 1) {
    line.mark = Mark::points;
    line.size = 7;
  }
  return line;
}

ChartAxis loss_axis(std::string title, const std::vector<Series>& lines) {
  std::vector<double> losses;
  for (const Series& line : lines) losses.insert(losses.end(), line.y.begin(), line.y.end());
  const ChartRange range = ChartRange::of(losses);
  const bool logarithmic = range.low > 0 && range.high > logarithmic_span * range.low;
  return {.title = std::move(title),
          .range = logarithmic ? ChartRange{range.low / 1.2, range.high * 1.2} : range.padded(),
          .logarithmic = logarithmic};
}

ChartAxis epoch_axis(const std::vector<Series>& lines) {
  ChartRange range{1, 1};
  for (const Series& line : lines) range = range.joined(ChartRange::of(line.x));
  return {.title = "Epoch", .range = range.padded(0.02), .whole_numbers = true};
}

void require_epochs(const DescentHistory& history) {
  if (history.training_loss.empty())
    fail("there is no loss by epoch to draw: the fit was not made by gradient descent");
}

}  // namespace

Figure loss_figure(const DescentHistory& history) {
  require_epochs(history);
  Chart chart{.name = "loss",
              .title = "Loss by epoch",
              .caption = "The loss is half the mean squared error.",
              .series = {loss_line("Training", history.training_loss, colour::red)}};
  if (!history.validation_loss.empty()) {
    chart.series.push_back(loss_line("Validation", history.validation_loss, colour::blue));
    chart.caption += " Where it rises on the validation rows, which the descent does not see, the model overfits.";
  }
  if (!history.objective.empty() && history.objective != history.training_loss) {
    chart.series.push_back(loss_line("Training + penalty", history.objective, colour::grey));
    chart.series.back().dash = "dot";
  }
  chart.y = loss_axis("Loss", chart.series);
  if (!history.validation_loss.empty()) {
    const auto best = static_cast<double>(history.best_epoch);
    chart.add_rule(fmt::format("Kept: epoch {}", history.best_epoch), best, "dash");
  }
  chart.x = epoch_axis(chart.series);
  return draw(chart);
}

Figure learning_rates_figure(std::span<const DescentHistory> histories) {
  const bool search = histories.size() == 1 && !histories[0].trials.empty();
  Chart chart{.name = "learning-rates",
              .title = "Learning rates",
              .caption = "A rate that is too small crawls. One that is too large stays noisy, or diverges."};
  std::vector<Series> stable;  // They set the scale, and a line that diverges leaves at the top.
  const auto add = [&](double rate, const std::vector<double>& losses, bool diverged) {
    const std::string name = "η = " + format_number(rate, 2) + (diverged ? " (diverged)" : "");
    chart.series.push_back(
        loss_line(name, losses.empty() ? std::vector{std::nan("")} : losses, colour::nth(chart.series.size())));
    chart.series.back().in_legend = false;
    if (!diverged) stable.push_back(chart.series.back());
  };
  if (histories.empty()) fail("there are no descents to draw");
  if (search) {
    for (const RateTrial& trial : histories[0].trials) add(trial.learning_rate, trial.validation_loss, trial.diverged);
  } else {
    for (const DescentHistory& history : histories) {
      require_epochs(history);
      add(history.learning_rate.at(0), history.training_loss, false);
    }
  }
  chart.y = loss_axis(search ? "Validation loss" : "Training loss", stable.empty() ? chart.series : stable);
  chart.x = epoch_axis(chart.series);
  for (const Series& line : chart.series) {
    const double end = std::fmax(std::fmin(line.y.back(), chart.y.range->high), chart.y.range->low);
    chart.labels.push_back({.text = line.name, .place = Label::Place::right_margin, .y = end, .colour = line.colour});
  }
  return draw(chart);
}

}  // namespace riata
