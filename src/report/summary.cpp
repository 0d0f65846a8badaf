#include "riata/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/names.hpp"
#include "loss/metrics.hpp"
#include "report/convergence_facts.hpp"
#include "report/descent_section.hpp"
#include "report/model_sections.hpp"
#include "report/text.hpp"
#include "select/score.hpp"

namespace riata {

namespace {

using Section = Summary::Section;
using Value = Summary::Value;

Index count(const auto& items) { return std::ssize(items); }

void add_column(Summary::Table& table, Summary::Heading heading, const auto& items, const auto& value_of) {
  table.columns.push_back(std::move(heading));
  table.rows.resize(std::size(items));
  for (std::size_t k = 0; k < table.rows.size(); ++k) table.rows[k].emplace_back(std::invoke(value_of, items[k]));
}

/// The deviance of least squares goes by its usual name.
Summary::Heading error_heading(Family family, const char* key, const char* label, Metric metric = Metric::deviance) {
  if (family == Family::gaussian && metric == Metric::deviance) metric = Metric::mse;
  return {fmt::format("{}{}", key, metric_name(metric)), fmt::format("{} {}", label, metric_label(metric, family))};
}

Summary::Heading held_out_heading(const CrossValidation& validation, Metric metric) {
  return error_heading(validation.path.family, "cv_", "Held-out", metric);
}

/// Whether λ was chosen by something else than the deviance.
bool has_own_metric(const CrossValidation& validation) {
  return held_out_heading(validation, validation.metric).key != held_out_heading(validation, Metric::deviance).key;
}

std::string how_chosen(const CrossValidation& validation) {
  if (validation.curves.empty() || validation.path.solutions.size() == 1) return "";
  const std::size_t size = validation.path.solutions.size();
  const bool rises = higher_is_better(validation.metric);
  const std::string_view end = rises ? "highest" : "least";
  const std::string_view what = rises ? metric_label(validation.metric, validation.path.family) : "error";
  if (validation.chosen == validation.minimum) return fmt::format("({} held-out {} of {} values)", end, what, size);
  return fmt::format("(one-standard-error rule; the {} {} is at {})", end, what,
                     format_number(validation.path.solutions[validation.minimum].lambda));
}

void add_held_out_error(Section& section, const CrossValidation& validation) {
  if (validation.curves.empty()) return;
  const Score& score = validation.score();
  const bool tuned = validation.curves.size() > 1 || validation.curves.front().scores.size() > 1;
  std::string spread = "(one fold)";
  if (const std::size_t folds = score.fold_deviance.size(); folds > 1) {
    spread = fmt::format("± {} (standard error, {} folds)", format_number(score.standard_error, 3), folds);
  }
  if (tuned) spread += "; tuning score, a little optimistic";
  const Family family = validation.path.family;
  const Summary::Heading chosen = held_out_heading(validation, validation.metric);
  section.facts.push_back({"metric", "", std::string(metric_name(validation.metric))});
  section.facts.push_back({chosen.key, chosen.label, score.metric, spread});
  section.facts.push_back({"cv_standard_error", "", score.standard_error});
  section.facts.push_back({"cv_is_tuning_score", "", tuned});
  section.table = {.key = "folds", .rows_shown = 0};
  const auto add_folds = [&](Metric metric, const std::vector<double>& values) {
    add_column(section.table, {error_heading(family, "", "", metric).key}, values, std::identity{});
  };
  add_folds(Metric::deviance, score.fold_deviance);
  if (has_own_metric(validation)) {
    const Summary::Heading deviance = held_out_heading(validation, Metric::deviance);
    section.facts.push_back({deviance.key, deviance.label, score.deviance});
    add_folds(validation.metric, score.fold_metric);
  }
  if (family == Family::binomial && validation.metric != Metric::mse)
    section.facts.push_back({"cv_mse", "Held-out Brier score", score.mse});
  if (has_classes(family) || family == Family::cox) return;
  section.facts.push_back({"cv_rmse", "Held-out RMSE", std::sqrt(score.mse)});
  section.facts.push_back({"cv_r2", "Held-out R²", score.r2});
  add_column(section.table, {"r2"}, score.fold_r2, std::identity{});
}

void add_training_error(Section& section, const Path& path, const Solution& solution) {
  const Summary::Heading error = error_heading(path.family, "training_", "Training");
  section.facts.push_back({error.key, error.label, solution.deviance});
  const double explained = path.null_deviance > 0 ? 1 - solution.deviance / path.null_deviance : std::nan("");
  section.facts.push_back(path.family == Family::gaussian
                              ? Summary::Fact{"training_r2", "Training R²", explained}
                              : Summary::Fact{"deviance_explained", "Deviance explained", explained});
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
  section.table = {
      .key = "mixes",
      .columns = {
          {"l1_ratio", "L1 ratio"}, {"lambda", "λ"}, held_out_heading(validation, validation.metric), {"", "Best"}}};
  for (std::size_t k = 0; k < validation.curves.size(); ++k) {
    const Score& best = validation.curves[k].scores[best_position(validation.curves[k], validation.metric)];
    section.table.rows.push_back(
        {validation.curves[k].l1_ratio, best.lambda, best.metric, k == validation.best_curve ? "*" : ""});
  }
  return section;
}

/// Its table is the last section's, so that callers can add columns.
Summary path_summary(const Path& path, std::span<const Criteria> criteria, const Convergence& convergence) {
  Summary::Table table = {.key = "path", .rows_shown = path.solutions.size()};
  add_column(table, {"lambda", "λ"}, path.solutions, &Solution::lambda);
  add_column(table, {"nonzero", "Non-zero"}, path.solutions, [](const Solution& s) { return count(s.support); });
  add_column(table, error_heading(path.family, "training_", "Training"), path.solutions, &Solution::deviance);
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
  add_family(overview, path.family, path.loss);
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

  Section certificate = {.title = "Certificate"};
  add_certificate(certificate, fit.model.certificate);
  add_convergence(certificate, validation.convergence);
  certificate.facts.push_back({"method", "Method", validation.path.method});
  if (!solution.history.advice.empty()) certificate.facts.push_back({"advice", "Advice", solution.history.advice});

  Summary summary = {.title = heading(fit.model), .sections = {std::move(overview)}, .notices = fit.notices};
  if (fit.choice) summary.sections.push_back(choice_section(*fit.choice, validation.chosen));
  if (validation.curves.size() > 1) summary.sections.push_back(mix_section(validation));
  summary.sections.append_range(effect_sections(fit));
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
  if (has_own_metric(validation))
    add_column(table, held_out_heading(validation, Metric::deviance), scores, &Score::deviance);
  add_column(table, held_out_heading(validation, validation.metric), scores, &Score::metric);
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
  Summary summary = {.title = heading(model), .sections = {std::move(overview)}};
  summary.sections.append_range(coefficient_sections(model));
  return summary;
}

}  // namespace riata
