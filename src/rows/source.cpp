#include "rows/source.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linalg/product.hpp"

namespace riata {

const Source::Statistics& Source::statistics() {
  if (!statistics_) set_statistics(read_marginals());
  return *statistics_;
}

const Matrix& Source::gram() {
  if (gram_.size() > 0) return gram_;
  Moments moments = read_moments();
  if (!statistics_ && moments.columns() == terms_.count + shape_.targets)
    set_statistics(moments.marginals(shape_.targets));
  gram_ = std::move(moments.scatter);
  gram_ *= 1 / moments.weight;
  if (!intercept_) {
    for (Index j = 0; j < gram_.cols(); ++j) gram_.col(j) += moments.mean[j] * moments.mean;
  }
  return gram_;
}

Source::Errors Source::held_out_errors(Path path, Index target) {
  const auto unseen = [&](const Terms::Levels& levels) {
    return std::count(path.means.begin() + levels.begin, path.means.begin() + levels.end, 0.0) > 0;
  };
  if (std::ranges::none_of(terms_.text_columns, unseen)) return errors(path, target);
  for (Solution& solution : path.solutions) {
    std::vector<double> beta = solution.dense(path.terms);
    for (const auto& [begin, end] : terms_.text_columns) {
      const double average =
          as_vector(path.means).segment(begin, end - begin).dot(as_vector(beta).segment(begin, end - begin));
      for (Index level = begin; level < end; ++level) {
        if (path.means[level] == 0) beta[level] = average;
      }
    }
    solution.support.clear();
    for (Index j = 0; j < path.terms; ++j) {
      if (beta[j] != 0) solution.support.push_back(j);
    }
    std::erase(beta, 0.0);
    solution.coefficients = std::move(beta);
  }
  return errors(path, target);
}

Matrix Source::correlations_from_gram(Index target, IndexSpan columns, const Matrix& b) {
  Operand used = Operand::of(gram().topRows(terms_.count));
  used.cols.size = std::ssize(columns);
  used.cols.pick = columns.data();
  return (-inner_product(used.transposed(), Operand::of(b))).colwise() + statistics().correlations.col(target);
}

void Source::set_statistics(Marginals marginals) {
  if (marginals.rows == 0) fail("there are no rows of positive weight to fit");
  const Index p = terms_.count;
  const Index targets = shape_.targets;
  // Squares of such values underflow, and the column would pass for a constant.
  constexpr double smallest_value = 1e-140;
  for (Index j = 0; j < p + targets; ++j) {
    if (marginals.squares[j] >= smallest_value * smallest_value * marginals.weight) continue;
    if (const double size = std::abs(marginals.mean[j]);
        size < smallest_value && (size > 0 || marginals.squares[j] > 0)) {
      fail("{} holds only values below {:g} in size, which is the limit; rescale it",
           j < p ? "term " + terms_.label(j) : "the target", smallest_value);
    }
  }
  // With many terms these are a large part of a fit's memory, so the marginals' own vectors are kept.
  Statistics& made = statistics_.emplace(Statistics{.weight = marginals.weight,
                                                    .mean = std::move(marginals.mean),
                                                    .curvature = std::move(marginals.squares),
                                                    .correlations = std::move(marginals.products)});
  made.curvature *= 1 / made.weight;
  made.correlations *= 1 / made.weight;
  if (intercept_) {
    made.centre = made.mean.head(p);
    if (marginals.mean_error.size() > 0) made.centre_error = marginals.mean_error.head(p);
    made.y_centre = made.mean.tail(targets);
  } else {
    made.centre.setZero(p);
    made.y_centre.setZero(targets);
    made.curvature += made.mean.cwiseAbs2();
    for (Index t = 0; t < targets; ++t) made.correlations.col(t) += made.mean[p + t] * made.mean.head(p);
  }
  made.y_squares = made.curvature.tail(targets);
  made.mean.conservativeResize(p);
  made.curvature.conservativeResize(p);
}

MomentsSource::MomentsSource(Moments moments, const Terms& terms, bool intercept, Reopen reopen)
    : Source(terms,
             {.rows = moments.rows,
              .targets = moments.columns() - terms.count - std::ssize(terms.incomplete),
              .stored = static_cast<double>(moments.rows) * static_cast<double>(terms.count)},
             intercept),
      moments_(std::move(moments)),
      reopen_(std::move(reopen)) {
  count_pass();
}

Moments MomentsSource::read_moments() { return refill(moments_, terms(), observed_means(moments_.mean, terms())); }

Marginals MomentsSource::read_marginals() {
  return terms().incomplete.empty() ? moments_.marginals(shape().targets) : read_moments().marginals(shape().targets);
}

Matrix MomentsSource::cross(IndexSpan left, IndexSpan right) { return gram()(left, right); }

Matrix MomentsSource::correlations(Index target, IndexSpan columns, const Matrix& b) {
  return correlations_from_gram(target, columns, b);
}

Source::Errors MomentsSource::errors(const Path& path, Index target) {
  const Moments filled = refill(moments_, terms(), as_vector(path.means));
  const PathCoefficients beta(path.solutions, path.terms);
  // The residual is v·[x y] − b, for v = (−β, 1).
  Indices columns = beta.terms;
  columns.push_back(terms().count + target);
  Matrix v(columns.size(), beta.values.cols());
  v << -beta.values, Matrix::Ones(1, v.cols());
  const Matrix covariance = filled.scatter(columns, columns) / filled.weight;
  const Vector mean = filled.mean(columns);
  const Vector deviation = covariance.diagonal().cwiseSqrt();
  const Matrix spread = inner_product(covariance, v);

  // Near a perfect fit the variance is a small difference of large terms, and only the rows can give its digits.
  constexpr double least_share_left = 1e-8;
  Errors result{Vector(v.cols()), covariance(v.rows() - 1, v.rows() - 1)};
  bool cancelled = false;
  for (Index k = 0; k < v.cols(); ++k) {
    const double bias = v.col(k).dot(mean) - beta.intercepts[k];
    const double size = v.col(k).cwiseAbs().dot(deviation);
    result.mse[k] = std::max(v.col(k).dot(spread.col(k)), 0.0) + bias * bias;
    cancelled |= result.mse[k] < least_share_left * size * size;
  }
  return cancelled && rows() != nullptr ? rows()->errors(path, target) : result;
}

std::optional<Matrix> MomentsSource::triangular_factor() {
  return rows() != nullptr ? rows()->triangular_factor() : std::nullopt;
}

std::optional<Source::Residual> MomentsSource::precise_residual(Index target, double intercept, const Vector& beta) {
  return rows() != nullptr ? rows()->precise_residual(target, intercept, beta) : std::nullopt;
}

DataView* MomentsSource::view() { return rows() != nullptr ? rows()->view() : nullptr; }

Source* MomentsSource::rows() {
  if (!rows_ && reopen_) rows_ = reopen_();
  return rows_.get();
}

PathCoefficients::PathCoefficients(std::span<const Solution> solutions, Index term_count)
    : intercepts(solutions.size()) {
  std::vector<std::int32_t> slot(term_count, -1);
  for (const Solution& solution : solutions) {
    for (const Index term : solution.support) slot[term] = 0;
  }
  for (Index term = 0; term < term_count; ++term) {
    if (slot[term] < 0) continue;
    slot[term] = static_cast<std::int32_t>(terms.size());
    terms.push_back(term);
  }
  values.setZero(std::ssize(terms), std::ssize(solutions));
  for (Index k = 0; k < values.cols(); ++k) {
    const Solution& solution = solutions[k];
    intercepts[k] = solution.intercept;
    for (std::size_t s = 0; s < solution.support.size(); ++s) {
      values(slot[solution.support[s]], k) = solution.coefficients[s];
    }
  }
}

}  // namespace riata
