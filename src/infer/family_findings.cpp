// The findings that only classes, counts and survival times can have.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/names.hpp"
#include "infer/examiner.hpp"

namespace riata {
namespace {

constexpr double least_events_per_term = 10;    // Peduzzi and others (1996).
constexpr double high_dispersion = 1.2;         // Standard errors are a tenth too small,
constexpr double serious_dispersion = 4;        // or half of what they should be.
constexpr double least_excess_of_zeros = 0.02;  // Of the rows.
constexpr double least_hazard_drift = 0.05;     // A hazard ratio moves by a sixth from the first event to the last.

}  // namespace

bool Examiner::check_separation() {
  const Indices terms = terms_with(Standing::separated);
  const bool intercept = std::ranges::contains(found_.intercepts, Standing::separated, &Diagnosis::Estimate::standing);
  if (terms.empty() && !intercept) return false;
  const char* what = found_.family == Family::cox       ? "the order of some events"
                     : found_.family == Family::poisson ? "some counts of zero"
                     : has_scale(found_.family)         ? "some zeros"
                                                        : "the class of some rows";
  add(Severity::serious, "separation",
      fmt::format("The terms predict {} perfectly (separation), so there is no finite estimate for {}. The "
                  "coefficient shown is only where the solver stopped.",
                  what, terms.empty() ? "the intercept" : name_terms(terms)),
      "Look for a column that was computed from the target, merge rare levels, or fit a penalised model.");
  return true;
}

void Examiner::check_uninformed() {
  const Indices terms = terms_with(Standing::uninformed);
  if (terms.empty()) return;
  add(Severity::warning, "uninformed_terms",
      fmt::format("No effect can be estimated for {}: {}.", name_terms(terms),
                  found_.family == Family::cox ? "alone or with others, it is the same in all rows at risk together"
                                               : "the loss is flat along it"),
      found_.family == Family::cox ? "Drop any column that the strata determine." : "Drop the column, or use ridge.");
}

void Examiner::check_events() {
  const auto terms = static_cast<double>(fit_.basis ? fit_.basis->terms().size() : 0);
  if (!found_.has_std_errors || !(found_.events < least_events_per_term * terms)) return;
  const bool classes = found_.family == Family::binomial || found_.family == Family::multinomial;
  add(Severity::warning, "few_events",
      fmt::format("There are only {:.4g} {} for {}, so the {}s tend to be exaggerated and their intervals are inexact.",
                  found_.events, classes ? "cases of the rarest class" : "events",
                  count_of(static_cast<Index>(terms), "term"), ratio_name(found_.family)),
      "Use fewer columns, or a lasso or ridge with λ chosen by cross-validation.");
}

void Examiner::check_counts() {
  if (evidence_.counted || !classical()) return;
  const char* assumption = found_.family == Family::huber     ? "that all rows have the same weight"
                           : found_.family == Family::poisson ? "that each target times its weight is a count"
                           : found_.family == Family::binomial
                               ? "that each weight is a number of trials, and the target a share of them"
                               : "that each weight is a number of like rows";
  add(Severity::warning, "not_counts",
      fmt::format("Classical standard errors and the likelihood assume {}, which does not hold here.", assumption),
      fmt::format("Use {}.", use_robust_errors()));
}

void Examiner::check_dispersion() {
  const bool overdispersed = found_.overdispersion.p_value < alarm_level && found_.dispersion > high_dispersion;
  if (!overdispersed) return;
  const std::string problem =
      fmt::format("The counts vary {:.3g} times as much as {} ones (overdispersion, {})", found_.dispersion,
                  found_.family == Family::poisson ? "Poisson" : "binomial", p_text(found_.overdispersion.p_value));
  if (!classical()) {
    add(Severity::note, "overdispersion",
        problem +
            (found_.has_std_errors ? ". The robust standard errors allow for it, and the likelihood does not." : "."),
        "Look for a missing predictor or exposure.");
    return;
  }
  add(found_.dispersion > serious_dispersion ? Severity::serious : Severity::warning, "overdispersion",
      fmt::format("{}, so the standard errors should be about {:.2g} times as large.", problem,
                  std::sqrt(found_.dispersion)),
      fmt::format("Use {}, and look for a missing predictor or exposure.", use_robust_errors()));
}

void Examiner::check_zeros() {
  const double excess = evidence_.zeros - evidence_.expected_zeros;
  const bool inflated = found_.excess_zeros.p_value < alarm_level && excess > least_excess_of_zeros * fit_.rows();
  if (!inflated) return;
  add(Severity::warning, "excess_zeros",
      fmt::format("{:.0f} counts are zero, where the model expects {:.0f} ({}).", evidence_.zeros,
                  evidence_.expected_zeros, p_text(found_.excess_zeros.p_value)),
      fmt::format("The means may still be right. If some rows cannot have an event, find a column that tells which, "
                  "or model whether there is any on its own ({}).",
                  spell_option("family", "binomial")));
}

void Examiner::check_hazards() {
  // One column's drift is lost in the global test among many, so each is also tested, by Bonferroni's bound.
  const double level = alarm_level / static_cast<double>(found_.hazard_tests.size());
  std::vector<Diagnosis::ColumnTest> tests = found_.hazard_tests;
  std::erase_if(tests, [](const Diagnosis::ColumnTest& column) { return std::isnan(column.test.p_value); });
  std::ranges::stable_sort(tests, {}, [](const Diagnosis::ColumnTest& column) { return column.test.p_value; });
  if (tests.empty() || !(evidence_.hazard_drift > least_hazard_drift)) return;
  const double global = found_.proportional_hazards.p_value;
  const bool by_column = tests[0].test.p_value < level;
  if (!by_column && !(global < alarm_level)) return;
  std::vector<std::string> names;
  for (const Diagnosis::ColumnTest& column : tests) {
    if (names.empty() || column.test.p_value < level) names.push_back(column.column);
  }
  add(Severity::warning, "non_proportional_hazards",
      fmt::format("The effect of {} changes over time ({}), so a hazard ratio is only an average over the follow-up.",
                  name_list(names), p_text(by_column ? tests[0].test.p_value : global)),
      fmt::format("Stratify by such a column ({}), or fit early and late follow-up apart.", spell_option("strata")));
}

}  // namespace riata
