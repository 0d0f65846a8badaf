#include "riata/diagnose.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "fit/solve.hpp"
#include "infer/distributions.hpp"
#include "infer/regression.hpp"
#include "penalty/elastic_net.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

using Standing = Diagnosis::Standing;

constexpr double most_factor_cells = 5e7;  // 7,000 terms; several matrices of this size are held at once.
constexpr double most_cheap_dfbetas = 1e6;
constexpr double most_dfbetas = 5e8;  // 4 GB.

bool wants_dfbetas(std::optional<bool> asked, const Regression& fit) {
  const double cells = fit.rows() * static_cast<double>(fit.beta.size() + 1);
  if (asked.value_or(false) && cells > most_dfbetas) {
    fail("DFBETAS would be {:.0f} numbers, and the limit is {:.0f}; use fewer rows or terms", cells, most_dfbetas);
  }
  return asked.value_or(cells <= most_cheap_dfbetas);
}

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

}  // namespace

Sample complete_rows(const Dataset::Contents& data) {
  if (data.filled_rows.empty()) return Sample::of(data.design->rows(), data.weights);
  Indices rows;
  std::ranges::set_difference(index_range(0, data.design->rows()), data.filled_rows, std::back_inserter(rows));
  return Sample::of(data.design->rows(), data.weights, &rows);
}

void check_request(const Dataset& data, const DiagnoseOptions& checks) {
  if (data.targets() != 1) fail("the data has {} targets; diagnose takes one", data.targets());
  check_confidence(checks.confidence);
  if (checks.covariance == Covariance::clustered && data.contents().groups.size() == 0) {
    fail("clustered standard errors need groups, and the data has none; give {}", option_name("groups"));
  }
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

Regression fit_least_squares(MemoryRows& view) {
  // The Gram matrix is needed anyway, and its pass gives the means too.
  if (view.terms().count <= view.shape().rows) view.gram();
  Regression fit{view};
  const Indices terms = ElasticNet(view, {}, 1).with_reference_levels(view).free_terms();
  const LeastSquares& solution = fit.basis.emplace(view, terms).fit();
  fit.beta = solution.beta.col(0);
  fit.intercept = solution.intercepts[0];
  set_residuals(fit, view.design());
  fit.exact |= fit.basis->size() == view.shape().rows;
  return fit;
}

Diagnosis describe(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks) {
  const Encoding& encoding = *data.contents().encoding;
  Diagnosis found{.target = encoding.target,
                  .log_target = encoding.transforms.log_target,
                  .confidence = checks.confidence,
                  .first_row = checks.first_row,
                  .rows_without_target = data.rows_without_target(),
                  .notices = data.notices()};
  if (fit.view.intercept()) found.intercept = {.term = "(intercept)", .coefficient = fit.intercept};
  found.terms.reserve(fit.beta.size());
  for (Index term = 0; term < fit.beta.size(); ++term) {
    const bool constant = fit.view.statistics().curvature[term] == 0;
    found.terms.push_back(
        {encoding.term_name(term), constant ? Standing::constant : Standing::estimated, fit.beta[term]});
  }
  return found;
}

Diagnosis diagnose_least_squares(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks) {
  Diagnosis found = describe(data, fit, checks);
  count_incomplete_rows(data, found);
  found.model = fit.view.sample().weights.size() > 0 && !fit.view.sample().weights.isOnes(0) ? "weighted OLS" : "OLS";
  found.covariance = checks.covariance;
  if (checks.covariance == Covariance::automatic) {
    found.covariance = data.contents().groups.size() > 0 ? Covariance::clustered : Covariance::classical;
  }
  std::vector<bool> offered(found.terms.size());
  for (const Indices* terms : {&fit.basis->terms(), &fit.basis->fit().dependent}) {
    for (const Index term : *terms) offered[term] = true;
  }
  for (std::size_t term = 0; term < offered.size(); ++term) {
    Standing& standing = found.terms[term].standing;
    if (!offered[term] && standing != Standing::constant) standing = Standing::reference;
  }

  const Sweep sweep = sweep_least_squares(fit, found.covariance);
  found.clusters = sweep.clusters;
  measure_fit(fit, sweep.leverage, found);
  measure_collinearity(fit, found);
  infer(fit, sweep, found);
  if (wants_dfbetas(checks.dfbetas, fit)) add_dfbetas(fit, found);
  const Evidence evidence = test_assumptions(fit, checks.white, found);
  found.findings = find_problems(fit, found, evidence);
  return found;
}

Diagnosis diagnose(const Dataset& data, const Options& options, const DiagnoseOptions& checks) {
  const Run run(options.run);
  require_least_squares(options.family, "the diagnosis");
  if (data.contents().offset.size() > 0) fail("the diagnosis takes no offset");
  check_request(data, checks);
  Sample complete = complete_rows(data.contents());
  if (complete.size == 0) {
    fail("no row is complete, and standard errors cannot rest on filled cells; leave out the emptiest of {} with {}",
         name_list(filled_columns(data.notices())), spell_option("drop"));
  }
  MemoryRows view(data.contents(), std::move(complete), options.fit_intercept);
  if (!can_factor(view)) {
    fail("{} and {} are too many for the checks of OLS; fit a penalised model and diagnose that",
         count_of(data.terms(), "term"), count_of(view.shape().rows, "row"));
  }
  return diagnose_least_squares(data, fit_least_squares(view), checks);
}

}  // namespace riata
