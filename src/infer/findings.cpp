// The findings that least squares can have, and the other families with it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/names.hpp"
#include "infer/distributions.hpp"
#include "infer/examiner.hpp"
#include "riata/notice.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

constexpr double least_variance_change = 0.2;  // Per standard deviation: the noise's size moves by about a tenth.
constexpr double least_curvature = 0.01;       // See `Evidence::curvature`.
constexpr double serious_curvature = 0.25;
constexpr double least_correlation = 0.2;  // Of neighbouring residuals. It inflates a variance by up to a half.
constexpr double high_vif = 10;
constexpr double high_skewness = 1;
constexpr double high_kurtosis = 5;
constexpr double least_rows_per_parameter = 3;
constexpr Index least_clusters = 20;
constexpr std::size_t most_named = 5;

std::string use_log() { return fmt::format("a log target ({})", spell_option("log_target")); }

void add_ratio(Diagnosis::Estimate& estimate) {
  using enum Diagnosis::Standing;
  if (estimate.standing == separated || estimate.standing == dependent || estimate.standing == uninformed) return;
  estimate.ratio = std::exp(estimate.coefficient);
  estimate.ratio_lower = std::exp(estimate.lower);
  estimate.ratio_upper = std::exp(estimate.upper);
}

}  // namespace

std::string Examiner::p_text(double p) { return p < 1e-15 ? "p < 1e-15" : fmt::format("p = {:.1g}", p); }

std::string Examiner::use_robust_errors() const {
  if (is_row_wise(found_.family)) return fmt::format("HC3 standard errors ({})", spell_option("covariance", "hc3"));
  return fmt::format("robust standard errors ({})", spell_option("covariance", "hc0"));
}

bool Examiner::log_may_help() const {
  if (!additive()) return false;
  const Sample& sample = fit_.view.sample();
  for (Index i = 0; i < sample.size; ++i) {
    if (fit_.view.data().y(sample.row(i), 0) <= 0) return false;
  }
  return !found_.log_target;
}

/// Where the fit has used up half of the rows, the sizes of its raw residuals tell more of leverage than of noise.
bool Examiner::follows_leverage() const {
  const auto nonzeros = static_cast<double>((fit_.beta.array() != 0).count());
  return 2 * (std::isnan(found_.parameters) ? nonzeros : found_.parameters) > fit_.rows();
}

/// "row 7", or "12 rows (7, 2, 40, 41, 9, ...)".
std::string Examiner::name_rows(const Indices& positions) const {
  Indices numbers(positions.begin(), positions.begin() + static_cast<Index>(std::min(positions.size(), most_named)));
  for (Index& number : numbers) number += found_.first_row;
  if (positions.size() == 1) return fmt::format("row {}", numbers[0]);
  return fmt::format("{} rows ({}{})", positions.size(), fmt::join(numbers, ", "),
                     positions.size() > most_named ? ", ..." : "");
}

std::string Examiner::name_terms(IndexSpan terms) const {
  std::vector<std::string> names;
  for (const Index term : terms) names.push_back(found_.terms[term].term);
  return name_list(names);
}

Indices Examiner::terms_with(Standing standing) const {
  std::set<Index> terms;
  for (Index slot = 0; slot < std::ssize(found_.terms); ++slot) {
    if (found_.terms[slot].standing == standing) terms.insert(slot % fit_.view.terms().count);
  }
  return {terms.begin(), terms.end()};
}

/// Input positions, the most extreme first.
Indices Examiner::rows_beyond(const std::vector<double>& values, double limit) const {
  Indices rows;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (std::abs(values[i]) > limit) rows.push_back(i);
  }
  std::ranges::stable_sort(rows, std::greater(), [&](Index i) { return std::abs(values[i]); });
  for (Index& row : rows) row = found_.rows.position[row];
  return rows;
}

bool Examiner::check_degenerate() {
  if (std::isnan(found_.r2)) {
    add(Severity::serious, "constant_target", "The target is the same in every row, so there is nothing to explain.",
        "Check that the right column and rows were chosen.");
  } else if (std::isnan(found_.sigma)) {
    add(Severity::serious, "no_residual_df",
        "The model has as many free parameters as rows, so it can fit any target and no noise is left to measure.",
        "Use fewer columns, or a lasso or ridge with λ chosen by cross-validation.");
  } else if (fit_.exact) {
    add(Severity::serious, "exact_fit", "The terms give the target exactly, so tests of the residuals are undefined.",
        "Look for a column that was computed from the target, and drop it.");
  } else {
    return false;
  }
  return true;
}

