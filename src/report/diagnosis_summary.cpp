#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numeric>
#include <utility>

#include "infer/families.hpp"
#include "loss/loss.hpp"
#include "report/text.hpp"
#include "riata/diagnose.hpp"
#include "select/likelihood.hpp"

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

bool is_gaussian(const Diagnosis& found) { return found.family == Family::gaussian; }
bool has_ratios(const Diagnosis& found) { return !is_additive(found.family); }

std::string capitalised(std::string_view text) {
  std::string result(text);
  if (!result.empty()) result[0] = static_cast<char>(std::toupper(result[0]));
  return result;
}

std::vector<Summary::Fact> measures_of_fit(const Diagnosis& found) {
  if (is_gaussian(found)) {
    return {{"sigma", "Residual SD", found.sigma},
            {"r2", "R²", found.r2, "on these rows"},
            {"adjusted_r2", "Adjusted R²", found.adjusted_r2}};
  }
  std::vector<Summary::Fact> facts{{"deviance", "Deviance", found.deviance, "", 6},
                                   {"null_deviance", "Null deviance", found.null_deviance, "", 6},
                                   {"r2", "Deviance explained", found.r2, "on these rows", 3}};
  if (found.family == Family::cox) facts.push_back({"events", "Events", found.events});
  if (found.family == Family::huber) facts.push_back({"sigma", "Residual SD", found.sigma, "(robust)"});
  if (!std::isnan(found.dispersion)) {
    facts.push_back({"dispersion", "Dispersion", found.dispersion, has_scale(found.family) ? "" : "(taken as 1)", 3});
  }
  if (!found.reference_class.empty()) facts.push_back({"reference_class", "Reference class", found.reference_class});
  return facts;
}

Summary::Section fit_section(const Diagnosis& found) {
  Summary::Section section{.title = "Fit"};
  std::vector<Summary::Fact>& facts = section.facts;
  facts = {{"model", "", found.model},
           {"family", "", std::string(family_name(found.family))},
           {"target", "", found.target},
           {"rows", "Rows", std::ssize(found.rows.position)},
           {"rows_without_target", found.rows_without_target > 0 ? "Left out" : "", found.rows_without_target,
            "(no target)"},
           {"rows_incomplete", found.rows_incomplete > 0 ? "Left out" : "", found.rows_incomplete, "(missing cells)"},
           {"parameters", "Parameters", found.parameters, found.has_std_errors ? "" : "(effective)"},
           {"residual_df", "", found.residual_df}};
  facts.append_range(measures_of_fit(found));
  if (has_likelihood(found.family)) {
    facts.push_back({"log_likelihood", "", found.log_likelihood});
    facts.push_back({"aic", "AIC", found.aic, "", 6});
    facts.push_back({"bic", "BIC", found.bic, "", 6});
  }
  facts.push_back({"condition_number", "Condition number", found.condition_number, "(standardised terms)", 3});
  if (!found.has_std_errors) return section;
  const std::string name = word(found.covariance, std::array{"", "classical", "HC0", "HC1", "HC2", "HC3", "clustered"});
  facts.push_back({"covariance", "Standard errors", name,
                   found.clusters > 0 ? fmt::format("({} groups)", format_count(found.clusters)) : ""});
  facts.push_back({"confidence", "", found.confidence});
  return section;
}

/// A column of the table of coefficients.
struct Field {
  Summary::Heading heading;
  double Diagnosis::Estimate::* value;
};

/// Where there are ratios, people see their interval, and programs that of the coefficient too.
std::vector<Field> estimate_fields(const Diagnosis& found) {
  using Estimate = Diagnosis::Estimate;
  const bool ratios = has_ratios(found);
  const double tail = 50 * (1 - found.confidence);
  const std::string low = fmt::format("{:.4g}%", tail);
  const std::string high = fmt::format("{:.6g}%", 100 - tail);
  std::vector<Field> fields{{{"coefficient", "Coefficient"}, &Estimate::coefficient}};
  if (found.has_std_errors) {
    const char* statistic = has_scale(found.family) ? "t" : "z";
    fields.insert(fields.end(), {{{"std_error", "Std. error"}, &Estimate::std_error},
                                 {{"t", statistic, 3}, &Estimate::t},
                                 {{"p_value", "p", 2}, &Estimate::p_value},
                                 {{"lower", ratios ? "" : low}, &Estimate::lower},
                                 {{"upper", ratios ? "" : high}, &Estimate::upper}});
  }
  if (ratios) fields.push_back({{"ratio", capitalised(ratio_name(found.family))}, &Estimate::ratio});
  if (ratios && found.has_std_errors) {
    fields.push_back({{"ratio_lower", low}, &Estimate::ratio_lower});
    fields.push_back({{"ratio_upper", high}, &Estimate::ratio_upper});
  }
  fields.push_back({{"vif", "VIF", 3}, &Estimate::vif});
  return fields;
}

