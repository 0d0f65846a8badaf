#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/solve.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "select/validate.hpp"
#include "stream/block_rows.hpp"
#include "stream/descend.hpp"

namespace riata {
namespace {

constexpr int promised_digits = 9;

void check_options(const Digest& digest, const Options& options) {
  validate(options, digest.contents().terms);
  if (is_descent(options.solver.method)) fail("gradient descent needs the rows; summed rows are fitted exactly");
  if (!options.validation.splits.empty()) fail("splits need all the rows at hand, so they need a fit in memory");
}

/// The parts that have rows, each of which is held out in turn.
Parts held_out_parts(const Digest::Contents& digest, const Options& options) {
  const bool one_fit = options.grid.lambdas.size() == 1 && options.validation.l1_ratios.size() <= 1;
  if (one_fit && (options.validation.folds == 0 || digest.rows < 2)) return {};
  if (options.validation.folds == 0) fail("folds is 0; it must be at least 2 to choose lambda");
  if (digest.agreement.dealer.folds() == 1)
    fail("the rows were summed without folds, so they cannot be cross-validated");
  Parts parts;
  for (int part = 0; part < std::ssize(digest.part_rows); ++part) {
    if (digest.part_rows[part] == digest.rows)
      fail("cross-validation needs rows in at least 2 folds, and all are in one");
    if (digest.part_rows[part] > 0) parts.push_back(part);
  }
  return parts;
}

Fit finish_fit(const Digest& digest, CrossValidation validation, const Options& options) {
  Model model = make_model(digest.encoding(), validation.path, validation.chosen, options);
  Fit result = make_fit(std::move(model), std::move(validation));
  result.rows = digest.rows();
  result.rows_without_target = digest.contents().rows_without_target;
  result.notices.insert(result.notices.begin(), digest.notices().begin(), digest.notices().end());
  return result;
}

}  // namespace

Fit fit(const Digest& digest, const Options& options) {
  const Run run(options.run);
  check_options(digest, options);
  const Digest::Contents& contents = digest.contents();
  const Dealer& dealer = contents.agreement.dealer;
  const Parts held_out = held_out_parts(contents, options);
  const auto make_fold = [&](Index fold) {
    return FoldRows{.train = make_source(contents, dealer.training_parts(held_out[fold]), options.fit_intercept),
                    .test = make_source(contents, {held_out[fold]}, options.fit_intercept)};
  };
  const std::unique_ptr<Rows> all = make_source(contents, dealer.all_parts(), options.fit_intercept);
  Fit result = finish_fit(digest, cross_validate(*all, std::ssize(held_out), make_fold, options), options);
  if (auto notice = accuracy_notice(digest, result.validation.path, result.validation.chosen, options)) {
    result.notices.push_back(std::move(*notice));
  }
  return result;
}

Path fit_path(const Digest& digest, const Options& options) {
  const Run run(options.run);
  check_options(digest, options);
  const Digest::Contents& contents = digest.contents();
  return std::move(
      fit_paths(*make_source(contents, contents.agreement.dealer.all_parts(), options.fit_intercept), options)[0]);
}

/// Rounding the moments moves the scaled coefficients by about ε times the condition number of their equations.
std::optional<Notice> accuracy_notice(const Digest& digest, const Path& path, std::size_t position,
                                      const Options& options) {
  const Digest::Contents& contents = digest.contents();
  if (position >= path.solutions.size() || path.terms != digest.terms()) fail("that is no solution for these rows");
  const Solution& solution = path.solutions[position];
  if (contents.blocks || solution.support.empty()) return std::nullopt;
  const Run run(options.run);
  const std::unique_ptr<Rows> source =
      make_source(contents, contents.agreement.dealer.all_parts(), options.fit_intercept);
  const Matrix& gram = source->gram();
  const ElasticNet penalty(*source, options, path.l1_ratio);
  const Vector shifts = solution.lambda * penalty.l2()(IndexSpan(solution.support));
  Cholesky factor;
  const Indices dependent = factor.append_from(gram, solution.support, to_std(shifts));
  const std::string remedy = "A source that can be read again, or a fit in memory, gives full accuracy.";
  if (solution.lambda == 0 && !dependent.empty()) {
    return Notice(
        "uncertain_dependence",
        "Moments cannot tell terms that depend on each other from terms that nearly do, and some were taken as "
        "dependent. " +
            remedy);
  }
  if (factor.size() == 0) return std::nullopt;
  const Vector scale = (gram.diagonal()(IndexSpan(factor.members())) + as_vector(factor.shifts())).cwiseSqrt();
  const double condition = lower_condition(factor.lower(), scale);
  const auto digits = static_cast<int>(std::max(-std::log10(epsilon * condition * condition), 0.0));
  if (digits >= promised_digits) return std::nullopt;
  return Notice(
      "few_digits",
      fmt::format("The terms are nearly dependent, so moments vouch for only {} digits of the coefficients. {}", digits,
                  remedy),
      {{"digits", digits}});
}

Fit fit(const ArraySource& source, const Options& options, const Transforms& transforms) {
  const Run run(options.run);
  Digest::Contents contents = survey_blocks(blocks_of(source), options, transforms);
  if (contents.terms.count <= most_summed_terms && !is_descent(options.solver.method)) {
    contents.set_sums(contents.ask({.kind = Request::Kind::sums}).sums);
    return fit(Digest(std::move(contents)), options);
  }
  validate(options, contents.terms);
  contents.count_parts();
  const Parts held_out = held_out_parts(contents, options);
  contents.notices.emplace_back(
      "streamed_descent",
      "The rows were streamed through mini-batch descent, so the fit is near the optimum, not at it.");
  if (!held_out.empty()) contents.notices.emplace_back("one_fold", "Only one of the folds was held out.");
  const Digest digest(std::move(contents));
  const std::optional<int> tested = held_out.empty() ? std::nullopt : std::optional(held_out.front());
  return finish_fit(digest, descend_in_batches(source, digest.contents(), tested, options), options);
}

}  // namespace riata
