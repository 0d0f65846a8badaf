#include "riata/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/names.hpp"
#include "loss/loss.hpp"
#include "report/convergence_facts.hpp"
#include "report/descent_section.hpp"
#include "report/text.hpp"

namespace riata {

namespace {

using Section = Summary::Section;
using Value = Summary::Value;

constexpr int gap_digits = 2;  // Only its order of magnitude matters.

Index count(const auto& items) { return std::ssize(items); }

std::string name_of(const Model& model) {
  std::string penalty = model_name(model.lambda, model.l1_ratio);
  if (model.family == Family::gaussian) return penalty;
  return model.lambda == 0 ? "logistic" : "logistic " + penalty;
}

/// The deviance of least squares goes by its usual name.
const char* error_key(Family family) { return family == Family::gaussian ? "mse" : "deviance"; }
const char* error_label(Family family) { return family == Family::gaussian ? "MSE" : "deviance"; }

Summary::Heading error_heading(Family family, const char* key, const char* label) {
  return {fmt::format("{}_{}", key, error_key(family)), fmt::format("{} {}", label, error_label(family))};
}

std::string heading(const Model& model) {
  std::string title = name_of(model) + " model";
  title[0] = static_cast<char>(std::toupper(title[0]));
  if (model.target().empty()) return title;
  return model.transforms().log_target ? fmt::format("{} of log({})", title, model.target())
                                       : fmt::format("{} of {}", title, model.target());
}

/// People see only what the title leaves open.
void add_model(Section& section, const Model& model, const std::string& how_chosen) {
  const double lambda = model.lambda;
  const double l1_ratio = model.l1_ratio;
  const bool mixed = lambda > 0 && l1_ratio > 0 && l1_ratio < 1;
  section.facts.push_back({"family", "", std::string(family_name(model.family))});
  if (const std::vector<std::string>& classes = model.classes(); classes.size() == 2) {
    section.facts.push_back({"event", "Probability of", classes[1], fmt::format("(against {})", classes[0])});
  }
  section.facts.push_back({"model", "", name_of(model)});
  section.facts.push_back({"lambda", lambda > 0 || !how_chosen.empty() ? "λ" : "", lambda, how_chosen});
  section.facts.push_back({"l1_ratio", mixed ? "L1 ratio" : "", l1_ratio});
}

void add_certificate(Section& section, const Certificate& certificate) {
  const bool gap = certificate.kind == Certificate::Kind::duality_gap;
  const std::string remark = "at an objective of " + format_number(certificate.objective);
  section.facts.push_back({"gap", gap ? "Duality gap" : "Optimality residual", certificate.gap, remark, gap_digits});
  section.facts.push_back({"certificate", "", gap ? "duality_gap" : "optimality_residual"});
  section.facts.push_back({"objective", "", certificate.objective});
}

std::string how_chosen(const CrossValidation& validation) {
  if (validation.curves.empty() || validation.path.solutions.size() == 1) return "";
  const std::size_t size = validation.path.solutions.size();
  if (validation.chosen == validation.minimum) return fmt::format("(least held-out error of {} values)", size);
  return fmt::format("(one-standard-error rule; the least error is at {})",
                     format_number(validation.path.solutions[validation.minimum].lambda));
}

void add_held_out_error(Section& section, const CrossValidation& validation) {
  if (validation.curves.empty()) return;
  const Score& score = validation.score();
  const bool tuned = validation.curves.size() > 1 || validation.curves.front().scores.size() > 1;
  std::string spread = "(one fold)";
  if (const std::size_t folds = score.fold_mse.size(); folds > 1) {
    spread = fmt::format("± {} (standard error, {} folds)", format_number(score.standard_error, 3), folds);
  }
  if (tuned) spread += "; tuning score, a little optimistic";
  const Family family = validation.path.family;
  const Summary::Heading error = error_heading(family, "cv", "Held-out");
  section.facts.push_back({error.key, error.label, score.deviance, spread});
  section.facts.push_back({"cv_standard_error", "", score.standard_error});
  section.facts.push_back({"cv_is_tuning_score", "", tuned});
  if (family == Family::gaussian) {
    section.facts.push_back({"cv_rmse", "Held-out RMSE", std::sqrt(score.mse)});
    section.facts.push_back({"cv_r2", "Held-out R²", score.r2});
  } else {
    section.facts.push_back({"cv_mse", "Held-out Brier score", score.mse});
  }
  section.table = {.key = "folds", .columns = {{error_key(family)}, {"r2"}}, .rows_shown = 0};
  for (std::size_t fold = 0; fold < score.fold_mse.size(); ++fold) {
    section.table.rows.push_back({score.fold_deviance[fold], score.fold_r2[fold]});
  }
}

void add_training_error(Section& section, const Path& path, const Solution& solution) {
  const Summary::Heading error = error_heading(path.family, "training", "Training");
  section.facts.push_back({error.key, error.label, solution.deviance});
  const double explained = path.null_deviance > 0 ? 1 - solution.deviance / path.null_deviance : std::nan("");
  section.facts.push_back(path.family == Family::gaussian
                              ? Summary::Fact{"training_r2", "Training R²", explained}
                              : Summary::Fact{"deviance_explained", "Deviance explained", explained});
}

Section coefficient_section(std::string title, const Model& model) {
  const Index terms = count(model.coefficients);
  const Index nonzero = terms - std::ranges::count(model.coefficients, 0.0);
  return {.title = std::move(title),
          .facts = {{"nonzero", "Non-zero", nonzero, "of " + format_count(terms)},
                    {"terms", "", terms},
                    {"intercept", model.fit_intercept ? "Intercept" : "", model.intercept}},
          .table = {.key = "coefficients", .columns = {{"term", "Term"}, {"coefficient", "Coefficient"}}}};
}

Section choice_section(const Choice& choice, std::size_t chosen) {
  // In the order of `Criterion`.
  constexpr std::array keys{"cv", "aic", "bic", "loo", "gcv"};
  constexpr std::array labels{"", "AIC", "BIC", "Leave-one-out MSE", "GCV"};
  const std::size_t kind = std::to_underlying(choice.criterion);
  const bool left_out = choice.criteria.empty();
  const bool approximate = choice.leave_one_out.approximate;
  const std::string remark = fmt::format(
      "(the least of {}{}{})", count_of(count(choice.scores), "value"), left_out ? ": the tuning score" : "",
      approximate ? "; approximate, as scales and fill values come from all rows" : "");
  Section section = {
      .title = "Choice of λ",
      .facts = {{"criterion", "", keys[kind]}, {keys[kind], labels[kind], choice.scores[chosen], remark}}};
  if (left_out) section.facts.push_back({"approximate", "", approximate});
  return section;
}

Section mix_section(const CrossValidation& validation) {
  Section section = {.title = "Best λ of each mix"};
  section.table = {.key = "mixes",
                   .columns = {{"l1_ratio", "L1 ratio"},
                               {"lambda", "λ"},
                               error_heading(validation.path.family, "cv", "Held-out"),
                               {"", "Best"}}};
  for (std::size_t k = 0; k < validation.curves.size(); ++k) {
    const Score& best = *std::ranges::min_element(validation.curves[k].scores, {}, &Score::deviance);
    section.table.rows.push_back(
        {validation.curves[k].l1_ratio, best.lambda, best.deviance, k == validation.best_curve ? "*" : ""});
  }
  return section;
}

void add_column(Summary::Table& table, Summary::Heading heading, const auto& items, const auto& value_of) {
  table.columns.push_back(std::move(heading));
  table.rows.resize(std::size(items));
  for (std::size_t k = 0; k < table.rows.size(); ++k) table.rows[k].emplace_back(std::invoke(value_of, items[k]));
}

/// Its table is the last section's, so that callers can add columns.
Summary path_summary(const Path& path, std::span<const Criteria> criteria, const Convergence& convergence) {
  Summary::Table table = {.key = "path", .rows_shown = path.solutions.size()};
  add_column(table, {"lambda", "λ"}, path.solutions, &Solution::lambda);
  add_column(table, {"nonzero", "Non-zero"}, path.solutions, [](const Solution& s) { return count(s.support); });
  add_column(table, error_heading(path.family, "training", "Training"), path.solutions, &Solution::deviance);
  add_column(table, {"gap", "Gap", gap_digits}, path.solutions, [](const Solution& s) { return s.certificate.gap; });
  if (!path.solutions.empty() && path.solutions[0].history.stop != StopReason::none) {
    add_column(table, {"stop", "Stop"}, path.solutions, [](const Solution& s) { return stop_name(s.history.stop); });
  }
  if (!criteria.empty()) {
    add_column(table, {"degrees_of_freedom", "df"}, criteria, &Criteria::degrees_of_freedom);
    add_column(table, {"aic", "AIC", 5}, criteria, &Criteria::aic);
    add_column(table, {"bic", "BIC", 5}, criteria, &Criteria::bic);
  }
  Section overview = {.facts = {{"l1_ratio", "L1 ratio", path.l1_ratio},
                                {"terms", "Terms", path.terms},
                                {"method", "Method", path.method}}};
  add_convergence(overview, convergence);
  return {.title = "Regularisation path", .sections = {overview, {.title = "Path", .table = std::move(table)}}};
}

Summary leave_one_out_summary(const Path& path, const LeaveOneOut& validation) {
  Summary summary = path_summary(path, {}, Convergence::of(path));
  summary.title = "Ridge path with leave-one-out errors";
  Summary::Table& table = summary.sections.back().table;
  add_column(table, {"degrees_of_freedom", "df"}, validation.degrees_of_freedom, std::identity{});
  add_column(table, {"loo_mse", "Leave-one-out MSE"}, validation.mse, std::identity{});
  add_column(table, {"gcv", "GCV"}, validation.gcv, std::identity{});
  summary.sections.front().facts.push_back({"approximate", "Approximate", validation.approximate});
  return summary;
}

}  // namespace

std::string model_name(double lambda, double l1_ratio) {
  if (lambda == 0) return "OLS";
  if (l1_ratio == 0) return "ridge";
  return l1_ratio == 1 ? "lasso" : "elastic net";
}

Summary summarize(const Fit& fit) {
  const CrossValidation& validation = fit.validation;
  const std::string left_out = fmt::format("({} without a target left out)", format_count(fit.rows_without_target));
  Section overview = {.facts = {{"target", "", fit.model.target()},
                                {"log_target", "", fit.model.transforms().log_target},
                                {"rows", "Rows used", fit.rows, fit.rows_without_target > 0 ? left_out : ""},
                                {"rows_without_target", "", fit.rows_without_target}}};
  add_model(overview, fit.model, how_chosen(validation));
  add_held_out_error(overview, validation);
  const Solution& solution = validation.solution();
  add_training_error(overview, validation.path, solution);

  Section effects = coefficient_section("Coefficients, by effect over one standard deviation", fit.model);
  effects.table.columns.push_back({"importance", "Effect"});
  for (const Effect& effect : fit.effects) {
    effects.table.rows.push_back({effect.term, effect.coefficient, effect.importance});
  }

  Section certificate = {.title = "Certificate"};
  add_certificate(certificate, fit.model.certificate);
  add_convergence(certificate, validation.convergence);
  certificate.facts.push_back({"method", "Method", validation.path.method});
  if (!solution.history.advice.empty()) certificate.facts.push_back({"advice", "Advice", solution.history.advice});

  Summary summary = {.title = heading(fit.model), .sections = {std::move(overview)}, .notices = fit.notices};
  if (fit.choice) summary.sections.push_back(choice_section(*fit.choice, validation.chosen));
  if (validation.curves.size() > 1) summary.sections.push_back(mix_section(validation));
  summary.sections.push_back(std::move(effects));
  if (solution.history.stop != StopReason::none) summary.sections.push_back(descent_section(solution.history));
  summary.sections.push_back(std::move(certificate));
  return summary;
}

Summary summarize(const Path& path, std::span<const Criteria> criteria) {
  return path_summary(path, criteria, Convergence::of(path));
}

Summary summarize_path(const Fit& fit, std::span<const Criteria> criteria) {
  if (!fit.choice) return summarize(fit.validation, criteria);
  if (fit.choice->criteria.empty()) return leave_one_out_summary(fit.validation.path, fit.choice->leave_one_out);
  return summarize(fit.validation.path, fit.choice->criteria);
}

Summary summarize(const CrossValidation& validation, std::span<const Criteria> criteria) {
  Summary summary = path_summary(validation.path, criteria, validation.convergence);
  if (validation.curves.empty()) return summary;
  summary.title = "Cross-validated path";
  summary.sections.front().facts.push_back({"lambda", "λ", validation.solution().lambda, how_chosen(validation)});
  add_held_out_error(summary.sections.front(), validation);

  Summary::Table& table = summary.sections.back().table;
  const std::vector<Score>& scores = validation.curves[validation.best_curve].scores;
  add_column(table, error_heading(validation.path.family, "cv", "Held-out"), scores, &Score::deviance);
  add_column(table, {"cv_standard_error", "±", 3}, scores, &Score::standard_error);
  add_column(table, {"rule", "Rule"}, scores, [&](const Score& score) -> Value {
    const bool minimum = &score == &scores[validation.minimum];
    if (&score == &scores[validation.one_standard_error]) return minimum ? "min, 1se" : "1se";
    return minimum ? "min" : Value();
  });
  return summary;
}

Summary summarize(const LeaveOneOut& validation) { return leave_one_out_summary(validation.path, validation); }

Summary summarize(const Model& model) {
  Section overview = {.facts = {{"target", "", model.target()}}};
  add_model(overview, model, "");
  add_certificate(overview, model.certificate);
  add_convergence(overview, Convergence::of(model.certificate));
  Section coefficients = coefficient_section("Coefficients", model);
  for (Index term = 0; term < count(model.coefficients); ++term) {
    const double coefficient = model.coefficients[term];
    if (coefficient != 0) coefficients.table.rows.push_back({model.term_name(term), coefficient});
  }
  return {.title = heading(model), .sections = {std::move(overview), std::move(coefficients)}};
}

}  // namespace riata
