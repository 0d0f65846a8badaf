// The rules that tie options to each other or to the data. Each one's own limits are in the table of options.
#include "riata/options.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "fit/solve.hpp"
#include "loss/loss.hpp"
#include "solve/stochastic/descend.hpp"

namespace riata {
namespace {

void check_length(const char* name, const std::vector<double>& values, Index terms, bool one_for_all = true) {
  if (values.empty() || std::ssize(values) == terms || (one_for_all && values.size() == 1)) return;
  fail("{} has {} values; it needs {}one for each of the {} terms", option_name(name), values.size(),
       one_for_all ? "one, or " : "", terms);
}

void check_start(const Options& options, Index terms) {
  const std::vector<double>& start = options.solver.start;
  if (options.family != Family::multinomial) return check_length("start", start, terms, false);
  if (!as_vector(start).allFinite()) fail("{} must be finite", option_name("start"));
  if (start.empty() || std::ssize(start) == terms * options.loss.classes) return;
  fail("{} has {} values; it needs one for each of the {} classes, for one after another of the {} terms",
       option_name("start"), start.size(), options.loss.classes, terms);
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

}  // namespace

void require_least_squares(Family family, std::string_view job) {
  if (family != Family::gaussian)
    fail("{} is only for least squares, and not for the {} family", job, family_name(family));
}

void validate(const Options& options, Index terms) { validate(options, Terms{.count = terms}); }

void validate(const Options& options, const Terms& terms) {
  check_length("penalty_factor", options.penalty.factors, terms.count);
  check_length("lower", options.penalty.lower, terms.count);
  check_length("upper", options.penalty.upper, terms.count);
  check_start(options, terms.count);
  check_limits(options, [&](Index term) { return terms.label(term); });
  check_bounds(options.penalty, terms);
  check_grid(options.grid);
  check_criterion(options);
  if (options.solver.method == Solver::lars && options.family != Family::automatic)
    require_least_squares(options.family, "LARS");
  validate(options.descent);
}

}  // namespace riata
