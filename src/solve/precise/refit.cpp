#include "solve/precise/refit.hpp"

#include <algorithm>
#include <functional>

#include "solve/certificate.hpp"
#include "solve/precise/active_set.hpp"

namespace riata {
namespace {

/// So few terms cost little more than reading the rows, and spare a second round.
constexpr Index least_intake = 64;

/// The terms outside a set that working precision cannot clear at some solution, the likeliest to enter first.
Indices uncleared_terms(Rows& rows, Index target, const ElasticNet& penalty, const Indices& set,
                        std::span<const Solution> solutions) {
  Vector urgency = Vector::Constant(penalty.size(), -1);
  for_each_iterate(rows, target, solutions, Order::one_by_one, [&](Index k, const Iterate& at) {
    const double lambda = solutions[k].lambda;
    if (meets({.gap = solutions[k].certificate.objective}, 0, at.y_deviation)) return;  // An exact fit.
    for (Index j = 0; j < penalty.size(); ++j) {
      if (penalty.is_screened(j, lambda, at) || penalty.dual_term(j, lambda, at, 1) == 0) continue;
      urgency[j] = std::max(urgency[j], penalty.kkt_violation(j, lambda, at));
    }
  });
  urgency(set).fill(-1);
  Indices terms;
  for (Index j = 0; j < urgency.size(); ++j) {
    if (urgency[j] >= 0) terms.push_back(j);
  }
  std::ranges::stable_sort(terms, std::greater(), [&](Index j) { return urgency[j]; });
  return terms;
}

}  // namespace

bool refit_precisely(Rows& rows, Index target, const ElasticNet& penalty, double tolerance,
                     std::vector<Solution>& solutions) {
  std::vector<Solution> refitted = solutions;
  Indices set = PathCoefficients(refitted, penalty.size()).terms;
  Indices outside = penalty.size() <= least_intake ? index_range(0, penalty.size())
                                                   : uncleared_terms(rows, target, penalty, set, refitted);
  do {
    outside.resize(std::min(std::ssize(outside), std::max(least_intake, std::ssize(set))));
    set.append_range(outside);
    std::ranges::sort(set);
    set.erase(std::ranges::unique(set).begin(), set.end());
    const std::optional<PreciseLoss> loss = PreciseLoss::of(rows, target, set);
    if (!loss) return false;
    PreciseActiveSet solver(*loss, penalty);
    for (Solution& solution : refitted) {
      solver.minimise(solution);
      const Index earlier = solution.iterations;
      solution = solver.certified(solver.beta(), tolerance);
      solution.iterations += earlier;
    }
    outside = std::ssize(set) < penalty.size() ? uncleared_terms(rows, target, penalty, set, refitted) : Indices();
  } while (!outside.empty());
  solutions = std::move(refitted);
  return true;
}

}  // namespace riata
