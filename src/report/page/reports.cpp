// What each kind of report holds, and in what order.
#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"
#include "base/run.hpp"
#include "report/text.hpp"
#include "riata/report.hpp"

namespace riata {

namespace {

using Part = Report::Part;
using Sections = std::vector<Summary::Section>;

constexpr std::size_t long_table = 50;      // Rows. A longer table goes last in its part, where it buries nothing.
constexpr std::size_t longest_table = 500;  // Ten printed pages.
constexpr Index trial_epochs = 10;          // Enough to tell a crawl from a good rate.

Part part(std::string title, Sections sections, std::vector<Figure> figures = {}) {
  for (Summary::Section& section : sections) {
    if (section.title.starts_with(title)) section.title.clear();
  }
  std::ranges::stable_partition(sections, [](const Summary::Section& section) {
    return std::min(section.table.rows.size(), section.table.rows_shown) <= long_table;
  });
  return {.title = std::move(title), .sections = std::move(sections), .figures = std::move(figures)};
}

Sections notes(std::vector<std::string> paragraphs) { return {{.notes = std::move(paragraphs)}}; }

/// Takes out of a summary the sections whose table has this name in JSON.
Sections take(Summary& summary, std::string_view key) {
  const auto taken = std::ranges::stable_partition(
      summary.sections, [&](const Summary::Section& section) { return section.table.key != key; });
  Sections sections(std::make_move_iterator(taken.begin()), std::make_move_iterator(taken.end()));
  summary.sections.erase(taken.begin(), taken.end());
  return sections;
}

Sections in_full(Sections sections) {
  for (Summary::Section& section : sections) section.table.rows_shown = longest_table;
  return sections;
}

/// An appendix, where the table beside the figure is cut short.
Part all_coefficients(const Sections& coefficients) {
  const Summary::Table& table = coefficients.at(0).table;
  Sections appendix;
  if (table.rows.size() > table.rows_shown) appendix = in_full({{.table = table}});
  return part("All coefficients", std::move(appendix));
}

Report without_empty_parts(Report report) {
  std::erase_if(report.parts, [](const Part& each) { return each.sections.empty() && each.figures.empty(); });
  return report;
}

Part findings_part(std::vector<Diagnosis::Finding> findings, Sections sections, const Notices& notices) {
  sections.push_back({.title = "About the data", .notes = {notices.begin(), notices.end()}});
  Part result = part("Findings", std::move(sections));
  result.findings = std::move(findings);
  return result;
}

/// Takes the findings out of the diagnosis's summary. The page sets them out in its own way.
Part findings_part(const Diagnosis& diagnosis, Summary& summary, const Notices& notices) {
  return findings_part(diagnosis.findings, notes(take(summary, "findings").at(0).notes), notices);
}

Part residual_part(const Diagnosis& diagnosis) { return part("Residuals", {}, residual_figures(diagnosis)); }

Part penalty_part(const Fit& fit, const Dataset* data, Options options) {
  const TermName name = [&](Index term) { return fit.model.term_name(term); };
  const CrossValidation& validation = fit.validation;
  std::vector<Figure> figures;
  if (validation.path.solutions.size() > 1) {
    if (!validation.curves.empty()) figures.push_back(validation_figure(validation));
    figures.push_back(traces_figure(validation.path, name, fit.model.lambda, fit.model.classes()));
  } else if (data != nullptr && fit.model.lambda > 0 && validation.solution().history.training_loss.empty()) {
    // One λ was given, so the path around it is fitted here. A descent may have been chosen because that costs too
    // much.
    options.grid = {};
    options.penalty.l1_ratio = fit.model.l1_ratio;
    figures.push_back(traces_figure(fit_path(*data, options), name, fit.model.lambda, fit.model.classes()));
  }
  return part("The penalty", {}, std::move(figures));
}

Part descent_part(const Fit& fit, const Dataset* data, Options options) {
  DescentHistory history = fit.validation.solution().history;
  if (history.training_loss.empty()) return {};
  Part result = part("Gradient descent", {}, {loss_figure(history)});
  if (history.trials.empty() && data != nullptr) {
    options.grid = {.lambdas = {fit.model.lambda}};
    options.penalty.l1_ratio = fit.model.l1_ratio;
    options.descent.schedule = Schedule::search;
    options.descent.learning_rate.reset();
    options.descent.epochs = trial_epochs;
    history = fit_path(*data, options).solutions.at(0).history;
  }
  if (!history.trials.empty()) result.figures.push_back(learning_rates_figure({&history, 1}));
  return result;
}

/// A model flatters itself on its training rows, so without other rows nothing is drawn.
Part predictions_part(const Fit& fit, const Dataset* data, const Options& options, const FitReportOptions& contents) {
  if (fit.model.family == Family::gaussian) return {};
  if (contents.test) return part("Predictions", {}, assessment_figures(*contents.test));
  if (data != nullptr && has_folds(fit, options))
    return part("Predictions", {}, assessment_figures(assess(fit, *data, options)));
  const std::string reason = data == nullptr ? "the rows were not held in memory" : "no rows were held out";
  return part("Predictions",
              notes({"The predictions are not drawn, because " + reason + " and there is no test set."}));
}

Part cost_part(const Dataset& data, const std::vector<std::string>& columns, const Options& options) {
  if (columns.empty()) return {};
  const CostFigures cost = cost_figures(data, columns, {}, options);
  std::vector<Figure> figures(cost.contours.begin(), cost.contours.end());
  figures.insert(figures.end(), cost.surfaces.begin(), cost.surfaces.end());
  const std::string note = fmt::format(
      "How each penalty acts on a model of {} and {} alone. The axes are their standardised coefficients, and each λ "
      "is set high enough for its effect to be seen. A gradient descent (red) runs from a corner to the optimum "
      "(black). The ring is the optimum without a penalty.",
      in_quotes(columns[0]), in_quotes(columns[1]));
  return part("The cost in two terms", notes({note}), std::move(figures));
}

}  // namespace

std::vector<std::string> leading_terms(const Fit& fit) {
  std::vector<std::string> names;
  for (const Effect& effect : fit.effects) {
    if (names.size() < 2 && effect.importance != 0) names.push_back(effect.term);
  }
  const std::vector<double>& deviations = fit.validation.path.deviations;
  for (Index term = 0; term < std::ssize(deviations) && names.size() < 2; ++term) {
    std::string name = fit.model.term_name(term);
    if (deviations[term] > 0 && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names.size() == 2 ? names : std::vector<std::string>{};
}

Report make_report(const Fit& fit, const Dataset* data, const Options& options, const FitReportOptions& contents) {
  const Run run(options.run);
  Summary model = contents.summary ? *contents.summary : summarize(fit);
  const Sections coefficients = take(model, "coefficients");
  Report report{.title = model.title, .subtitle = format_count(fit.rows) + " rows"};
  std::vector<Part>& parts = report.parts;
  parts = {part("The model", std::move(model.sections)), part("Coefficients", coefficients, {effects_figure(fit)}),
           predictions_part(fit, data, options, contents), penalty_part(fit, data, options),
           descent_part(fit, data, options)};
  if (data == nullptr) {
    const Diagnosis::Finding unchecked{
        .problem = "The residuals and influential rows were not checked, because the rows were not held in memory.",
        .remedy = "Diagnose the model on a sample of the rows."};
    parts.insert(parts.begin(), findings_part({unchecked}, {}, fit.notices));
  } else {
    const Diagnosis diagnosis =
        diagnose(*data, fit.model, options, {.dfbetas = false, .first_row = contents.first_row});
    Summary checks = summarize(diagnosis);
    take(checks, "coefficients");  // They stand above. The table of standard errors has no key, and stays.
    parts.insert(parts.begin(), findings_part(diagnosis, checks, fit.notices));
    parts.push_back(residual_part(diagnosis));
    parts.push_back(part("Checks", std::move(checks.sections)));
  }
  if (data != nullptr && fit.model.family == Family::gaussian) {
    parts.push_back(
        cost_part(*data, contents.cost_columns.empty() ? leading_terms(fit) : contents.cost_columns, options));
  }
  parts.push_back(all_coefficients(coefficients));
  return without_empty_parts(std::move(report));
}

Report make_report(const Diagnosis& diagnosis) {
  Summary summary = summarize(diagnosis);
  Part findings = findings_part(diagnosis, summary, diagnosis.notices);
  return {.title = summary.title,
          .subtitle = format_count(std::ssize(diagnosis.rows.fitted)) + " rows",
          .parts = {std::move(findings), residual_part(diagnosis), part("The model and its tests", summary.sections)}};
}

Report make_report(const Comparison& comparison) {
  Summary summary = summarize(comparison);
  const Sections coefficients = take(summary, "coefficients");
  const Sections& sections = summary.sections;
  std::vector<Figure> scores{metric_figure(comparison)};
  if (comparison.entries.at(0).model.family == Family::gaussian) scores.push_back(r2_figure(comparison));
  Report report{
      .title = summary.title,
      .subtitle = format_count(comparison.rows) + " rows",
      .parts = {findings_part({}, {sections.at(0)}, comparison.notices), part("Held-out scores", {}, std::move(scores)),
                part("Coefficients", coefficients, {coefficients_figure(comparison)}),
                part("In detail", in_full({sections.begin() + 1, sections.end()})), all_coefficients(coefficients)}};
  return without_empty_parts(std::move(report));
}

}  // namespace riata