class EstimatesTable {
 public:
  explicit EstimatesTable(const Diagnosis& found) : found_(found), fields_(estimate_fields(found)) {}

  /// With `tests`, the test of each text column stands above its levels.
  [[nodiscard]] Summary::Table make(bool tests) const {
    Summary::Table table{.key = "coefficients", .columns = {{"term", "Term"}}};
    if (!found_.classes.empty()) table.columns.push_back({"class", "Class"});
    for (const Field& field : fields_) table.columns.push_back(field.heading);
    if (found_.has_std_errors) table.columns.push_back({"remark", " "});

    for (const Diagnosis::Estimate& intercept : found_.intercepts) table.rows.push_back(row(intercept));
    const std::size_t terms = found_.terms.size() / std::max<std::size_t>(found_.classes.size(), 1);
    auto column = found_.text_columns.begin();
    for (std::size_t term = 0; term < terms; ++term) {
      if (tests && column != found_.text_columns.end() && std::cmp_equal(column->begin, term)) {
        table.rows.push_back(test_row(*column++, table.columns));
      }
      for (std::size_t slot = term; slot < found_.terms.size(); slot += terms) {
        if (found_.has_std_errors || found_.terms[slot].coefficient != 0) table.rows.push_back(row(found_.terms[slot]));
      }
    }
    return table;
  }

 private:
  [[nodiscard]] std::vector<Value> row(const Diagnosis::Estimate& estimate) const {
    std::vector<Value> cells{estimate.term};
    if (!found_.classes.empty()) cells.emplace_back(estimate.label);
    for (const Field& field : fields_) {
      const double value = estimate.*field.value;
      const bool blank = field.value == &Diagnosis::Estimate::vif
                             ? std::isnan(value) || (found_.has_std_errors && std::isinf(value))
                             : std::isnan(value) && estimate.standing != Standing::estimated;
      cells.push_back(blank ? Value() : Value(value));
    }
    constexpr std::array remarks{"", "reference level", "constant",     "not estimable", "rests on one row",
                                 "", "separated",       "not estimable"};
    if (found_.has_std_errors) cells.emplace_back(word(estimate.standing, remarks));
    return cells;
  }

  static std::vector<Value> test_row(const Diagnosis::ColumnTest& column,
                                     const std::vector<Summary::Heading>& headings) {
    const Diagnosis::Test& test = column.test;
    std::vector<Value> cells(headings.size());
    cells.front() = column.column;
    cells[std::ranges::find(headings, "p_value", &Summary::Heading::key) - headings.begin()] = test.p_value;
    cells.back() = std::isnan(test.df) ? "all levels"
                                       : fmt::format("{}({}) = {}", std::isnan(test.df_denominator) ? "χ²" : "F",
                                                     test.df, format_number(test.statistic, 3));
    return cells;
  }

  const Diagnosis& found_;
  std::vector<Field> fields_;
};

/// One table for people, and one of the terms alone for programs.
std::array<Summary::Section, 2> estimates_sections(const Diagnosis& found) {
  const EstimatesTable maker(found);
  Summary::Table shown = maker.make(true);
  shown.key.clear();
  shown.rows_shown = terms_shown;
  Summary::Table keyed = maker.make(false);
  keyed.rows_shown = keyed.rows.size();
  for (Summary::Heading& heading : keyed.columns) heading.label.clear();
  return {{{.title = "Coefficients", .table = std::move(shown)}, {.table = std::move(keyed)}}};
}

