#include "riata/compare.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/settle.hpp"
#include "fit/solve.hpp"
#include "loss/metrics.hpp"
#include "select/criterion.hpp"
#include "select/fold_rows.hpp"
#include "select/score.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

constexpr Index many_fits = 50;  // Ten folds of five penalties, at the least, share each set of moments.

/// One of the models that are compared.
struct Kind {
  std::string name;
  Options options;
};

using Kinds = std::vector<Kind>;

Kinds all_kinds(const Options& options) {
  Options unpenalised = options;
  Options ridge = options;
  Options lasso = options;
  Options elastic_net = options;
  unpenalised.grid = {.lambdas = {0}};
  unpenalised.validation.l1_ratios = {1};
  ridge.validation.l1_ratios = {0};
  lasso.validation.l1_ratios = {1};
  if (options.validation.l1_ratios.empty()) {
    const double mix = options.penalty.l1_ratio;
    elastic_net.validation.l1_ratios =
        mix > 0 && mix < 1 ? std::vector{mix} : std::vector(std::from_range, default_mixes);
  }
  Kinds kinds{{options.family == Family::gaussian ? "OLS" : "unpenalised", unpenalised},
              {"ridge", ridge},
              {"lasso", lasso},
              {"elastic net", elastic_net}};
  for (Kind& kind : kinds) kind.options.penalty.l1_ratio = kind.options.validation.l1_ratios.front();
  return kinds;
}

/// A kind's chosen solution, as a path of one.
struct Tuned {
  Path path;
  Convergence convergence;
};

std::vector<Tuned> tune(Rows& all, Index folds, const FoldMaker& make_fold, const Kinds& kinds) {
  std::vector<Tuned> tuned;
  for (const Options& options : kinds | std::views::transform(&Kind::options)) {
    const bool has_choice = options.grid.lambdas.size() != 1 || options.validation.l1_ratios.size() > 1;
    CrossValidation found = cross_validate(all, has_choice ? folds : 0, make_fold, options);
    found.path.solutions = {found.solution()};
    found.path.singular_values = nullptr;
    tuned.emplace_back(std::move(found.path), found.convergence);
  }
  return tuned;
}

/// One outer fold. Nothing in its tuning reads the held-out rows, not even the grid of λ.
class OuterFold {
 public:
  OuterFold(const Dataset::Contents& data, const Folds& folds, std::size_t partition, const Fold& fold)
      : data_(data), folds_(folds), partition_(partition), fold_(fold) {}

  [[nodiscard]] std::vector<Tuned> tune_inside(const Options& options, const Kinds& kinds) const {
    return parts_serve_as_folds(options) ? tune_on_parts(kinds) : tune_on_new_folds(options, kinds);
  }

  [[nodiscard]] FoldRows rows() const { return folds_.rows_of(partition_, fold_); }
  [[nodiscard]] Index training_rows() const { return std::ssize(folds_.partitions()[partition_].rows_of(fold_.train)); }

 private:
  /// Whether the other outer folds are a fair number of inner ones. Then one pass over tall data serves every fit.
  [[nodiscard]] bool parts_serve_as_folds(const Options& options) const {
    constexpr std::size_t fewest = 4;
    constexpr std::size_t most = 19;
    const Partition& partition = folds_.partitions()[partition_];
    const bool each_left_out = std::ssize(partition.folds) == partition.parts && options.validation.splits.empty();
    return each_left_out && fold_.train.size() >= fewest && fold_.train.size() <= most;
  }

  [[nodiscard]] std::vector<Tuned> tune_on_parts(const Kinds& kinds) const {
    const auto make_fold = [&](Index inner) -> FoldRows {
      std::vector<int> train = fold_.train;
      train.erase(train.begin() + inner);
      return folds_.rows_of(partition_, {train, {fold_.train[inner]}});
    };
    return tune(*folds_.source(partition_, fold_.train), std::ssize(fold_.train), make_fold, kinds);
  }

