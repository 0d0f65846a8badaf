#include "solve/path/continuation.hpp"

#include <algorithm>
#include <functional>

#include "base/run.hpp"
#include "solve/quadratic/minimiser.hpp"

namespace riata {

std::vector<Stop> plan_stops(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options) {
  std::vector<Stop> asked;
  for (Index k = 0; k < std::ssize(task.lambdas); ++k) asked.push_back({task.lambdas[k], k});
  std::ranges::stable_sort(asked, std::greater(), &Stop::lambda);

  // A long jump lets in far more terms than will stay, and with more terms than rows, a singular support.
  const bool leaps = cost::leaps_down_the_path(rows);
  constexpr double longest_jump = 2.5;
  constexpr double just_short = 1.01;
  constexpr double most_waypoints = 24;
  double previous = options.start.empty() ? entry_lambda(penalty, -rows.statistics().correlations.col(task.target)) : 0;
  std::vector<Stop> stops;
  for (const Stop& stop : asked) {
    const bool far = stop.lambda > 0 && previous > longest_jump * stop.lambda;
    if (far && leaps) {
      stops.push_back({just_short * stop.lambda});
    } else if (far) {
      const double fall = std::log(stop.lambda) - std::log(previous);
      const auto jumps = static_cast<int>(std::min(std::ceil(-fall / std::log(longest_jump)), most_waypoints));
      for (int k = 1; k < jumps; ++k) stops.push_back({previous * std::exp(fall * k / jumps)});
    }
    stops.push_back(stop);
    previous = previous > 0 ? std::min(previous, stop.lambda) : penalty.l1_ratio() > 0 ? stop.lambda : 0;
  }
  return stops;
}

Vector starting_point(const ElasticNet& penalty, const SolverOptions& options) {
  Vector beta = options.start.empty() ? Vector(Vector::Zero(penalty.size())) : Vector(as_vector(options.start));
  for (Index j = 0; j < beta.size(); ++j) {
    const TermPenalty term = penalty.at(j, 0);
    beta[j] = std::clamp(beta[j], term.lower, term.upper);
  }
  return beta;
}

double entry_lambda(const ElasticNet& penalty, const ConstVectorRef& gradient) {
  double largest = 0;
  for (Index j = 0; j < penalty.size(); ++j) {
    const TermPenalty term = penalty.at(j, 1);
    if (std::abs(gradient[j]) <= largest * term.l1 || term.l1 == 0) continue;
    const double origin = term.origin();
    if (gradient[j] < 0 ? origin >= 0 && origin < term.upper : origin <= 0 && origin > term.lower) {
      largest = std::abs(gradient[j]) / term.l1;
    }
  }
  return largest;
}

void solve_by_continuation(Rows& rows, const Task& task, const ElasticNet& penalty, const SolverOptions& options,
                           Path& path) {
  if (!rows.has_gram()) return solve_on_working_set(rows, task, penalty, options, path);
  const Rows::Statistics& statistics = rows.statistics();
  GramQuadratic quadratic(rows.gram().topLeftCorner(penalty.size(), penalty.size()),
                          statistics.correlations.col(task.target), statistics.y_squares[task.target]);
  quadratic.assign(starting_point(penalty, options));
  Minimiser minimiser(options);
  const std::vector<Stop> stops = plan_stops(rows, task, penalty, options);
  const Stage stage("fitting", static_cast<double>(stops.size()));
  for (const Stop& stop : stops) {
    const Index iterations = minimiser.minimise(quadratic, penalty, stop.lambda, stop.is_waypoint());
    if (penalty.size() > 100) stage.advance();  // A smaller path is over before anyone could look.
    if (stop.is_waypoint()) continue;
    const Iterate point = quadratic.iterate();
    Solution& solution = path.solutions[*stop.position];
    solution = make_solution(statistics, task.target, stop.lambda, {}, point.beta, point.loss,
                             certify(point, penalty, stop.lambda, options.tolerance));
    solution.iterations = iterations;
  }
  path.method = minimiser.name() + " on the Gram matrix";
}

}  // namespace riata
