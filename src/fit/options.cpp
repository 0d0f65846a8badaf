#include "riata/options.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "fit/solve.hpp"
#include "solve/stochastic/descend.hpp"

namespace riata {
namespace {

constexpr int most_lambdas = 100'000;
constexpr int most_repeats = 10'000;

void check_mix(double l1_ratio) {
  if (!(l1_ratio >= 0 && l1_ratio <= 1)) fail("l1_ratio is {}; it must be from 0 (ridge) to 1 (lasso)", l1_ratio);
}

void check_length(const char* name, const std::vector<double>& values, Index terms) {
  if (values.size() > 1 && std::ssize(values) != terms) {
    fail("{} has {} values; it needs one, or one for each of the {} terms", name, values.size(), terms);
  }
}

void check(const PenaltyOptions& penalty, const Terms& named) {
  const Index terms = named.count;
  const auto label = [&](std::size_t j) { return named.label(static_cast<Index>(j)); };
  check_mix(penalty.l1_ratio);
  check_length("penalty_factor", penalty.factors, terms);
  check_length("lower", penalty.lower, terms);
  check_length("upper", penalty.upper, terms);
  for (std::size_t j = 0; j < penalty.factors.size(); ++j) {
    const double factor = penalty.factors[j];
    if (!(factor >= 0 && std::isfinite(factor))) {
      fail("penalty_factor of term {} is {}; it must be finite and not negative", label(j), factor);
    }
  }
  const auto bound = [](const std::vector<double>& values, std::size_t j, double otherwise) {
    return values.empty() ? otherwise : values[std::min(j, values.size() - 1)];
  };
  for (std::size_t j = 0; j < std::max(penalty.lower.size(), penalty.upper.size()); ++j) {
    const double lower = bound(penalty.lower, j, -HUGE_VAL);
    const double upper = bound(penalty.upper, j, HUGE_VAL);
    if (!(lower <= upper) || lower == HUGE_VAL || upper == -HUGE_VAL) {
      fail("term {} has lower bound {} and upper bound {}; some number must lie between them", label(j), lower, upper);
    }
  }
}

void check(const GridOptions& grid) {
  for (const double lambda : grid.lambdas) {
    if (!(lambda >= 0 && std::isfinite(lambda))) fail("lambda is {}; it must be finite and not negative", lambda);
  }
  const Index count = grid.lambdas.empty() ? grid.count : std::ssize(grid.lambdas);
  if (count < 1 || count > most_lambdas) fail("the grid has {} lambdas; it needs from 1 to {}", count, most_lambdas);
  if (grid.min_ratio && !(*grid.min_ratio > 0 && *grid.min_ratio <= 1)) {
    fail("the grid's min_ratio is {}; it must be above 0 and at most 1", *grid.min_ratio);
  }
}

void check(const SolverOptions& solver, Index terms) {
  if (!(solver.tolerance >= 0)) fail("tolerance is {}; it must not be negative", solver.tolerance);
  if (solver.max_iterations < 1) fail("max_iterations is {}; it must be at least 1", solver.max_iterations);
  if (!solver.start.empty() && std::ssize(solver.start) != terms) {
    fail("start has {} coefficients; it needs one for each of the {} terms", solver.start.size(), terms);
  }
  for (const double value : solver.start) {
    if (!std::isfinite(value)) fail("start holds {}; its coefficients must be finite", value);
  }
}

void check(const ValidationOptions& validation) {
  if (validation.folds < 0 || validation.folds == 1) fail("folds is {}; it must be at least 2", validation.folds);
  if (validation.repeats < 1 || validation.repeats > most_repeats) {
    fail("repeats is {}; it must be from 1 to {}", validation.repeats, most_repeats);
  }
  std::ranges::for_each(validation.l1_ratios, check_mix);
}

}  // namespace

void validate(const Options& options, Index terms) { validate(options, Terms{.count = terms}); }

void validate(const Options& options, const Terms& terms) {
  check(options.penalty, terms);
  check(options.grid);
  check(options.solver, terms.count);
  check(options.validation);
  validate(options.descent);
}

}  // namespace riata
