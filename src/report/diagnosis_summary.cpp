#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "report/text.hpp"
#include "riata/diagnose.hpp"

namespace riata {
namespace {

using Standing = Diagnosis::Standing;
using Value = Summary::Value;

constexpr std::size_t terms_shown = 400;
constexpr std::size_t given_terms_shown = 40;
constexpr std::size_t influential_rows_listed = 5;

template <class Enum, std::size_t Count>
std::string word(Enum value, const std::array<const char*, Count>& words) {
  return words.at(static_cast<std::size_t>(value));
}

Summary::Section findings_section(const Diagnosis& found) {
  Summary::Section section{.title = "Findings"};
  section.table = {
      .key = "findings",
      .columns = {{"severity", "Severity"}, {"kind", ""}, {"problem", ""}, {"remedy", ""}, {"", "Finding"}}};
  for (const Diagnosis::Finding& finding : found.findings) {
    section.table.rows.push_back({word(finding.severity, std::array{"serious", "warning", "note"}), finding.kind,
                                  finding.problem, finding.remedy, finding.problem + ' ' + finding.remedy});
  }
  if (found.findings.empty()) section.notes = {"The checks found nothing that calls for action."};
  return section;
}

Summary::Section fit_section(const Diagnosis& found) {
  Summary::Section section{.title = "Fit"};
  section.facts = {
      {"model", "", found.model},
      {"target", "", found.target},
      {"rows", "Rows", std::ssize(found.rows.position)},
      {"rows_without_target", found.rows_without_target > 0 ? "Left out" : "", found.rows_without_target,
       "(no target)"},
      {"rows_incomplete", found.rows_incomplete > 0 ? "Left out" : "", found.rows_incomplete, "(missing cells)"},
      {"parameters", "Parameters", found.parameters, found.least_squares ? "" : "(effective)"},
      {"residual_df", "", found.residual_df},
      {"sigma", "Residual SD", found.sigma},
      {"r2", "R²", found.r2, "on these rows"},
      {"adjusted_r2", "Adjusted R²", found.adjusted_r2},
      {"log_likelihood", "", found.log_likelihood},
      {"aic", "AIC", found.aic, "", 6},
      {"bic", "BIC", found.bic, "", 6},
      {"condition_number", "Condition number", found.condition_number, "(standardised terms)", 3}};
  if (!found.least_squares) return section;
  const std::string name = word(found.covariance, std::array{"", "classical", "HC0", "HC1", "HC2", "HC3", "clustered"});
  section.facts.push_back({"covariance", "Standard errors", name,
                           found.clusters > 0 ? fmt::format("({} groups)", format_count(found.clusters)) : ""});
  section.facts.push_back({"confidence", "", found.confidence});
  return section;
}

std::string remark_on(Standing standing) {
  return word(standing, std::array{"", "reference level", "constant", "not estimable", "rests on one row", ""});
}

std::vector<Value> estimate_row(const Diagnosis::Estimate& estimate) {
  const bool explained = estimate.standing != Standing::estimated;
  const auto cell = [&](double value) { return explained && std::isnan(value) ? Value() : Value(value); };
  return {estimate.term,
          estimate.coefficient,
          cell(estimate.std_error),
          cell(estimate.t),
          cell(estimate.p_value),
          cell(estimate.lower),
          cell(estimate.upper),
          std::isfinite(estimate.vif) ? Value(estimate.vif) : Value(),
          remark_on(estimate.standing)};
}

std::vector<Value> column_test_row(const Diagnosis::ColumnTest& column, std::size_t width) {
  std::vector<Value> row(width);
  row.front() = column.column;
  row[4] = column.test.p_value;
  row.back() = std::isnan(column.test.df)
                   ? "all levels"
                   : fmt::format("F({}) = {}", column.test.df, format_number(column.test.statistic, 3));
  return row;
}

/// For programs, the terms alone.
Summary::Table estimates_table(const Diagnosis& found) {
  Summary::Table table{.key = "coefficients"};
  for (const char* key : {"term", "coefficient", "std_error", "t", "p_value", "lower", "upper", "vif", "remark"}) {
    table.columns.push_back({.key = key});
  }
  if (found.intercept) table.rows.push_back(estimate_row(*found.intercept));
  for (const Diagnosis::Estimate& estimate : found.terms) table.rows.push_back(estimate_row(estimate));
  table.rows_shown = table.rows.size();
  return table;
}

/// For people, with the F test of each text column above its levels.
Summary::Section estimates_section(const Diagnosis& found) {
  Summary::Section section{.title = "Coefficients"};
  const double tail = 50 * (1 - found.confidence);
  Summary::Table& table = section.table;
  table = {.columns = {{"", "Term"},
                       {"", "Coefficient"},
                       {"", "Std. error"},
                       {"", "t", 3},
                       {"", "p", 2},
                       {"", fmt::format("{:.4g}%", tail)},
                       {"", fmt::format("{:.6g}%", 100 - tail)},
                       {"", "VIF", 3},
                       {"", " "}},
           .rows_shown = terms_shown};
  if (found.intercept) table.rows.push_back(estimate_row(*found.intercept));
  auto column = found.text_columns.begin();
  for (Index term = 0; term < std::ssize(found.terms); ++term) {
    if (column != found.text_columns.end() && column->begin == term) {
      table.rows.push_back(column_test_row(*column++, table.columns.size()));
    }
    table.rows.push_back(estimate_row(found.terms[term]));
  }
  return section;
}

Summary::Section given_section(const Diagnosis& found) {
  Summary::Section section{.title = "Coefficients"};
  section.table = {.key = "coefficients",
                   .columns = {{"term", "Term"}, {"coefficient", "Coefficient"}, {"vif", "VIF", 3}},
                   .rows_shown = given_terms_shown};
  const auto add = [&](const Diagnosis::Estimate& estimate) {
    section.table.rows.push_back(
        {estimate.term, estimate.coefficient, std::isnan(estimate.vif) ? Value() : Value(estimate.vif)});
  };
  if (found.intercept) add(*found.intercept);
  for (const Diagnosis::Estimate& estimate : found.terms) {
    if (estimate.coefficient != 0) add(estimate);
  }
  section.notes = {"There are no standard errors or p-values: they hold only for the exact OLS fit of these rows."};
  return section;
}

Summary::Section column_tests_section(const Diagnosis& found) {
  Summary::Table table{.key = "text_columns",
                       .columns = {{"column"}, {"statistic"}, {"df"}, {"df_denominator"}, {"p_value"}}};
  for (const auto& [column, begin, end, test] : found.text_columns) {
    table.rows.push_back({column, test.statistic, test.df, test.df_denominator, test.p_value});
  }
  table.rows_shown = table.rows.size();
  return {.table = std::move(table)};
}

Summary::Section tests_section(const Diagnosis& found) {
  Summary::Section section{.title = "Tests"};
  section.facts = {{"durbin_watson", "Durbin-Watson", found.durbin_watson, "(2 for independent rows)", 3},
                   {"skewness", "Skewness", found.skewness, "", 3},
                   {"kurtosis", "Kurtosis", found.kurtosis, "(3 for normal residuals)", 3}};
  section.table = {.key = "tests",
                   .columns = {{"test", ""},
                               {"", "Test"},
                               {"statistic", "Statistic"},
                               {"df", "df"},
                               {"df_denominator", ""},
                               {"p_value", "p", 2},
                               {"", "A small p means"}}};
  const auto add = [&](const char* key, const char* label, const Diagnosis::Test& test, const char* meaning) {
    section.table.rows.push_back({key, label, test.statistic, test.df, test.df_denominator, test.p_value, meaning});
  };
  if (found.least_squares) add("f", "F", found.f_test, "some term matters");
  add("breusch_pagan", "Breusch-Pagan", found.breusch_pagan, "the variance changes with the terms");
  if (found.white) add("white", "White", *found.white, "it changes with them or their products");
  add("variance_trend", "Variance trend", found.variance_trend, "it changes with the fitted value");
  add("reset", "RESET", found.reset, "the relation is curved");
  add("jarque_bera", "Jarque-Bera", found.jarque_bera, "the residuals are not normal");
  return section;
}

Summary::Section rows_section(const Diagnosis& found) {
  const Diagnosis::Rows& rows = found.rows;
  const bool has_cooks = !std::isnan(found.parameters);
  const auto size = [&](std::size_t i) { return std::abs((has_cooks ? rows.cooks_distance : rows.standardized)[i]); };
  std::vector<std::size_t> order(rows.position.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) { return std::isnan(size(i)); });
  std::vector<std::size_t> worst(std::min(order.size(), influential_rows_listed));
  std::ranges::partial_sort_copy(order, worst, std::greater(), size, size);

