#include "riata/diagnose.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "infer/distributions.hpp"
#include "infer/family_fit.hpp"
#include "penalty/elastic_net.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

using Standing = Diagnosis::Standing;

constexpr double most_factor_cells = 5e7;  // 7,000 terms; several matrices of this size are held at once.

bool tells_of_fills(const Notice& notice) {
  return notice.code == "filled_cells" || notice.code == "averaged_cells" || notice.code == "unseen_levels";
}

std::vector<std::string> filled_columns(const Notices& notices) {
  std::vector<std::string> columns;
  for (const Notice& notice : notices | std::views::filter(tells_of_fills))
    columns.append_range(std::get<std::vector<std::string>>(*notice.fact("columns")));
  return columns;
}

/// Says that rows were left out, in place of saying that their cells were filled.
void count_incomplete_rows(const Dataset& data, Diagnosis& found) {
  found.rows_incomplete = std::ssize(data.contents().filled_rows);
  if (found.rows_incomplete == 0) return;
  const std::vector<std::string> columns = filled_columns(found.notices);
  std::erase_if(found.notices, tells_of_fills);
  found.notices.push_back(
      {"incomplete_rows",
       fmt::format("Left out {} of {} for missing cells, in {}. Standard errors need complete rows.",
                   found.rows_incomplete, count_of(data.rows(), "row"), name_list(columns)),
       {{"rows", found.rows_incomplete}, {"columns", columns}}});
}

void check_request(const Dataset& data, Family family, const DiagnoseOptions& checks) {
  if (data.targets() != 1) fail("the data has {} targets; diagnose takes one", data.targets());
  check_confidence(checks.confidence);
  if (checks.covariance == Covariance::clustered && data.contents().groups.size() == 0) {
    fail("clustered standard errors need groups, and the data has none; give {}", option_name("groups"));
  }
  if ((checks.covariance == Covariance::hc2 || checks.covariance == Covariance::hc3) && !is_row_wise(family)) {
    fail("HC2 and HC3 are not defined for the {} family; use {}", family_name(family),
         spell_option("covariance", "hc0"));
  }
  if (checks.white.value_or(false) && !is_additive(family)) {
    fail("White's test means nothing for the {} family, whose variance follows its mean", family_name(family));
  }
  if (!checks.reference_class.empty() && family != Family::multinomial) {
    fail("{} is only for the multinomial family", option_name("reference_class"));
  }
}

}  // namespace

Sample complete_rows(const Dataset::Contents& data) {
  if (data.filled_rows.empty()) return Sample::of(data.design->rows(), data.weights);
  Indices rows;
  std::ranges::set_difference(index_range(0, data.design->rows()), data.filled_rows, std::back_inserter(rows));
  return Sample::of(data.design->rows(), data.weights, &rows);
}

bool can_factor(const MemoryRows& view) {
  const auto terms = static_cast<double>(view.terms().count);
  return terms * std::min(terms, static_cast<double>(view.shape().rows)) <= most_factor_cells;
}

void set_residuals(Regression& fit, const Design& design, std::optional<double> bias) {
  const Rows::Statistics& statistics = fit.view.statistics();
  Indices used = index_range(0, fit.beta.size());
  std::erase_if(used, [&](Index term) { return fit.beta[term] == 0; });
  const Vector beta = fit.beta(used);
  fit.explained = design.multiply(fit.view.sample(), statistics.centre, used, beta);
  fit.residuals = fit.view.centred_target(0);
  fit.residuals -= fit.explained;
  const Vector roots = fit.view.sample().roots();
  // The centres are rounded, which leaves a mean that an intercept would have taken.
  if (!bias && fit.view.intercept()) bias = -fit.residuals.dot(roots) / statistics.weight;
  fit.residuals += bias.value_or(0) * roots;
  fit.squares = fit.residuals.squaredNorm();

  // A target that was computed from the terms is off by the rounding of its largest parts.
  const Vector sizes = statistics.curvature(used).cwiseSqrt() + statistics.centre(used).cwiseAbs();
  const double size =
      beta.cwiseAbs().dot(sizes) + std::sqrt(statistics.y_squares[0]) + std::abs(statistics.y_centre[0]);
  fit.exact = std::sqrt(fit.squares / statistics.weight) <= 2 * epsilon * size;
}

Indices estimated_terms(MemoryRows& view) { return ElasticNet(view, {}, 1).with_reference_levels(view).free_terms(); }

Regression fit_least_squares(MemoryRows& view) {
  // The Gram matrix is needed anyway, and its pass gives the means too.
  if (view.terms().count <= view.shape().rows) view.gram();
  Regression fit{view};
  const LeastSquares& solution = fit.basis.emplace(view, estimated_terms(view)).fit();
  fit.beta = solution.beta.col(0);
  fit.intercepts = solution.intercepts.head(1);
  set_residuals(fit, view.design());
  fit.exact |= fit.basis->size() == view.shape().rows;
  return fit;
}

