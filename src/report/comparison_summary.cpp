#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/names.hpp"
#include "loss/metrics.hpp"
#include "report/convergence_facts.hpp"
#include "report/text.hpp"
#include "riata/compare.hpp"

namespace riata {
namespace {

using Entry = Comparison::Entry;
using Value = Summary::Value;

// Folds share training rows, so their standard error is too small; two of them make a modest bar.
constexpr double clear_margin = 2;

/// "elastic net" becomes "elastic_net".
std::string key_of(const Entry& entry) {
  std::string key = lower_case(entry.name);
  std::ranges::replace(key, ' ', '_');
  return key;
}

Family family_of(const Comparison& comparison) { return comparison.entries[0].model.family; }

/// The metric's key and label. The deviance of least squares is its MSE.
Summary::Heading metric_heading(const Comparison& comparison) {
  const Family family = family_of(comparison);
  const bool squares = family == Family::gaussian && comparison.metric == Metric::deviance;
  return {std::string(metric_name(squares ? Metric::mse : comparison.metric)),
          std::string(metric_label(comparison.metric, family))};
}

/// How much worse it is than the best.
double excess(const Comparison& comparison, const Entry& entry) {
  return std::abs(entry.metric - comparison.entries[comparison.best].metric);
}

Index nonzeros(const Model& model) {
  return std::ssize(model.coefficients) - std::ranges::count(model.coefficients, 0.0);
}

/// The positions of the scores that are above zero, the largest first.
std::vector<std::size_t> by_falling(const std::vector<double>& scores) {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) { return scores[i] == 0; });
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return scores[i]; });
  return order;
}

std::string verdict(const Comparison& comparison) {
  const Entry& best = comparison.entries[comparison.best];
  if (family_of(comparison) == Family::gaussian && best.r2 < 0)
    return "No model predicts the held-out rows better than their own mean does.";
  if (std::isnan(best.standard_error)) return "With one fold there is no telling whether the differences are chance.";
  std::vector<std::string> level;
  for (const Entry& entry : comparison.entries) {
    if (&entry != &best && excess(comparison, entry) <= clear_margin * entry.excess_standard_error)
      level.push_back(entry.name);
  }
  const std::string lead =
      fmt::format("The {} is that of {}",
                  higher_is_better(comparison.metric) ? "highest " + metric_heading(comparison).label : "least error",
                  best.name == "unpenalised" ? "the unpenalised model" : best.name);
  if (level.empty()) return lead + ", by more than two standard errors.";
  return fmt::format("{}, but these folds cannot tell it from {}.", lead, fmt::join(level, " or "));
}

Summary::Section scores_section(const Comparison& comparison) {
  const Entry& best = comparison.entries[comparison.best];
  Summary::Section section{.title = "Held-out error"};
  section.facts = {
      {"rows", "Rows", comparison.rows},
      {"rows_without_target", comparison.rows_without_target > 0 ? "Left out" : "", comparison.rows_without_target,
       "(no target)"},
      {"fold_count", "Folds", std::ssize(best.fold_mse), "(each tunes λ and the mix on its own training rows)"},
      {"best", "", best.name}};
  // Beside the metric stands R² for least squares, and else the deviance.
  const bool gaussian = family_of(comparison) == Family::gaussian;
  Summary::Heading metric = metric_heading(comparison);
  metric.label[0] = static_cast<char>(std::toupper(metric.label[0]));
  Summary::Heading second = gaussian ? Summary::Heading{"r2", "R²", 3} : Summary::Heading{"deviance", "Deviance"};
  if (second.key == metric.key) second = {};
  section.facts.push_back({"family", gaussian ? "" : "Family", std::string(family_name(family_of(comparison)))});
  section.facts.push_back({"metric", "", metric.key});
  section.table = {
      .key = "models",
      .columns = {{"model", "Model"},
                  metric,
                  {"standard_error", "± SE", 2},
                  second,
                  {"excess", higher_is_better(comparison.metric) ? "Under best" : "Over best", 2},
                  {"excess_standard_error", "± SE", 2},
                  {"nonzeros", "Non-zeros"},
                  {"lambda", "λ", 3},
                  {"l1_ratio", "Mix"},
                  {best.model.outputs() == 1 && family_of(comparison) != Family::cox ? "intercept" : "", ""}}};
  for (const Entry& entry : comparison.entries) {
    const bool is_best = &entry == &best;
    const Model& model = entry.model;
    section.table.rows.push_back({entry.name, entry.metric, entry.standard_error, gaussian ? entry.r2 : entry.deviance,
                                  is_best ? Value() : Value(excess(comparison, entry)),
                                  is_best ? Value() : Value(entry.excess_standard_error), nonzeros(model), model.lambda,
                                  model.lambda > 0 ? Value(model.l1_ratio) : Value(), model.intercept});
  }
  section.notes = {verdict(comparison)};
  add_convergence(section, comparison.convergence);
  return section;
}

