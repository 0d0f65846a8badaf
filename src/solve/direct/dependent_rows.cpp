#include "solve/direct/dependent_rows.hpp"

#include <algorithm>

#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "solve/direct/least_squares.hpp"

namespace riata {
namespace {

/// Combinations of rows that nearly vanish, a column for each.
Matrix candidates_of(const Matrix& gram) {
  const Index n = gram.rows();
  Cholesky factor;
  const Indices dependent = factor.append_from(gram, index_range(0, n), std::vector<double>(n));
  const Indices& basis = factor.members();
  if (dependent.empty() || basis.empty()) return Matrix(n, 0);
  const Vector lengths = gram.diagonal().cwiseSqrt();
  const double noise =
      std::clamp(256 * epsilon * std::pow(lower_condition(factor.lower(), lengths(basis)), 2), 1e-13, 1e-9);
  Matrix shares = gram(basis, dependent);
  solve_lower(factor.lower(), shares);
  solve_lower_transposed(factor.lower(), shares);
  Matrix combinations = Matrix::Zero(n, shares.cols());
  combinations(basis, Eigen::all) = -shares;
  for (Index d = 0; d < shares.cols(); ++d) {
    auto column = combinations.col(d).array();
    const Vector parts = column.abs() * lengths.array();
    column = (parts.array() > noise * parts.maxCoeff()).select(column, 0);
    column[dependent[d]] = 1;
  }
  return combinations;
}

}  // namespace

Matrix dependences_of_rows(Rows& rows, IndexSpan terms) {
  // On scaled columns, so that units cannot hide a row's differences from the others.
  const Rows::Statistics& statistics = rows.statistics();
  Vector scale = Vector::Zero(rows.terms().count);
  scale(terms) = statistics.curvature(terms).cwiseSqrt().cwiseInverse();
  Matrix gram = rows.row_gram(scale);
  if (rows.intercept()) {
    const Vector level = rows.root_weights().normalized() * std::sqrt(gram.diagonal().mean());
    for (Index i = 0; i < level.size(); ++i) gram.col(i) += level[i] * level;
  }
  const Matrix candidates = candidates_of(gram);
  const double tolerance = RankRule(rows).tolerance;

  // A Gram matrix cannot tell a dependence from a near miss, but a product with the columns can.
  constexpr Index at_once = 48;
  Indices holding;
  for (Index first = 0; first < candidates.cols(); first += at_once) {
    const Matrix some = candidates.middleCols(first, std::min(at_once, candidates.cols() - first));
    const Matrix left = rows.correlate(some);
    for (Index d = 0; d < some.cols(); ++d) {
      const double worst = left.col(d).cwiseProduct(scale).lpNorm<Eigen::Infinity>() * std::sqrt(statistics.weight);
      if (worst <= tolerance * some.col(d).norm()) holding.push_back(first + d);
    }
  }
  Matrix basis(gram.rows(), 0);
  extend_basis(basis, candidates(Eigen::all, holding), Vector::Zero(std::ssize(holding)));
  return basis;
}

}  // namespace riata
