// The rules that tie options to each other or to the data. Each one's own limits are in the table of options.
#include "riata/options.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "fit/solve.hpp"
#include "loss/loss.hpp"
#include "solve/stochastic/descend.hpp"
#include "table/dataset.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

void check_length(const char* name, const std::vector<double>& values, Index terms, bool one_for_all = true) {
  if (values.empty() || std::ssize(values) == terms || (one_for_all && values.size() == 1)) return;
  fail("{} has {} values; it needs {}one for each of the {} terms", option_name(name), values.size(),
       one_for_all ? "one, or " : "", terms);
}

void check_bounds(const PenaltyOptions& penalty, const Terms& terms) {
  const auto bound = [](const std::vector<double>& values, Index j, double otherwise) {
    return values.empty() ? otherwise : values[std::min(j, std::ssize(values) - 1)];
  };
  for (Index j = 0; j < std::max(std::ssize(penalty.lower), std::ssize(penalty.upper)); ++j) {
    const double lower = bound(penalty.lower, j, -infinity);
    const double upper = bound(penalty.upper, j, infinity);
    if (lower > upper || lower == infinity || upper == -infinity) {
      fail("term {} has lower bound {} and upper bound {}; some number must lie between them", terms.label(j), lower,
           upper);
    }
  }
}

void check_grid(const GridOptions& grid) {
  if (grid.lambdas.size() > GridOptions::most_lambdas) {
    fail("{} has {} values; the limit is {}", option_name("lambdas"), grid.lambdas.size(), GridOptions::most_lambdas);
  }
  if (grid.of_sum_of_squares && grid.lambdas.empty()) {
    fail("{} has no effect without {}", option_name("lambda_total"), option_name("lambdas"));
  }
}

void check_criterion(const Options& options) {
  const Criterion criterion = options.validation.criterion;
  const std::vector<double>& mixes = options.validation.l1_ratios;
  if (criterion == Criterion::cross_validation) return;
  if (mixes.size() > 1)
    fail("only {} chooses among several {}", spell_option("criterion", "cv"), option_name("l1_ratios"));
  const bool for_ridge = criterion == Criterion::leave_one_out || criterion == Criterion::gcv;
  if (for_ridge && (mixes.empty() ? options.penalty.l1_ratio : mixes.front()) != 0) {
    fail("leave-one-out and GCV have a closed form only for ridge, which is {}",
         option_door() == Door::command ? "--model ridge" : spell_option("l1_ratio", 0));
  }
}

void check_targets(const Dataset& data, const Options& options) {
  const Dataset::Contents& rows = data.contents();
  const std::string family = spell_option("family", family_name(options.family));
  const std::string target =
      rows.encoding->target.empty() ? "the target" : "the target " + in_quotes(rows.encoding->target);
  if (rows.encoding->transforms.log_target) fail("{} cannot be used with {}", option_name("log_target"), family);
  if (const std::vector<std::string>& labels = data.classes();
      labels.size() > 2 && options.family == Family::binomial) {
    fail("{} has {} different values, such as {}, {} and {}; {} takes two classes, or proportions from 0 to 1", target,
         labels.size(), in_quotes(labels[0]), in_quotes(labels[1]), in_quotes(labels[2]), family);
  }
  const auto loss = make_loss(options.family, options.loss);
  const Sample used = Sample::of(rows.y.rows(), rows.weights);
  for (Index t = 0; t < data.targets(); ++t) {
    bool varies = false;
    for (Index i = 0; i < used.size; ++i) {
      const Index row = used.row(i);
      varies |= rows.y(row, t) != rows.y(used.row(0), t);
      if (const std::string_view rule = loss->broken_rule(rows.y(row, t)); !rule.empty()) {
        fail("{} is {} in row {} (counting from 1); with {} it must be {}", target, rows.y(row, t),
             (rows.input_rows.empty() ? row : rows.input_rows[row]) + 1, family, rule);
      }
    }
    if (!varies) fail("{} is the same in every row; {} needs both classes", target, family);
  }
}

}  // namespace

void require_least_squares(Family family, std::string_view job) {
  if (family != Family::gaussian)
    fail("{} is only for least squares, and not for the {} family", job, family_name(family));
}

void validate(const Options& options, const Dataset& data) {
  validate(options, data.contents().terms);
  if (options.family != Family::gaussian) check_targets(data, options);
}

void validate(const Options& options, Index terms) { validate(options, Terms{.count = terms}); }

void validate(const Options& options, const Terms& terms) {
  check_length("penalty_factor", options.penalty.factors, terms.count);
  check_length("lower", options.penalty.lower, terms.count);
  check_length("upper", options.penalty.upper, terms.count);
  check_length("start", options.solver.start, terms.count, false);
  check_limits(options, [&](Index term) { return terms.label(term); });
  check_bounds(options.penalty, terms);
  check_grid(options.grid);
  check_criterion(options);
  if (options.validation.criterion != Criterion::cross_validation)
    require_least_squares(options.family, "a criterion without folds");
  if (options.solver.method == Solver::lars) require_least_squares(options.family, "LARS");
  if (is_descent(options.solver.method)) require_least_squares(options.family, "gradient descent");
  validate(options.descent);
}

}  // namespace riata
