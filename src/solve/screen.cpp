#include "solve/screen.hpp"

#include "base/run.hpp"
#include "data/view.hpp"
#include "solve/continuation.hpp"

namespace riata {

Screen::Screen(Source& source, Index target, const Penalty& penalty)
    : source_(source),
      target_(target),
      penalty_(penalty),
      deviations_(source.statistics().curvature.cwiseSqrt()),
      rising_(penalty.size()),
      falling_(penalty.size()) {
  for (Index j = 0; j < penalty.size(); ++j) {
    const TermPenalty term = penalty.at(j, 1);
    rising_[j] = term.l1 > 0 && term.upper > 0 ? 1 / term.l1 : 0;
    falling_[j] = term.l1 > 0 && term.lower < 0 ? -1 / term.l1 : 0;
  }
  latest_.correlations = source.statistics().correlations.col(target);
  latest_.lambda = entry_lambda(penalty, latest_.correlations);
}

std::vector<Indices> Screen::violators(WorkingSet& set, const Matrix& b, const Vector& lambdas) {
  DataView* rows = source_.view();
  const Matrix correlations =
      rows != nullptr ? rows->correlate(set.residuals(b)) : source_.correlations(target_, set.terms(), b);
  std::vector<Indices> result(b.cols());
  const double y_deviation = std::sqrt(source_.statistics().y_squares[target_]);
  parallel_ranges(b.cols(), std::min(b.cols(), task_count(2.0 * static_cast<double>(correlations.size()))),
                  [&](Index, Index begin, Index end) {
                    for (Index k = begin; k < end; ++k) {
                      const double rounding = rounding_level(y_deviation, b.col(k), set.quadratic().deviations());
                      const double* g = &correlations(0, k);
                      const double lambda = lambdas[k];
                      for (Index j = 0; j < correlations.rows(); ++j) {
                        if (std::max(g[j] * rising_[j], g[j] * falling_[j]) <= lambda || set.slot(j) >= 0) continue;
                        if (std::abs(g[j]) > lambda * penalty_.l1()[j] + rounding * deviations_[j])
                          result[k].push_back(j);
                      }
                    }
                  });
  record(correlations, lambdas);
  return result;
}

void Screen::record(const Matrix& correlations, const Vector& lambdas) {
  constexpr double least_spacing = 1.15;  // A slope over a shorter stretch would follow each kink.
  const Index last = lambdas.size() - 1;
  if (lambdas[last] > latest_.lambda) return;
  Index before = last;
  while (before >= 0 && lambdas[before] < least_spacing * lambdas[last]) --before;
  if (before >= 0) {
    earlier_ = {lambdas[before], correlations.col(before)};
  } else if (latest_.lambda >= least_spacing * lambdas[last]) {
    earlier_ = std::move(latest_);
  }
  latest_ = {lambdas[last], correlations.col(last)};
}

Vector Screen::outlook(double lambda) const {
  // Between the knots of a lasso path, correlations are linear in λ.
  Vector g = latest_.correlations;
  if (std::isfinite(earlier_.lambda) && lambda < latest_.lambda) {
    g +=
        (latest_.lambda - lambda) / (earlier_.lambda - latest_.lambda) * (latest_.correlations - earlier_.correlations);
  }
  const auto ratio = [&](const Vector& values) {
    return values.cwiseProduct(rising_).cwiseMax(values.cwiseProduct(falling_));
  };
  constexpr double least = std::numeric_limits<double>::min();
  return (ratio(g) / std::max(lambda, least)).cwiseMax(ratio(latest_.correlations) / std::max(latest_.lambda, least));
}

}  // namespace riata
