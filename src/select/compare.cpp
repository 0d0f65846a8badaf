#include "riata/compare.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "select/criterion.hpp"
#include "select/fold_rows.hpp"
#include "select/score.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

constexpr Index many_fits = 50;  // Ten folds of five penalties, at the least, share each set of moments.
constexpr std::size_t kind_count = 4;
constexpr std::array<const char*, kind_count> kind_names{"OLS", "ridge", "lasso", "elastic net"};

/// The options of each kind of model, or its fit on some rows.
template <class T>
using ByKind = std::array<T, kind_count>;

ByKind<Options> kind_options(const Options& options) {
  ByKind<Options> kinds{options, options, options, options};
  auto& [ols, ridge, lasso, elastic_net] = kinds;
  ols.grid = {.lambdas = {0}};
  ols.validation.l1_ratios = {1};
  ridge.validation.l1_ratios = {0};
  lasso.validation.l1_ratios = {1};
  if (options.validation.l1_ratios.empty()) {
    const double mix = options.penalty.l1_ratio;
    elastic_net.validation.l1_ratios =
        mix > 0 && mix < 1 ? std::vector{mix} : std::vector(std::from_range, default_mixes);
  }
  for (Options& kind : kinds) kind.penalty.l1_ratio = kind.validation.l1_ratios.front();
  return kinds;
}

/// A kind's chosen solution, as a path of one.
struct Tuned {
  Path path;
  Convergence convergence;
};

ByKind<Tuned> tune(Rows& all, Index folds, const FoldMaker& make_fold, const ByKind<Options>& kinds) {
  ByKind<Tuned> tuned;
  for (std::size_t k = 0; k < kind_count; ++k) {
    const bool has_choice = kinds[k].grid.lambdas.size() != 1 || kinds[k].validation.l1_ratios.size() > 1;
    CrossValidation found = cross_validate(all, has_choice ? folds : 0, make_fold, kinds[k]);
    found.path.solutions = {found.solution()};
    found.path.singular_values = nullptr;
    tuned[k] = {std::move(found.path), found.convergence};
  }
  return tuned;
}

/// One outer fold. Nothing in its tuning reads the held-out rows, not even the grid of λ.
class OuterFold {
 public:
  OuterFold(const Dataset::Contents& data, const Folds& folds, std::size_t partition, const Fold& fold)
      : data_(data), folds_(folds), partition_(partition), fold_(fold) {}

  [[nodiscard]] ByKind<Tuned> tune_inside(const Options& options, const ByKind<Options>& kinds) const {
    return parts_serve_as_folds(options) ? tune_on_parts(kinds) : tune_on_new_folds(options, kinds);
  }

  [[nodiscard]] std::unique_ptr<Rows> test() const { return folds_.source(partition_, fold_.test); }

 private:
  /// Whether the other outer folds are a fair number of inner ones. Then one pass over tall data serves every fit.
  [[nodiscard]] bool parts_serve_as_folds(const Options& options) const {
    constexpr std::size_t fewest = 4;
    constexpr std::size_t most = 19;
    const Partition& partition = folds_.partitions()[partition_];
    const bool each_left_out = std::ssize(partition.folds) == partition.parts && options.validation.splits.empty();
    return each_left_out && fold_.train.size() >= fewest && fold_.train.size() <= most;
  }

  [[nodiscard]] ByKind<Tuned> tune_on_parts(const ByKind<Options>& kinds) const {
    const auto make_fold = [&](Index inner) -> FoldRows {
      std::vector<int> train = fold_.train;
      train.erase(train.begin() + inner);
      return {folds_.source(partition_, train), folds_.source(partition_, {fold_.train[inner]})};
    };
    return tune(*folds_.source(partition_, fold_.train), std::ssize(fold_.train), make_fold, kinds);
  }

  /// The training rows are the same design, with a weight of zero for the others.
  [[nodiscard]] ByKind<Tuned> tune_on_new_folds(Options options, const ByKind<Options>& kinds) const {
    Dataset::Contents train = data_;
    train.weights.setZero(data_.y.rows());
    for (const Index row : folds_.partitions()[partition_].rows_of(fold_.train)) {
      train.weights[row] += data_.weights.size() > 0 ? data_.weights[row] : 1;
    }
    options.validation = {.scheme = options.validation.scheme};
    const Folds inner(train, make_partitions(train, options), options, many_fits);
    return tune(*inner.all(), inner.count(), std::cref(inner), kinds);
  }

  const Dataset::Contents& data_;
  const Folds& folds_;
  std::size_t partition_;
  const Fold& fold_;
};

/// What is kept of one kind in one outer fold.
struct Outcome {
  Rows::Errors errors;
  double lambda = 0;
  double l1_ratio = 0;
  Indices support;
  Convergence convergence;
};