/// A fitted intercept makes the residuals' mean zero, so this speaks only of other rows or a model without one.
void Examiner::check_bias() {
  constexpr double least_share = 0.04;  // Of the squared error: a fifth of its root.
  constexpr double least_log_ratio = 0.1;
  const double weight = fit_.view.statistics().weight;
  const double mean = fit_.residuals.dot(fit_.view.sample().roots()) / weight;
  const double share = mean * mean * weight / fit_.squares;
  const double df = fit_.rows() - 1;
  const double t = std::sqrt(df * share / std::max(1 - share, 0.0));
  const bool large = additive() ? share > least_share : std::abs(mean) > least_log_ratio;
  if (!large || !(t_p_value(t, df) < alarm_level)) return;
  add(Severity::warning, "bias",
      fmt::format("The predictions are too {} by {:.3g} on average{}.", mean > 0 ? "low" : "high", std::abs(mean),
                  additive() ? "" : ", on the scale of the linear predictor"),
      found_.intercept ? "These rows differ from those that the model was fitted to: fit it again."
                       : "Fit an intercept.");
}

void Examiner::check_size() {
  if (found_.has_std_errors && has_scale(found_.family) && fit_.rows() < least_rows_per_parameter * found_.parameters) {
    add(Severity::warning, "few_rows",
        fmt::format("There are only {} rows for {} parameters, so R² flatters the model and the tests are weak.",
                    fit_.rows(), found_.parameters),
        "Judge it by held-out error, and see with compare whether a penalised model does better.");
  }
  if (found_.clusters > 0 && found_.clusters < least_clusters) {
    add(Severity::warning, "few_clusters",
        fmt::format("With only {} groups, clustered standard errors tend to be too small.", found_.clusters),
        "Read p-values near your threshold with caution.");
  }
}

void Examiner::check_curvature() {
  const bool curved = found_.reset.p_value < alarm_level && evidence_.curvature > least_curvature;
  if (!curved) return;
  std::vector<std::string> options;
  if (log_may_help()) options.push_back(use_log());
  if (!encoding_.transforms.squares) options.push_back(fmt::format("squares ({})", spell_option("squares")));
  if (!encoding_.transforms.interactions)
    options.push_back(fmt::format("interactions ({})", spell_option("interactions")));
  const bool suspect = !influential_.empty();
  const std::string gain =
      additive() ? fmt::format("remove {:.0f}% of the squared error (RESET", 100 * evidence_.curvature)
                 : fmt::format(
                       "make up {:.0f}% of what the model explains, so a term is missing or the link is wrong "
                       "(link test",
                       100 * evidence_.curvature);
  add(evidence_.curvature > serious_curvature && !suspect ? Severity::serious : Severity::warning, "curvature",
      fmt::format("The residuals bend with the fit: a curve would {}, {}).{}", gain, p_text(found_.reset.p_value),
                  suspect ? " An influential row can cause this." : ""),
      options.empty() ? "Look for a threshold, a cap on the target or a missing predictor."
                      : fmt::format("Try {}.", fmt::join(options, " or ")));
}

std::string Examiner::cure_for_variance(bool grows) const {
  if (additive()) return grows && log_may_help() ? use_log() : "weights that fall as the noise grows";
  if (grows && found_.family == Family::gamma) return fmt::format("least squares with {}", use_log());
  return fmt::format("the Tweedie family with a {} power", grows ? "higher" : "lower");
}

void Examiner::check_variance() {
  if (follows_leverage()) return;
  const auto shows = [](const Diagnosis::Test& test, double size) {
    return test.p_value < alarm_level && std::abs(size) > least_variance_change;
  };
  // A test with many regressors takes one wild row for a pattern, and uneven leverages too.
  const auto reliable = [&](const Diagnosis::Test& test) { return 10 * test.df < fit_.rows(); };
  const bool by_fit = shows(found_.variance_trend, evidence_.variance_by_fit);
  const bool grows = by_fit && evidence_.variance_by_fit > 0;
  std::string problem;
  if (by_fit) {
    const char* against_family = grows ? "grows faster than the family allows" : "grows slower than the family expects";
    problem = fmt::format("{} ({})",
                          !additive() ? against_family
                          : grows     ? "grows with the fit"
                                      : "falls with the fit",
                          p_text(found_.variance_trend.p_value));
  } else if (shows(found_.breusch_pagan, evidence_.variance_by_terms) && reliable(found_.breusch_pagan)) {
    problem = fmt::format("changes with the predictors (Breusch-Pagan, {})", p_text(found_.breusch_pagan.p_value));
  } else if (found_.white && shows(*found_.white, evidence_.variance_by_products) && reliable(*found_.white)) {
    problem = fmt::format("changes with the predictors (White, {})", p_text(found_.white->p_value));
  } else {
    return;
  }
  const std::string cure = cure_for_variance(grows);
  if (classical()) {
    add(Severity::warning, "unequal_variance",
        fmt::format("The variance {}, so classical standard errors and intervals are unreliable.", problem),
        fmt::format("Use {}, or try {}.", use_robust_errors(), cure));
  } else {
    add(Severity::note, "unequal_variance",
        fmt::format("The variance {}, so some predictions are less sure than others.{}", problem,
                    found_.has_std_errors ? " The robust standard errors allow for it." : ""),
        fmt::format("Try {}.", cure));
  }
}