  /// The training rows are the same design, with a weight of zero for the others.
  [[nodiscard]] std::vector<Tuned> tune_on_new_folds(Options options, const Kinds& kinds) const {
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

std::vector<Outcome> score(const OuterFold& fold, const Options& options, const Kinds& kinds) {
  std::vector<Tuned> tuned = fold.tune_inside(options, kinds);
  const FoldRows rows = fold.rows();
  std::vector<Outcome> outcomes(kinds.size());
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    Path& path = tuned[k].path;
    outcomes[k] = {.errors = rows.held_out_errors(path, options.validation.metric),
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

Comparison::Entry gather(std::span<const std::vector<Outcome>> folds, std::size_t kind, const Indices& column_of_term,
                         const ValidationOptions& validation) {
  Comparison::Entry entry{.selected = std::vector<double>(column_of_term.back() + 1)};
  std::vector<Rows::Errors> errors;
  for (const std::vector<Outcome>& fold : folds) {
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
  Score held_out = score_folds(errors, 0, repeats_of(validation), validation.metric);
  entry.fold_mse = std::move(held_out.fold_mse);
  entry.fold_r2 = std::move(held_out.fold_r2);
  entry.mse = held_out.mse;
  entry.standard_error = held_out.standard_error;
  entry.r2 = held_out.r2;
  entry.fold_metric = std::move(held_out.fold_metric);
  entry.metric = held_out.metric;
  entry.deviance = held_out.deviance;
  return entry;
}

void rank(Comparison& result, int repeats) {
  const auto better = [&](double a, double b) { return is_better(a, b, result.metric); };
  result.best = std::ranges::min_element(result.entries, better, &Comparison::Entry::metric) - result.entries.begin();
  for (Comparison::Entry& entry : result.entries) {
    const Vector excess = as_vector(entry.fold_metric) - as_vector(result.entries[result.best].fold_metric);
    entry.excess_standard_error = standard_error(to_std(excess), repeats);
  }
}

Notice no_unpenalised_model(const std::string& reason) {
  return {"no_unpenalised_model", "the model without a penalty is left out, because " + reason};
}

std::string separation(const Convergence& convergence, bool in_all_rows) {
  const std::vector<std::string>& terms = convergence.separating_terms;
  return fmt::format("it has no finite estimate: {} are separated{}",
                     in_all_rows ? "the rows" : "some fold's training rows",
                     terms.empty() ? "" : " by term " + terms.front() + (terms.size() > 1 ? " and others" : ""));
}

}  // namespace

Comparison compare(const Dataset& given, const Options& asked) {
  const Run run(asked.run);
  const auto [data, options, notices] = settle(given, asked);
  if (data.targets() != 1) fail("compare takes one target, and the data has {}", data.targets());
  require_suited(options.validation.metric, options.family);
  require_folds(options, "compare");
  const Folds folds(data.contents(), make_partitions(data.contents(), options), options, many_fits);
  std::vector<OuterFold> outer;
  for (std::size_t partition = 0; partition < folds.partitions().size(); ++partition) {
    for (const Fold& fold : folds.partitions()[partition].folds)
      outer.emplace_back(data.contents(), folds, partition, fold);
  }
  Comparison result{.rows = Sample::of(data.rows(), data.contents().weights).size,
                    .rows_without_target = data.rows_without_target(),
                    .notices = notices,
                    .metric = options.validation.metric};
  Kinds kinds = all_kinds(options);
  // Least squares has an answer of least norm. Any other loss would be driven to 0, by a fit that is no estimate.
  const Index fewest_rows = std::ranges::min(outer | std::views::transform(&OuterFold::training_rows));
  if (options.family != Family::gaussian && data.terms() >= fewest_rows) {
    kinds.erase(kinds.begin());
    result.notices.push_back(
        no_unpenalised_model(fmt::format("a fold has {} training rows for {} terms", fewest_rows, data.terms())));
  }

  std::vector<Tuned> whole;
  std::vector<std::vector<Outcome>> outcomes(outer.size());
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

  result.deviations = whole[0].path.deviations;
  const Indices column_of_term = group_terms(*data.contents().encoding, result.columns);
  for (const auto& [k, kind] : std::views::enumerate(kinds)) {
    Convergence convergence = whole[k].convergence;
    for (const std::vector<Outcome>& fold : outcomes) convergence += fold[k].convergence;
    if (kind.name == "unpenalised" && convergence.separated > 0) {
      result.notices.push_back(no_unpenalised_model(separation(convergence, whole[k].convergence.separated > 0)));
      continue;
    }
    Comparison::Entry& entry = result.entries.emplace_back(gather(outcomes, k, column_of_term, options.validation));
    entry.name = kind.name;
    entry.model = make_model(data, whole[k].path, 0, kind.options);
    result.convergence += convergence;
  }
  result.converged = result.convergence.converged();
  result.notices.append_range(unscored_folds(result.entries[0].fold_metric, result.metric, options.family));
  rank(result, repeats_of(options.validation));
  return result;
}

}  // namespace riata