Diagnosis describe(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks,
                   std::vector<std::string> classes) {
  const Encoding& encoding = *data.contents().encoding;
  Diagnosis found{.target = encoding.target,
                  .log_target = encoding.transforms.log_target,
                  .has_std_errors = false,
                  .least_squares = false,
                  .confidence = checks.confidence,
                  .first_row = checks.first_row,
                  .rows_without_target = data.rows_without_target(),
                  .classes = std::move(classes),
                  .notices = data.notices()};
  const Vector& curvature = fit.view.statistics().curvature;
  found.terms.reserve(fit.beta.size());
  for (Index output = 0; output < fit.intercepts.size(); ++output) {
    const std::string label = found.classes.empty() ? "" : found.classes[output];
    if (fit.view.intercept()) {
      found.intercepts.push_back({.term = "(intercept)", .coefficient = fit.intercepts[output], .label = label});
    }
    for (Index term = 0; term < curvature.size(); ++term) {
      found.terms.push_back({.term = encoding.term_name(term),
                             .standing = curvature[term] == 0 ? Standing::constant : Standing::estimated,
                             .coefficient = fit.beta[output * curvature.size() + term],
                             .label = label});
    }
  }
  return found;
}

void describe_unpenalised(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks,
                          Diagnosis& diagnosis) {
  diagnosis.has_std_errors = true;
  diagnosis.least_squares = diagnosis.family == Family::gaussian;
  count_incomplete_rows(data, diagnosis);
  diagnosis.covariance = checks.covariance;
  if (checks.covariance == Covariance::automatic) {
    diagnosis.covariance = data.contents().groups.size() > 0 ? Covariance::clustered : Covariance::classical;
  }
  std::vector<bool> offered(data.terms());
  for (const Indices* terms : {&fit.basis->terms(), &fit.basis->fit().dependent}) {
    for (const Index term : *terms) offered[term] = true;
  }
  for (std::size_t slot = 0; slot < diagnosis.terms.size(); ++slot) {
    Standing& standing = diagnosis.terms[slot].standing;
    if (!offered[slot % offered.size()] && standing != Standing::constant) standing = Standing::reference;
  }
}

void describe_support(Regression& fit, const Support& support, Diagnosis& diagnosis) {
  for (Diagnosis::Estimate& estimate : diagnosis.terms) {
    if (estimate.coefficient == 0) estimate.standing = Standing::unused;
  }
  if (support.spanning) fit.basis.emplace(fit.view, *support.spanning);
  measure_collinearity(fit, diagnosis);
}

Diagnosis::Estimate* estimate_at(Diagnosis& diagnosis, Index slot) {
  const Index terms = std::ssize(diagnosis.terms);
  if (slot < terms) return &diagnosis.terms[slot];
  return diagnosis.intercepts.empty() ? nullptr : &diagnosis.intercepts[slot - terms];
}

Diagnosis diagnose_least_squares(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks) {
  Diagnosis found = describe(data, fit, checks);
  describe_unpenalised(data, fit, checks, found);
  found.model = fit.view.sample().weights.size() > 0 && !fit.view.sample().weights.isOnes(0) ? "weighted OLS" : "OLS";
  const Equations equations = equations_of(fit);
  const Sweep swept = sweep(fit.view, equations, found.covariance, found.family);
  measure_fit(fit, swept.leverage, found);
  measure_collinearity(fit, found);
  infer(fit, equations, swept, found);
  add_dfbetas(fit, equations, checks.dfbetas, found);
  conclude(fit, test_assumptions(fit, checks.white, found), found);
  return found;
}

Diagnosis diagnose_settled(const Dataset& given, const Options& asked, const DiagnoseOptions& checks,
                           const std::function<Diagnosis(const Dataset&, const Options&)>& examine) {
  const auto [data, options, notices] = settle(given, asked);
  check_request(data, options.family, checks);
  Diagnosis found = examine(data, options);
  found.notices.append_range(notices | std::views::drop(given.notices().size()));
  // Least squares has seen y less the offset.
  const Dataset::Contents& rows = given.contents();
  for (std::size_t i = 0; i < found.rows.fitted.size() && rows.offset.size() > data.contents().offset.size(); ++i) {
    const Index position = found.rows.position[i];
    const Indices& inputs = rows.input_rows;
    found.rows.fitted[i] +=
        rows.offset[inputs.empty() ? position : std::ranges::lower_bound(inputs, position) - inputs.begin()];
  }
  return found;
}

Diagnosis diagnose(const Dataset& data, const Options& options, const DiagnoseOptions& checks) {
  const Run run(options.run);
  return diagnose_settled(data, options, checks, [&](const Dataset& rows, const Options& settled) {
    Sample complete = complete_rows(rows.contents());
    if (complete.size == 0) {
      fail("no row is complete, and standard errors cannot rest on filled cells; leave out the emptiest of {} with {}",
           name_list(filled_columns(rows.notices())), spell_option("drop"));
    }
    MemoryRows view(rows.contents(), std::move(complete), settled.fit_intercept);
    if (!can_factor(view)) {
      fail("{} and {} are too many for the checks of an unpenalised fit; fit a penalised model and diagnose that",
           count_of(rows.terms(), "term"), count_of(view.shape().rows, "row"));
    }
    if (settled.family == Family::gaussian) return diagnose_least_squares(rows, fit_least_squares(view), checks);
    return diagnose_unpenalised(rows, FamilyFit::of(view, settled.family, settled.loss), checks);
  });
}

}  // namespace riata
