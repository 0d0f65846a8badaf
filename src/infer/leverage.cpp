// The passes over the rows' scores: leverages, and the sums inside the sandwich estimators.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/run.hpp"
#include "infer/regression.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/lapack.hpp"
#include "linalg/product.hpp"

namespace riata {
namespace {

Vector leverages(const RowMap& map, Index rows, double rounding) {
  Vector leverage(rows);
  map.for_each_block([&](Index, Index first, const Matrix& q) {
    leverage.segment(first, q.cols()) = snap_leverage(q.colwise().squaredNorm(), rounding);
  });
  return leverage;
}

template <class Positions>
void record(const Scores& scores, const Positions& positions, Sweep& sweep) {
  sweep.leverage(positions) = scores.leverage;
  sweep.displacement(positions) =
      scores.directions.colwise().squaredNorm().transpose().cwiseProduct(scores.factors.cwiseAbs2());
}

/// √ω for one row. A row of leverage 1 has no residual to learn from, and HC2 and HC3 would divide 0 by 0.
double sandwich_factor(Covariance covariance, double residual, double leverage) {
  if (leverage == 1) return 0;
  if (covariance == Covariance::hc2) return residual / std::sqrt(1 - leverage);
  return covariance == Covariance::hc3 ? residual / (1 - leverage) : residual;
}

Matrix total(std::vector<Matrix> shares) {
  for (std::size_t task = 1; task < shares.size(); ++task) shares[0] += shares[task];
  return std::move(shares[0]);
}

void sweep_by_rows(const Equations& equations, Covariance covariance, Sweep& sweep) {
  const Index side = covariance == Covariance::classical ? 0 : equations.width();
  std::vector<Matrix> sums(equations.tasks(), Matrix::Zero(side, side));
  equations.for_each_block([&](Index task, Index first, const Scores& scores) {
    record(scores, Eigen::seqN(first, scores.factors.size()), sweep);
    if (side == 0) return;
    const Vector factors = scores.factors.binaryExpr(
        scores.leverage, [&](double factor, double leverage) { return sandwich_factor(covariance, factor, leverage); });
    Operand scaled = Operand::of(scores.directions).transposed();
    scaled.rows.scale = factors.data();
    sums[task] += gram(scaled);
  });
  sweep.covariance = total(std::move(sums));
}

/// The sample's positions, one cluster after another.
struct Clusters {
  Indices order;
  Indices of_position;  ///< Numbered in that order.
  Indices starts;       ///< In `order`, and then its end.

  Clusters(const Vector& groups, const Sample& sample) : order(sample.size), of_position(sample.size) {
    std::vector<std::pair<double, Index>> labelled(sample.size);
    for (Index i = 0; i < sample.size; ++i) labelled[i] = {groups[sample.row(i)], i};
    std::ranges::sort(labelled);
    for (Index i = 0; i < sample.size; ++i) {
      if (i == 0 || labelled[i].first != labelled[i - 1].first) starts.push_back(i);
      order[i] = labelled[i].second;
      of_position[order[i]] = std::ssize(starts) - 1;
    }
    starts.push_back(sample.size);
  }

