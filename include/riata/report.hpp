#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riata/assessment.hpp"
#include "riata/compare.hpp"
#include "riata/diagnose.hpp"

namespace riata {

/// One figure, thinned to what a browser draws quickly.
struct Figure {
  std::string name;  ///< Its kind, such as "traces".
  std::string title;
  std::string caption;  ///< How to read it, and what was left out.
  int height = 0;       ///< In pixels.
  std::string json;     ///< Plotly's {"data": [...], "layout": {...}}. Names from the data are escaped in it.
};

using TermName = std::function<std::string(Index term)>;

/// Each coefficient, times its term's standard deviation, against λ. The largest are labelled. `classes` names the
/// outputs, where there are several.
Figure traces_figure(const Path& path, const TermName& name, std::optional<double> chosen_lambda = {},
                     std::span<const std::string> classes = {});
/// The most important terms, as bars.
Figure effects_figure(const Fit& fit);

/// The held-out metric and the training error against λ, with the spread and both rules' choices.
Figure validation_figure(const CrossValidation& validation);
Figure validation_figure(const LeaveOneOut& validation);

/// Each throws for a family that it does not suit.
Figure roc_figure(const Assessment& assessment);
Figure confusion_figure(const Assessment& assessment);
Figure calibration_figure(const Assessment& assessment);
Figure lift_figure(const Assessment& assessment);
Figure survival_figure(const Assessment& assessment);
/// Those of them that suit.
std::vector<Figure> assessment_figures(const Assessment& assessment);

/// Training and validation loss by epoch.
Figure loss_figure(const DescentHistory& history);
/// The training loss of several descents, overlaid and named by their learning rates. Of a single descent that
/// searched for its rate, the validation loss of each rate that it tried.
Figure learning_rates_figure(std::span<const DescentHistory> histories);

/// Box plots of the folds' scores, and grouped bars of the coefficients.
Figure metric_figure(const Comparison& comparison);
Figure mse_figure(const Comparison& comparison);
Figure r2_figure(const Comparison& comparison);
Figure coefficients_figure(const Comparison& comparison);

Figure residuals_figure(const Diagnosis& diagnosis);
Figure qq_figure(const Diagnosis& diagnosis);
Figure scale_location_figure(const Diagnosis& diagnosis);
Figure leverage_figure(const Diagnosis& diagnosis);
Figure predicted_figure(const Diagnosis& diagnosis);
Figure binned_residuals_figure(const Diagnosis& diagnosis);
Figure influence_figure(const Diagnosis& diagnosis);
/// Of a Cox fit: `Diagnosis::schoenfeld`.
Figure hazards_figure(const Diagnosis& diagnosis);
/// Those of the above that suit the family.
std::vector<Figure> residual_figures(const Diagnosis& diagnosis);

/// For OLS, ridge and the lasso, in that order.
struct CostFigures {
  std::array<Figure, 3> contours;
  std::array<Figure, 3> surfaces;
};

/// The cost of a model of two standardised terms alone, with the constraint region, the optimum and the steps of a
/// gradient descent. A column is named by itself, or if it is text by one of its terms. Without `lambda`, each
/// penalty is strong enough to be seen. Of the options, `fit_intercept` and `run` are used.
CostFigures cost_figures(const Dataset& data, std::span<const std::string> columns, std::optional<double> lambda = {},
                         const Options& options = {});

/// The two most important terms of a fit, made up with others if it uses fewer. Empty unless two terms vary.
std::vector<std::string> leading_terms(const Fit& fit);

/// One page of results.
struct Report {
  /// Shown in this order. Any of it may be empty.
  struct Part {
    std::string title;
    std::vector<Diagnosis::Finding> findings;
    std::vector<Summary::Section> sections;
    std::vector<Figure> figures;
  };

  std::string title;
  std::string subtitle;
  std::vector<Part> parts;

  /// A whole page, which needs no other file and makes no request.
  [[nodiscard]] std::string to_html() const;
  /// Replaces the file whole or not at all.
  void save(const std::filesystem::path& file) const;
};

struct FitReportOptions {
  std::optional<Summary> summary;         ///< What is said of the model. By default `summarize(fit)`.
  std::vector<std::string> cost_columns;  ///< By default the two most important terms.
  Index first_row = 0;                    ///< The number given to the input's first row.
  std::optional<Assessment> test;         ///< Of a test set. It is drawn in place of the folds' held-out rows.
};

/// The findings of a diagnosis, the model, the choice of λ, any descent, the held-out predictions of other families
/// than the Gaussian, the residuals, and for least squares the cost in two terms.
/// `data` and `options` are those of the fit. Without `data`, the parts that need the rows are left out.
Report make_report(const Fit& fit, const Dataset* data, const Options& options = {},
                   const FitReportOptions& contents = {});
Report make_report(const Diagnosis& diagnosis);
Report make_report(const Comparison& comparison);

}  // namespace riata
