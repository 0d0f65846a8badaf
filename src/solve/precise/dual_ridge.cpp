#include "solve/precise/dual_ridge.hpp"

#include <algorithm>
#include <functional>

#include "base/run.hpp"
#include "solve/certificate.hpp"

namespace riata {
namespace {

/// A pivot below this share of its diagonal entry has only a few digits that are not rounding.
constexpr double least_pivot = 1e-27;

/// A column that adds this many times more to K than a typical one would take that many digits from it.
constexpr double drowning_ratio = 1e6;

/// Adds a row to a factor, with its pivot raised if need be. The result is false if it was.
bool append_raised(DoubledCholesky& factor, DoubledVector column, Doubled diagonal) {
  DoubledCholesky::Border border = factor.border(std::move(column), diagonal);
  const double least = std::max(least_pivot * diagonal.high, std::numeric_limits<double>::min());
  const bool sound = border.pivot_squared.high > least;
  if (!sound) border.pivot_squared = least;
  factor.append(std::move(border));
  return sound;
}

}  // namespace

PreciseDualRidge::PreciseDualRidge(Rows& rows, const ElasticNet& penalty, Indices unpenalised, Indices targets)
    : rows_(rows), penalty_(penalty), targets_(std::move(targets)), direct_terms_(std::move(unpenalised)) {
  const Rows::Statistics& statistics = rows.statistics();
  const Index n = rows.shape().rows;
  scale_ = (statistics.weight * penalty.l2()).cwiseSqrt().cwiseInverse();
  const Vector sizes = statistics.curvature.cwiseQuotient(penalty.l2());
  std::ranges::copy_if(penalty.free_terms(), std::back_inserter(kernel_terms_),
                       [&](Index j) { return penalty.l2()[j] > 0; });
  std::ranges::stable_sort(kernel_terms_, std::greater(), [&](Index j) { return sizes[j]; });
  // No more than n columns can set the sizes of K's eigenvalues, so the typical one is the last of those.
  const Index typical = std::min(n, std::ssize(kernel_terms_)) - 1;
  const Index room = n - 2 - std::ssize(direct_terms_);
  Index large = 0;
  while (large < std::min(room, typical) &&
         sizes[kernel_terms_[large]] > drowning_ratio * sizes[kernel_terms_[typical]])
    ++large;
  direct_terms_.append_range(std::span(kernel_terms_).first(large));
  kernel_terms_.erase(kernel_terms_.begin(), kernel_terms_.begin() + large);

  kernel_.resize(n, n);
  for_each_batch([&](IndexSpan terms, const DoubledMatrix& columns) {
    DoubledMatrix scaled(columns.cols(), n);
    for (Index i = 0; i < n; ++i) {
      for (Index k = 0; k < columns.cols(); ++k) scaled(k, i) = columns(i, k) * scale_[terms[k]];
    }
    add_gram(scaled, kernel_);
  });
  const Index first = rows.intercept() ? 1 : 0;
  direct_.resize(n, first + std::ssize(direct_terms_));
  direct_.rightCols(direct_.cols() - first) = rows.precise_columns(direct_terms_);
  if (rows.intercept()) {
    // Centring has left K nothing along √w. What it is given there changes no answer, since the intercept fits that.
    const Vector roots = rows.root_weights();
    direct_.col(0) = doubled(roots);
    const double lift = rounded(kernel_.diagonal()).mean() / statistics.weight;
    for (Index k = 0; k < n; ++k) {
      for (Index i = 0; i < n; ++i) kernel_(i, k) += Doubled(roots[i]) * roots[k] * lift;
    }
  }
  Indices columns = targets_;
  for (Index& column : columns) column += penalty.size();
  y_ = rows.precise_columns(columns);
}

void PreciseDualRidge::for_each_batch(const std::function<void(IndexSpan, const DoubledMatrix&)>& visit) {
  constexpr std::size_t at_once = 512;
  for (std::size_t first = 0; first < kernel_terms_.size(); first += at_once) {
    const IndexSpan terms = std::span(kernel_terms_).subspan(first, std::min(at_once, kernel_terms_.size() - first));
    visit(terms, rows_.precise_columns(terms));
  }
}

void PreciseDualRidge::solve(const std::vector<double>& lambdas, bool with_leverages) {
  std::vector<std::pair<const double, Solved>*> fresh;
  for (const double lambda : lambdas) {
    if (const auto [place, is_new] = solved_.try_emplace(lambda); is_new) fresh.push_back(&*place);
  }
  parallel_for(std::ssize(fresh), [&](Index k) { fresh[k]->second = solve_at(fresh[k]->first, with_leverages); });
}

PreciseDualRidge::Solved PreciseDualRidge::solve_at(double lambda, bool with_leverages) const {
  const Index n = kernel_.rows();
  Solved result;
  DoubledCholesky factor;
  for (Index i = 0; i < n; ++i) {
    checkpoint();
    result.resolved &= append_raised(factor, kernel_.col(i).head(i), kernel_(i, i) + lambda);
  }
  // With M = LLᵀ and Z = L⁻¹P, the direct terms are a ridge regression on Z.
  DoubledMatrix z(n, direct_.cols());
  for (Index k = 0; k < z.cols(); ++k) z.col(k) = factor.forward(direct_.col(k));
  DoubledCholesky normal;
  const Index first = z.cols() - std::ssize(direct_terms_);
  for (Index k = 0; k < z.cols(); ++k) {
    const DoubledVector products = column_dots(z, z.col(k));
    const double ridge = k < first ? 0 : rows_.statistics().weight * penalty_.l2()[direct_terms_[k - first]];
    result.resolved &= append_raised(normal, products.head(k), products[k] + ridge);
  }
  const DoubledMatrix z_rows = z.transpose();
  for (Index t = 0; t < y_.cols(); ++t) {
    const DoubledVector reduced = factor.forward(y_.col(t));
    result.direct.push_back(normal.solve(column_dots(z, reduced)));
    result.alpha.push_back(factor.backward(reduced - column_dots(z_rows, result.direct.back())));
  }
  result.slack.resize(with_leverages ? n : 0);
  for (Index i = 0; i < result.slack.size(); ++i) {
    checkpoint();
    const DoubledVector column = factor.forward(doubled(Vector::Unit(n, i)), i);
    const DoubledVector fitted = normal.forward(column_dots(z, column));
    result.slack[i] = (dot(column, column) - dot(fitted, fitted)).high;
  }
  return result;
}

void PreciseDualRidge::deliver(std::span<const Shift> shifts, double tolerance, std::span<Solution* const> solutions) {
  std::vector<double> lambdas;
  for (const Shift& shift : shifts) lambdas.push_back(shift.lambda);
  solve(lambdas, false);
  Matrix beta = Matrix::Zero(penalty_.size(), std::ssize(shifts));
  for_each_batch([&](IndexSpan terms, const DoubledMatrix& columns) {
    for (Index c = 0; c < beta.cols(); ++c) {
      const Vector products = rounded(column_dots(columns, at(shifts[c].lambda).alpha[shifts[c].column]));
      beta(terms, c) = products.cwiseProduct(scale_(terms).cwiseAbs2());
    }
  });

  const Rows::Statistics& statistics = rows_.statistics();
  const Vector deviations = statistics.curvature.cwiseSqrt();
  const double trace = rounded(kernel_.diagonal()).sum();
  const double per_row = 1 / (2 * statistics.weight);
  for (Index c = 0; c < beta.cols(); ++c) {
    const auto [t, lambda] = shifts[c];
    const Solved& solved = at(lambda);
    const Index target = targets_[t];
    beta(direct_terms_, c) = rounded(solved.direct[t]).tail(std::ssize(direct_terms_));
    const double length = rounded(solved.alpha[t]).norm();
    const double loss = lambda * length * lambda * length * per_row;
    const double objective = loss + lambda * penalty_.l2().dot(beta.col(c).cwiseAbs2()) / 2;
    // The residual is off by the rounding of K, and by that of β to working precision.
    const double error = epsilon * sum_rounding * trace * length * std::sqrt(per_row) +
                         4 * epsilon * beta.col(c).cwiseAbs().dot(deviations);
    const double gap = solved.resolved ? error * error + sum_rounding * objective : infinity;
    Solution& solution = *solutions[c];
    solution = make_solution(statistics, target, lambda, {}, beta.col(c), loss, {.gap = gap, .objective = objective});
    if (rows_.intercept()) {
      const Doubled fitted_centre = dot(doubled(statistics.centre), doubled(beta.col(c)));
      solution.intercept = (solved.direct[t][0] + statistics.y_centre[target] - fitted_centre).high;
    }
    solution.certificate.status =
        final_status(solution.certificate, tolerance, std::sqrt(statistics.y_squares[target]));
  }
}

}  // namespace riata