void Examiner::check_independence() {
  // Sorting by the target orders the residuals too, and each fitted parameter bends their correlation a little.
  const double correlation = 1 - found_.durbin_watson / 2;
  const double fitted_share = std::isnan(found_.parameters) ? 0 : found_.parameters / fit_.rows();
  const double limit = std::max(least_correlation, -normal_quantile(alarm_level / 2) / std::sqrt(fit_.rows()));
  if (evidence_.sorted_by_target || !(std::abs(correlation) > limit + fitted_share)) return;
  const bool grouped = fit_.view.data().groups.size() > 0;
  if (grouped && !classical()) return;
  add(Severity::warning, "autocorrelation",
      fmt::format("Neighbouring rows have related residuals (correlation {:.2f}, Durbin-Watson {:.2f}), so {} mislead.",
                  correlation, found_.durbin_watson,
                  found_.has_std_errors ? "standard errors and shuffled folds" : "shuffled folds"),
      fmt::format("If the rows come in groups or periods, name them ({}) for clustered errors and grouped folds. "
                  "For a time series, add a trend or lagged columns, and validate in time order ({}).",
                  spell_option("groups"), spell_option("time")));
}

/// Overdispersion makes every row of counts look that much more extreme, and has a finding of its own.
double Examiner::excess_dispersion() const {
  return found_.overdispersion.p_value < alarm_level ? std::max(found_.dispersion, 1.0) : 1;
}

/// The standard deviation of a deviance residual. Those of very skewed amounts can spread more than Pearson's.
double Examiner::deviance_spread() const {
  if (!has_scale(found_.family)) return std::sqrt(excess_dispersion());
  return std::max(found_.sigma, std::sqrt(found_.deviance / fit_.rows()));
}

void Examiner::check_influence() {
  // A typical Cook's distance is 1/df, so with few degrees of freedom the usual 0.5 would flag ordinary rows.
  const double high_cooks = std::max(0.5, 25 / found_.residual_df);
  if (!(found_.residual_df >= 1)) return;
  influential_ = rows_beyond(found_.rows.cooks_distance, high_cooks * excess_dispersion());
  if (influential_.empty()) return;
  add(Severity::serious, "influential_rows",
      fmt::format("The fit leans heavily on {}, with a Cook's distance above {:.2g}.", name_rows(influential_),
                  high_cooks * excess_dispersion()),
      "Check for errors of entry, and see whether your conclusions hold without any such row.");
}

void Examiner::check_outliers() {
  if (std::isnan(found_.parameters) && follows_leverage()) return;
  // Bonferroni's bound: among n normal residuals, one this large has at most the alarm level's chance.
  const double df = found_.least_squares ? found_.residual_df - 1 : fit_.rows() - 1;
  const double limit = t_critical(alarm_level / fit_.rows(), df);
  const Diagnosis::Rows& rows = found_.rows;
  // Pearson's residuals of rare events are far from normal, and deviance residuals are near it.
  Indices outliers = additive() ? rows_beyond(found_.least_squares ? rows.studentized : rows.standardized, limit)
                                : rows_beyond(rows.deviance_residual, limit * deviance_spread());
  std::erase_if(outliers, [&](Index row) { return std::ranges::contains(influential_, row); });
  if (outliers.empty()) return;
  const bool resisted = found_.family == Family::huber;
  add(resisted ? Severity::note : Severity::warning, "outliers",
      fmt::format("The fit misses {} by more than {:.1f} standard deviations, too far for {}.{}", name_rows(outliers),
                  limit, additive() ? "normal noise" : "chance", resisted ? " Huber's loss limits their pull." : ""),
      "Check for errors of entry, or for a cause that the model lacks. Do not drop a row just because it fits badly.");
}

void Examiner::check_leverage_one() {
  // A table of counts may be saturated, and its classical errors need no residuals.
  if (found_.leverage_one.empty() || (classical() && !has_scale(found_.family))) return;
  add(Severity::warning, "leverage_one",
      fmt::format("The fit is forced through {}, of leverage 1: a coefficient rests on one row alone, so that row's "
                  "residual checks are undefined{}.",
                  name_rows(found_.leverage_one), found_.has_std_errors ? " and HC2 and HC3 leave it out" : ""),
      "Merge rare levels, check for an extreme value, or use ridge.");
}