ByKind<Outcome> score(const OuterFold& fold, const Options& options, const ByKind<Options>& kinds) {
  ByKind<Tuned> tuned = fold.tune_inside(options, kinds);
  const std::unique_ptr<Rows> test = fold.test();
  ByKind<Outcome> outcomes;
  for (std::size_t k = 0; k < kind_count; ++k) {
    Path& path = tuned[k].path;
    outcomes[k] = {.errors = test->held_out_errors(path, 0),
                   .lambda = path.solutions[0].lambda,
                   .l1_ratio = path.l1_ratio,
                   .support = std::move(path.solutions[0].support),
                   .convergence = tuned[k].convergence};
  }
  return outcomes;
}

/// Names the columns, and returns that of each term.
Indices group_terms(const Encoding& encoding, std::vector<std::string>& columns) {
  Indices column_of_term;
  for (const Input& input : encoding.inputs) {
    column_of_term.insert(column_of_term.end(), input.width(), std::ssize(columns));
    columns.push_back(input.name);
  }
  for (Index term = std::ssize(column_of_term); term < encoding.terms(); ++term) {
    column_of_term.push_back(std::ssize(columns));
    columns.push_back(encoding.term_name(term));
  }
  return column_of_term;
}

Comparison::Entry gather(std::span<const ByKind<Outcome>> folds, std::size_t kind, const Indices& column_of_term,
                         int repeats) {
  Comparison::Entry entry{.name = kind_names[kind], .selected = std::vector<double>(column_of_term.back() + 1)};
  std::vector<Rows::Errors> errors;
  for (const ByKind<Outcome>& fold : folds) {
    const Outcome& outcome = fold[kind];
    errors.push_back(outcome.errors);
    entry.fold_lambda.push_back(outcome.lambda);
    entry.fold_l1_ratio.push_back(outcome.l1_ratio);
    entry.fold_nonzeros.push_back(std::ssize(outcome.support));
    Index last = -1;
    for (const Index term : outcome.support) {
      if (std::exchange(last, column_of_term[term]) != column_of_term[term]) ++entry.selected[last];
    }
  }
  for (double& share : entry.selected) share /= static_cast<double>(folds.size());
  Score held_out = score_folds(errors, 0, repeats);
  entry.fold_mse = std::move(held_out.fold_mse);
  entry.fold_r2 = std::move(held_out.fold_r2);
  entry.mse = held_out.mse;
  entry.standard_error = held_out.standard_error;
  entry.r2 = held_out.r2;
  return entry;
}

void rank(Comparison& result, int repeats) {
  result.best = std::ranges::min_element(result.entries, {}, &Comparison::Entry::mse) - result.entries.begin();
  for (Comparison::Entry& entry : result.entries) {
    const Vector excess = as_vector(entry.fold_mse) - as_vector(result.entries[result.best].fold_mse);
    entry.excess_standard_error = standard_error(to_std(excess), repeats);
  }
}

}  // namespace

Comparison compare(const Dataset& given, const Options& asked) {
  const Run run(asked.run);
  const auto [data, options, notices] = settle(given, asked);
  if (data.targets() != 1) fail("compare takes one target, and the data has {}", data.targets());
  require_least_squares(options.family, "the comparison of models");
  require_folds(options, "compare");
  const ByKind<Options> kinds = kind_options(options);
  const Folds folds(data.contents(), make_partitions(data.contents(), options), options, many_fits);
  std::vector<OuterFold> outer;
  for (std::size_t partition = 0; partition < folds.partitions().size(); ++partition) {
    for (const Fold& fold : folds.partitions()[partition].folds)
      outer.emplace_back(data.contents(), folds, partition, fold);
  }

  ByKind<Tuned> whole;
  std::vector<ByKind<Outcome>> outcomes(outer.size());
  const Stage stage("comparing", static_cast<double>(outer.size() + 1));
  parallel_for(std::ssize(outer) + 1, [&](Index job) {
    try {
      if (job == 0) whole = tune(*folds.all(), folds.count(), std::cref(folds), kinds);
      if (job > 0) outcomes[job - 1] = score(outer[job - 1], options, kinds);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (job == 0) throw;
      fail("cannot tune within the training rows of fold {}: {}", job, error.what());
    }
    stage.advance();
  });

  Comparison result{.deviations = whole[0].path.deviations,
                    .rows = Sample::of(data.rows(), data.contents().weights).size,
                    .rows_without_target = data.rows_without_target(),
                    .notices = data.notices()};
  const int repeats = repeats_of(options.validation);
  const Indices column_of_term = group_terms(*data.contents().encoding, result.columns);
  for (std::size_t k = 0; k < kind_count; ++k) {
    result.entries.push_back(gather(outcomes, k, column_of_term, repeats));
    result.entries[k].model = make_model(data, whole[k].path, 0, kinds[k]);
    result.convergence += whole[k].convergence;
    for (const ByKind<Outcome>& fold : outcomes) result.convergence += fold[k].convergence;
  }
  result.converged = result.convergence.converged();
  rank(result, repeats);
  return result;
}

}  // namespace riata