  Summary::Section section{.title = has_cooks ? "Most influential rows" : "Largest residuals"};
  section.table = {.key = "influential_rows",
                   .columns = {{"row", "Row"},
                               {"fitted", "Fitted"},
                               {"residual", "Residual"},
                               {"standardized", "Standardised", 3},
                               {"leverage", has_cooks ? "Leverage" : "", 3},
                               {"cooks_distance", has_cooks ? "Cook's distance" : "", 3}}};
  for (const std::size_t i : worst) {
    section.table.rows.push_back({rows.position[i] + found.first_row, rows.fitted[i], rows.residual[i],
                                  rows.standardized[i], rows.leverage[i], rows.cooks_distance[i]});
  }
  return section;
}

Summary::Section leverage_one_section(const Diagnosis& found) {
  Summary::Section section{
      .table = {.key = "leverage_one", .columns = {{"row"}}, .rows_shown = found.leverage_one.size()}};
  std::string list;
  for (const Index row : found.leverage_one) {
    section.table.rows.push_back({row + found.first_row});
    list += fmt::format("{}{}", list.empty() ? "" : ", ", row + found.first_row);
  }
  if (!list.empty() && found.residual_df > 0) section.notes = {fmt::format("Rows of leverage 1: {}.", list)};
  return section;
}

Summary::Section dependencies_section(const Diagnosis& found) {
  Summary::Section section{.title = "Dependent terms"};
  section.table = {.key = "dependencies", .columns = {{"term", "Term"}, {"combination_of", "Is a combination of"}}};
  for (const std::vector<Index>& set : found.dependencies) {
    std::string others;
    for (const Index term : std::span(set).subspan(1)) others += (others.empty() ? "" : ", ") + found.terms[term].term;
    section.table.rows.push_back({found.terms[set.front()].term, others.empty() ? "a constant" : others});
  }
  return section;
}

}  // namespace

Summary summarize(const Diagnosis& diagnosis) {
  std::string target = diagnosis.target.empty() ? "y" : diagnosis.target;
  if (diagnosis.log_target) target = fmt::format("log({})", target);
  Summary summary{.title = fmt::format("Checks of the {} fit of {}", diagnosis.model, target),
                  .sections = {findings_section(diagnosis), fit_section(diagnosis)}};
  std::vector<Summary::Section>& sections = summary.sections;
  if (diagnosis.least_squares) {
    sections.push_back(estimates_section(diagnosis));
    sections.push_back({.table = estimates_table(diagnosis)});
    sections.push_back(column_tests_section(diagnosis));
  } else {
    sections.push_back(given_section(diagnosis));
  }
  sections.push_back(dependencies_section(diagnosis));
  sections.push_back(tests_section(diagnosis));
  sections.push_back(rows_section(diagnosis));
  sections.push_back(leverage_one_section(diagnosis));
  return summary;
}

}  // namespace riata