  [[nodiscard]] Index count() const { return std::ssize(starts) - 1; }
};

/// Σ s_g s_gᵀ, where s_g = Σ e_i q_i over a cluster. Taking clusters in turn means that only a block's are ever held.
void sweep_by_clusters(const Clusters& clusters, const Equations& equations, Sweep& sweep) {
  if (clusters.count() < 2) fail("clustered standard errors need at least 2 groups, and all rows are in one");
  const Index width = equations.width();
  std::vector<Matrix> sums(equations.tasks(), Matrix::Zero(width, width));
  parallel_ranges(clusters.count(), equations.tasks(), [&](Index task, Index first_cluster, Index last_cluster) {
    const Index end = clusters.starts[last_cluster];
    Vector unfinished = Vector::Zero(width);
    for (Index first = clusters.starts[first_cluster]; first < end; first += RowMap::block_rows) {
      checkpoint();
      const Index last = std::min(first + RowMap::block_rows, end);
      Indices positions(clusters.order.begin() + first, clusters.order.begin() + last);
      const Index lowest = clusters.of_position[positions.front()];
      const Index highest = clusters.of_position[positions.back()];
      std::ranges::sort(positions);
      const Scores rows = equations.at(positions);
      record(rows, positions, sweep);

      Matrix scores = Matrix::Zero(width, highest - lowest + 1);
      scores.col(0) = unfinished;
      for (Index i = 0; i < last - first; ++i) {
        scores.col(clusters.of_position[positions[i]] - lowest) += rows.factors[i] * rows.directions.col(i);
      }
      unfinished.setZero();
      if (clusters.starts[highest + 1] > last) unfinished.swap(scores.col(highest - lowest));
      sums[task] += gram(Operand::of(scores).transposed());
    }
  });
  sweep.covariance = total(std::move(sums));
  sweep.clusters = clusters.count();
}

Cholesky factor_with_shifts(const Matrix& h, const Vector& shifts) {
  Cholesky factor;
  factor.append_from(h, index_range(0, h.rows()), to_std(shifts), true);
  return factor;
}

/// With more terms than rows, H = I − (K + I)⁻¹ for the Gram matrix K of the rows, which is then smaller than X.
Vector leverage_from_rows(MemoryRows& view, const Indices& terms, const Vector& ridge) {
  constexpr double faint_penalty = 1e-8;  // Stands in for none, and balances its own bias against rounding.
  const Rows::Statistics& statistics = view.statistics();
  Vector scale = Vector::Zero(statistics.centre.size());
  for (Index k = 0; k < ridge.size(); ++k) {
    const double penalty = ridge[k] > 0 ? ridge[k] : faint_penalty * statistics.curvature[terms[k]];
    scale[terms[k]] = 1 / std::sqrt(statistics.weight * penalty);
  }
  const Index n = view.sample().size;
  const Matrix kernel = view.design().row_gram(view.sample(), statistics.centre, scale);
  const Matrix root = whitening(factor_with_shifts(kernel, Vector::Ones(n)).lower(), 1, false);
  Vector leverage = Vector::Ones(n) - root.rowwise().squaredNorm();
  if (view.intercept()) leverage += view.sample().roots().cwiseAbs2() / statistics.weight;
  return leverage.cwiseMax(0).cwiseMin(1);
}

}  // namespace

Equations equations_of(const Regression& fit) {
  const auto at = [&fit, map = fit.basis->rows()](IndexSpan positions) {
    Scores scores{.directions = map.at(positions), .factors = fit.residuals(positions)};
    scores.leverage = snap_leverage(scores.directions.colwise().squaredNorm(), fit.basis->rounding());
    return scores;
  };
  return {fit.basis->to_coefficients(), at, fit.residuals.size()};
}

Sweep sweep(const MemoryRows& view, const Equations& equations, Covariance covariance, Family family) {
  Sweep result{.leverage = Vector(equations.rows), .displacement = Vector(equations.rows)};
  const auto n = static_cast<double>(equations.rows);
  const double residual_df = n - static_cast<double>(equations.width());
  if (covariance != Covariance::clustered) {
    sweep_by_rows(equations, covariance, result);
    if (covariance == Covariance::hc1) result.covariance *= n / residual_df;
    return result;
  }
  sweep_by_clusters(Clusters(view.data().groups, view.sample()), equations, result);
  const auto clusters = static_cast<double>(result.clusters);
  result.covariance *= clusters / (clusters - 1) * (family == Family::gaussian ? (n - 1) / residual_df : 1);
  return result;
}

bool leverage_is_affordable(MemoryRows& view, Index terms) {
  constexpr Index longest_side = 2000;  // Of the matrix that is factored.
  constexpr double most_work = 2e11;    // A few seconds.
  const Index side = std::min(terms, view.shape().rows);
  const double cells = static_cast<double>(view.shape().rows) * static_cast<double>(terms);
  constexpr double sparse_entry_cost = 8;
  const double read = view.design().is_sparse() ? sparse_entry_cost * view.shape().stored : cells;
  return side <= longest_side && read * static_cast<double>(side) <= most_work;
}

Vector penalised_leverage(const Regression& fit, const Indices& terms, const Vector& ridge) {
  MemoryRows& view = fit.view;
  const Index n = view.sample().size;
  const bool projection = (ridge.array() == 0).all();
  if (projection && fit.basis) return leverages(fit.basis->rows(), n, fit.basis->rounding());
  if (projection || !leverage_is_affordable(view, std::ssize(terms))) return Vector::Constant(n, undefined);
  if (std::ssize(terms) >= n) return leverage_from_rows(view, terms, ridge);
  const Cholesky factor =
      factor_with_shifts(view.has_gram() ? view.gram()(terms, terms) : view.cross(terms, terms), ridge);
  return leverages(map_rows(view, terms, whitening(factor.lower(), view.statistics().weight, view.intercept())), n, 0);
}

}  // namespace riata