void Examiner::check_normality() {
  if (follows_leverage()) return;
  const bool skewed = std::abs(found_.skewness) > high_skewness;
  // The test's χ² law is far too lenient in small samples, hence the stricter level.
  const bool certain = found_.jarque_bera.p_value < alarm_level * alarm_level;
  if (!certain || (!skewed && found_.kurtosis <= high_kurtosis)) return;
  add(Severity::note, "not_normal",
      fmt::format("The residuals are {} (skewness {:.1f}, kurtosis {:.1f}), so prediction intervals are inexact.",
                  skewed ? "skewed" : "heavy-tailed", found_.skewness, found_.kurtosis),
      found_.skewness > high_skewness / 2 && log_may_help() ? fmt::format("Try {}.", use_log())
                                                            : "With many rows, the coefficients suffer little.");
}

void Examiner::check_dependence() {
  if (found_.dependencies.empty()) return;
  constexpr std::size_t most_spelt_out = 3;
  std::vector<std::string> parts;
  for (const Indices& set :
       std::span(found_.dependencies).first(std::min(most_spelt_out, found_.dependencies.size()))) {
    parts.push_back(
        fmt::format("{} follows from {}", name_terms(std::span(set).first(1)), name_terms(std::span(set).subspan(1))));
  }
  if (found_.dependencies.size() > parts.size())
    parts.push_back(fmt::format("and {} more", found_.dependencies.size() - parts.size()));
  add(found_.has_std_errors ? Severity::warning : Severity::note, "dependent_terms",
      fmt::format("Some terms are exact combinations of others, so the data cannot tell their effects apart: {}.",
                  fmt::join(parts, "; ")),
      "Drop one column of each set. The fitted values stay the same.");
}

void Examiner::check_constants() {
  const Indices constant = terms_with(Standing::constant);
  if (constant.empty() || !found_.has_std_errors) return;
  add(Severity::note, "constant_terms",
      fmt::format("No effect can be estimated for {}, which is the same in every row.", name_terms(constant)),
      "Nothing needs doing: such a term gets a coefficient of 0.");
}

void Examiner::check_collinearity() {
  // A product is collinear with its own factors by construction, which harms nothing.
  if (!encoding_.products.empty()) return;
  Indices high = index_range(0, fit_.view.terms().count);
  std::erase_if(
      high, [&](Index term) { return !std::isfinite(found_.terms[term].vif) || found_.terms[term].vif <= high_vif; });
  // Without an intercept the VIFs are uncentred, and are high for any columns with large means.
  if (high.empty() || !fit_.view.intercept()) return;
  std::ranges::stable_sort(high, std::greater(), [&](Index term) { return found_.terms[term].vif; });
  const double worst = found_.terms[high[0]].vif;
  // With few rows per parameter, chance alone inflates every VIF by about n/(n − k).
  if (worst * (1 - static_cast<double>(fit_.basis->size()) / fit_.rows()) <= high_vif) return;
  add(found_.has_std_errors ? Severity::warning : Severity::note, "collinearity",
      fmt::format("Other terms nearly determine {} (VIF up to {:.3g}), so their separate effects are uncertain.",
                  name_terms(high), worst),
      found_.has_std_errors ? "Predictions are not harmed. To interpret them, drop or combine some, or use ridge."
                            : "Predictions are not harmed. See with compare how steadily each is selected.");
}

std::vector<Diagnosis::Finding> Examiner::examine() && {
  // Separated rows are fitted exactly and have all but lost their weights, which looks like other faults.
  const bool separated = check_separation();
  if (separated || !check_degenerate()) {
    if (!separated) {
      check_influence();
      check_outliers();
      if (is_row_wise(found_.family)) check_bias();
      check_curvature();
      check_variance();
      check_independence();
    }
    check_size();
    if (!separated) check_leverage_one();
    check_normality();
    check_counts();
    check_dispersion();
    check_zeros();
    check_hazards();
    check_events();
  }
  check_dependence();
  if (!separated) check_collinearity();
  check_constants();
  check_uninformed();
  std::ranges::stable_sort(findings_, {}, &Diagnosis::Finding::severity);
  return std::move(findings_);
}

void conclude(const Regression& fit, const Evidence& evidence, Diagnosis& diagnosis) {
  if (!is_additive(diagnosis.family)) {
    for (auto* estimates : {&diagnosis.terms, &diagnosis.intercepts}) {
      for (Diagnosis::Estimate& estimate : *estimates) add_ratio(estimate);
    }
  }
  if (!diagnosis.intercepts.empty()) diagnosis.intercept = diagnosis.intercepts.front();
  diagnosis.findings = Examiner(fit, diagnosis, evidence).examine();
}

}  // namespace riata
