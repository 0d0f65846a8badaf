// Each row as predicted by the fold that held it out.
#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "rows/memory_errors.hpp"
#include "rows/memory_rows.hpp"
#include "select/assessment.hpp"
#include "select/fold_rows.hpp"

namespace riata {
namespace {

/// Some held-out rows, and their η.
struct HeldOut {
  Sample sample;
  Matrix eta;
};

/// At the chosen λ and mix.
Path refit(Rows& train, const CrossValidation& validation, const Options& options) {
  const double mix = validation.path.l1_ratio;
  const std::optional<std::vector<double>> own = own_grid(train, mix, options);
  const Task task{0, mix, {own ? own->at(validation.chosen) : validation.solution().lambda}};
  return with_unseen_levels(std::move(solve(train, {&task, 1}, options)[0]), train.terms());
}

HeldOut predict(const Dataset::Contents& data, const Indices& rows, const Path& path) {
  const MemoryRows test(data, Sample::of(data.y.rows(), data.weights, &rows), true);
  const Vector centre = as_vector(path.means);
  Rows::Predictors at = predictors_of(path.solutions, centre);
  // Cox's η has no origin. Each fold's is put at its mean row, so that the folds can be ranked together.
  if (path.family == Family::cox) at.levels.setZero();
  return {test.sample(), test.linear_predictors(*filled_design(data, centre), centre, at)};
}

/// The user's own splits may hold a row out more than once, and each time counts.
Assessment assess_together(const Dataset& data, std::span<const HeldOut> parts, const Loss& loss) {
  Indices rows;
  std::vector<double> weights;
  for (const HeldOut& part : parts) {
    for (Index i = 0; i < part.sample.size; ++i) {
      rows.push_back(part.sample.row(i));
      weights.push_back(part.sample.weight(i));
    }
  }
  Matrix eta(std::ssize(rows), loss.outputs());
  for (Index first = 0; const HeldOut& part : parts) {
    eta.middleRows(first, part.sample.size) = part.eta;
    first += part.sample.size;
  }
  const auto own = [&](const Vector& values) { return values.size() > 0 ? Vector(values(rows)) : Vector(); };
  const Dataset::Contents& all = data.contents();
  const double weight = as_vector(weights).sum();
  const Response response{all.y(rows, Eigen::all), as_vector(weights) / weight, own(all.offset), own(all.event)};
  return assess(loss, response, eta, weight, data.classes());
}

}  // namespace

bool has_folds(const Fit& fit, const Options& options) {
  return !fit.validation.curves.empty() || (fit.choice && options.validation.folds > 1);
}

Assessment assess(const Fit& fit, const Dataset& given, const Options& asked) {
  const Run run(asked.run);
  if (!has_folds(fit, asked))
    fail("no rows were held out of this fit; give it {}, or evaluate it on a test set", option_name("folds"));
  auto [data, options, notices] = settle(given, asked);
  const Path& path = fit.validation.path;
  if (path.terms != data.terms() || path.family != options.family)
    fail("the fit was not made from this data with these options");
  options.validation.repeats = 1;
  const Folds folds(data.contents(), options);
  std::vector<HeldOut> parts(folds.count());
  parallel_for(folds.count(), [&](Index f) {
    parts[f] = predict(data.contents(), folds.test_rows(f), refit(*folds(f).train, fit.validation, options));
  });

  Assessment result = assess_together(data, parts, *make_loss(path.family, path.loss));
  result.out_of_fold = true;
  return result;
}

}  // namespace riata