Summary::Section given_section(const Diagnosis& found) {
  Summary::Section section{.title = "Coefficients", .table = EstimatesTable(found).make(false)};
  section.table.rows_shown = given_terms_shown;
  section.notes = {
      fmt::format("There are no standard errors or p-values: they hold only for the exact {} fit of these rows.",
                  is_gaussian(found) ? "OLS" : "unpenalised")};
  return section;
}

/// Without a title it is only for programs.
Summary::Section column_tests_section(std::string key, std::string title,
                                      std::span<const Diagnosis::ColumnTest> tests) {
  const auto label = [&](const char* text) { return title.empty() ? "" : text; };
  Summary::Table table{.key = std::move(key),
                       .columns = {{"column", label("Column")},
                                   {"statistic", label("Statistic")},
                                   {"df", label("df")},
                                   {"df_denominator"},
                                   {"p_value", label("p"), 2}},
                       .rows_shown = title.empty() ? tests.size() : given_terms_shown};
  for (const auto& [column, begin, end, test] : tests) {
    table.rows.push_back({column, test.statistic, test.df, test.df_denominator, test.p_value});
  }
  return {.title = std::move(title), .table = std::move(table)};
}

Summary::Section tests_section(const Diagnosis& found) {
  Summary::Section section{.title = "Tests"};
  if (is_gaussian(found) || !std::isnan(found.durbin_watson)) {
    section.facts = {{"durbin_watson", "Durbin-Watson", found.durbin_watson, "(2 for independent rows)", 3}};
  }
  if (is_gaussian(found)) {
    section.facts.push_back({"skewness", "Skewness", found.skewness, "", 3});
    section.facts.push_back({"kurtosis", "Kurtosis", found.kurtosis, "(3 for normal residuals)", 3});
  }
  section.table = {.key = "tests",
                   .columns = {{"test", ""},
                               {"", "Test"},
                               {"statistic", "Statistic"},
                               {"df", "df"},
                               {"df_denominator", ""},
                               {"p_value", "p", 2},
                               {"", "A small p means"}}};
  const auto add = [&](const char* key, const char* label, const Diagnosis::Test& test, const char* meaning) {
    if (!is_gaussian(found) && std::isnan(test.statistic)) return;
    const Value df = std::isnan(test.df) && !std::isnan(test.statistic) ? Value() : Value(test.df);  // A z test.
    section.table.rows.push_back({key, label, test.statistic, df, test.df_denominator, test.p_value, meaning});
  };
  if (found.least_squares) add("f", "F", found.f_test, "some term matters");
  if (!is_gaussian(found)) {
    add("likelihood_ratio", "Likelihood ratio", found.likelihood_ratio, "some term matters");
    add("wald", "Wald", found.f_test, "some term matters");
    add("overdispersion", "Overdispersion", found.overdispersion, "the counts vary more than the family allows");
    add("excess_zeros", "Excess zeros", found.excess_zeros, "too many counts are zero");
    add("proportional_hazards", "Proportional hazards", found.proportional_hazards, "some effect changes over time");
  }
  add("breusch_pagan", "Breusch-Pagan", found.breusch_pagan, "the variance changes with the terms");
  if (found.white) add("white", "White", *found.white, "it changes with them or their products");
  add("variance_trend", "Variance trend", found.variance_trend,
      has_ratios(found) ? "the variance has another power of the mean" : "it changes with the fitted value");
  add("reset", has_ratios(found) ? "Link test" : "RESET", found.reset, "the relation is curved");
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
                               {"standardized", found.family == Family::cox ? "Deviance residual" : "Standardised", 3},
                               {"leverage", has_cooks && found.family != Family::cox ? "Leverage" : "", 3},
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
  if (diagnosis.has_std_errors) {
    sections.append_range(estimates_sections(diagnosis));
    sections.push_back(column_tests_section("text_columns", "", diagnosis.text_columns));
  } else {
    sections.push_back(given_section(diagnosis));
  }
  sections.push_back(dependencies_section(diagnosis));
  sections.push_back(tests_section(diagnosis));
  if (diagnosis.family == Family::cox) {
    sections.push_back(column_tests_section("hazard_tests", "Proportional hazards by column", diagnosis.hazard_tests));
  }
  sections.push_back(rows_section(diagnosis));
  sections.push_back(leverage_one_section(diagnosis));
  return summary;
}

}  // namespace riata
