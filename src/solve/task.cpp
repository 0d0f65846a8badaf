#include "solve/task.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"

namespace riata {

void for_each_fit(const Rows& rows, Index count, const std::function<void(Index)>& body) {
  if (rows.has_gram()) return parallel_for(count, body);
  for (Index k = 0; k < count; ++k) body(k);
}

void for_each_column(const Matrix& matrix, const std::function<void(Index)>& body) {
  constexpr double cell_cost = 8;
  const Index tasks = std::min(matrix.cols(), task_count(cell_cost * static_cast<double>(matrix.size())));
  parallel_ranges(matrix.cols(), tasks, [&](Index, Index begin, Index end) {
    for (Index c = begin; c < end; ++c) body(c);
  });
}

bool is_descent(Solver method) {
  return method == Solver::gradient_descent || method == Solver::minibatch || method == Solver::sgd;
}

void check_gram_size(Index side, std::string_view what) {
  if (side <= most_gram_terms) return;
  fail("{} needs a dense {} x {} matrix, and the limit is {} a side; use fewer terms, a larger L1 penalty or descent",
       what, side, side, most_gram_terms);
}

Path empty_path(Rows& rows, Index target, double l1_ratio) {
  const Rows::Statistics& statistics = rows.statistics();
  std::vector<double> deviations = to_std(statistics.curvature);
  for (double& deviation : deviations) deviation = std::sqrt(deviation);
  return {.l1_ratio = l1_ratio,
          .terms = rows.terms().count,
          .means = to_std(statistics.mean),
          .deviations = std::move(deviations),
          .target_variance = statistics.y_squares[target],
          .null_deviance = statistics.y_squares[target]};
}

std::vector<double> Solution::dense(Index terms) const {
  const Index k = outputs();
  std::vector<double> values(terms * k);
  for (Index s = 0; s < std::ssize(support); ++s) std::copy_n(&coefficients[s * k], k, &values[support[s] * k]);
  return values;
}

bool Path::converged() const {
  return std::ranges::all_of(solutions, [](const Solution& s) { return s.certificate.status == Status::converged; });
}

}  // namespace riata
