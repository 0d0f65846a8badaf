#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/family_choice.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "select/criterion.hpp"
#include "select/validate.hpp"
#include "stream/streamed_rows.hpp"

namespace riata {
namespace {

constexpr int promised_digits = 9;

/// The options with their family settled, and the notices of that.
std::pair<Options, Notices> settle(const Digest& digest, const Options& asked) {
  const Digest::Contents& contents = digest.contents();
  Notices notices = digest.notices();
  Options options = settle(*contents.encoding, contents.terms, asked, notices, contents.some_targets);
  if (is_descent(options.solver.method)) fail("gradient descent needs the rows; summed rows are fitted exactly");
  if (!options.validation.splits.empty()) fail("splits need all the rows at hand, so they need a fit in memory");
  return {std::move(options), std::move(notices)};
}

/// The parts that have rows, each of which is held out in turn.
Parts held_out_parts(const Digest::Contents& digest, const Options& options) {
  const bool one_fit = options.grid.lambdas.size() == 1 && options.validation.l1_ratios.size() <= 1;
  if (one_fit && (options.validation.folds == 0 || digest.rows < 2)) return {};
  if (options.validation.folds == 0) fail("folds is 0; it must be at least 2 to choose lambda");
  if (digest.agreement.assignment.folds() == 1)
    fail("the rows were summed without folds, so they cannot be cross-validated");
  Parts parts;
  for (int part = 0; part < std::ssize(digest.part_rows); ++part) {
    if (digest.part_rows[part] == digest.rows)
      fail("cross-validation needs rows in at least 2 folds, and all are in one");
    if (digest.part_rows[part] > 0) parts.push_back(part);
  }
  return parts;
}

}  // namespace

Fit fit(const Digest& given, const Options& asked) {
  const Run run(asked.run);
  const Digest digest = given.suited_to(asked);
  const auto [options, notices] = settle(digest, asked);
  require_folds(options, "a fit of streamed rows");
  const FoldAssignment& assignment = digest.contents().agreement.assignment;
  const Parts held_out = held_out_parts(digest.contents(), options);
  SharedPasses passes(digest.contents());
  const auto make_fold = [&](Index fold) {
    return FoldRows{.train = rows_of(passes, assignment.training_parts(held_out[fold]), options.fit_intercept),
                    .test = rows_of(passes, {held_out[fold]}, options.fit_intercept)};
  };
  const std::unique_ptr<Rows> all = rows_of(passes, assignment.all_parts(), options.fit_intercept);
  CrossValidation validation =
      cross_validate(*all, std::ssize(held_out), make_fold, options, std::bind_front(&SharedPasses::for_each, &passes));
  validation.path.passes = passes.count();

  Model model = make_model(digest.encoding(), validation.path, validation.chosen, options);
  Fit result = make_fit(std::move(model), std::move(validation));
  result.rows = digest.rows();
  result.rows_without_target = digest.contents().rows_without_target;
  result.notices.insert_range(result.notices.begin(), notices);
  if (auto notice = accuracy_notice(digest, result.validation.path, result.validation.chosen, options)) {
    result.notices.push_back(std::move(*notice));
  }
  return result;
}

Notices family_notices(const Digest& digest, const Options& options) {
  Notices notices;
  if (options.family == Family::automatic) choose_family(*digest.encoding(), digest.contents().some_targets, notices);
  return notices;
}

Path fit_path(const Digest& given, const Options& asked) {
  const Run run(asked.run);
  const Digest digest = given.suited_to(asked);
  const Options options = settle(digest, asked).first;
  SharedPasses passes(digest.contents());
  const Parts all = digest.contents().agreement.assignment.all_parts();
  Path path = std::move(fit_paths(*rows_of(passes, all, options.fit_intercept), options)[0]);
  path.passes = passes.count();
  return path;
}

/// Rounding the moments moves the scaled coefficients by about ε times the condition number of their equations.
std::optional<Notice> accuracy_notice(const Digest& digest, const Path& path, std::size_t position,
                                      const Options& options) {
  const Digest::Contents& contents = digest.contents();
  if (position >= path.solutions.size() || path.terms != digest.terms()) fail("that is no solution for these rows");
  const Solution& solution = path.solutions[position];
  if (contents.read || solution.support.empty()) return std::nullopt;
  const Run run(options.run);
  SharedPasses passes(contents);
  const std::unique_ptr<Rows> rows = rows_of(passes, contents.agreement.assignment.all_parts(), options.fit_intercept);
  const Matrix& gram = rows->gram();
  const ElasticNet penalty(*rows, options, path.l1_ratio);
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
  const Digest rows = digest(source, options, transforms);
  if (!is_descent(options.solver.method)) return fit(rows, options);
  Notices unused;
  settle(*rows.encoding(), rows.contents().terms, options, unused);
  Options exact = options;
  exact.solver = {.tolerance = options.solver.tolerance};
  exact.descent = {};
  Fit result = fit(rows, exact);
  result.notices.emplace_back("streamed_exactly",
                              "Gradient descent needs the rows in memory, so the streamed rows were fitted exactly.");
  return result;
}

}  // namespace riata