Summary::Section folds_section(const Comparison& comparison) {
  Summary::Section section{.title = "By fold", .table = {.key = "folds", .columns = {{"fold", "Fold"}}}};
  Summary::Table& table = section.table;
  const Summary::Heading metric = metric_heading(comparison);
  const bool gaussian = family_of(comparison) == Family::gaussian;
  for (Index fold = 1; fold <= std::ssize(comparison.entries[0].fold_mse); ++fold) table.rows.push_back({fold});
  for (const Entry& entry : comparison.entries) {
    const std::string key = key_of(entry);
    table.columns.insert(table.columns.end(), {{key + "_" + metric.key, entry.name + " " + metric.label},
                                               gaussian ? Summary::Heading{key + "_r2", "R²", 3} : Summary::Heading(),
                                               {key + "_lambda"},
                                               {key + "_l1_ratio"},
                                               {key + "_nonzeros"}});
    for (std::size_t f = 0; f < table.rows.size(); ++f) {
      table.rows[f].insert(table.rows[f].end(), {entry.fold_metric[f], entry.fold_r2[f], entry.fold_lambda[f],
                                                 entry.fold_l1_ratio[f], entry.fold_nonzeros[f]});
    }
  }
  return section;
}

Summary::Section coefficients_section(const Comparison& comparison) {
  Summary::Section section{.title = "Coefficients on all rows, by importance",
                           .table = {.key = "coefficients", .columns = {{"term", "Term"}}}};
  const Model& any = comparison.entries[0].model;
  const auto outputs = static_cast<std::size_t>(any.outputs());
  if (outputs > 1) section.table.columns.push_back({"class", "Class"});
  // On wide data OLS fits noise, so it has no say in the order, but for terms that only it uses.
  constexpr double say_of_ols = 1e-30;
  std::vector<double> importance(any.coefficients.size());
  for (const Entry& entry : comparison.entries) {
    section.table.columns.push_back({key_of(entry), entry.name});
    const double say = entry.model.lambda > 0 ? 1 : say_of_ols;
    for (std::size_t j = 0; j < importance.size(); ++j) {
      importance[j] += say * std::abs(entry.model.coefficients[j]) * comparison.deviations[j / outputs];
    }
  }
  for (const std::size_t j : by_falling(importance)) {
    std::vector<Value>& row = section.table.rows.emplace_back(1, any.term_name(static_cast<Index>(j / outputs)));
    if (outputs > 1) row.emplace_back(any.classes().at(j % outputs));
    for (const Entry& entry : comparison.entries) row.emplace_back(entry.model.coefficients[j]);
  }
  return section;
}

Summary::Section selection_section(const Comparison& comparison) {
  const std::vector<double>& by_lasso = comparison.entries[comparison.entries.size() - 2].selected;
  const std::vector<double>& by_net = comparison.entries.back().selected;
  std::vector<double> both = by_lasso;
  for (std::size_t column = 0; column < both.size(); ++column) both[column] += by_net[column];

  Summary::Section section{.title = "Share of the folds that select each column"};
  section.table = {.key = "selection",
                   .columns = {{"column", "Column"}, {"lasso", "lasso", 2}, {"elastic_net", "elastic net", 2}}};
  std::vector<std::string> unsteady;
  for (const std::size_t column : by_falling(both)) {
    section.table.rows.push_back({comparison.columns[column], by_lasso[column], by_net[column]});
    constexpr double undecided = 0.301;  // From a fifth to four fifths of the folds.
    if (std::abs(by_lasso[column] - 0.5) < undecided) unsteady.push_back(comparison.columns[column]);
  }
  if (unsteady.empty()) return section;
  section.notes = {
      fmt::format("The lasso takes {} in some folds and not in others. It picks arbitrarily among "
                  "correlated or weak columns, so a zero does not show that one has no effect.",
                  name_list(unsteady))};
  return section;
}

}  // namespace

Summary summarize(const Comparison& comparison) {
  const Model& model = comparison.entries[0].model;
  std::string target = model.target().empty() ? "y" : model.target();
  if (model.transforms().log_target) target = fmt::format("log({})", target);
  return {.title = fmt::format("Models of {}, compared by nested cross-validation", target),
          .sections = {scores_section(comparison), folds_section(comparison), coefficients_section(comparison),
                       selection_section(comparison)},
          .notices = comparison.notices};
}

}  // namespace riata
