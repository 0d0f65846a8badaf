#include "solve/path/screen.hpp"

#include "base/run.hpp"
#include "linalg/product.hpp"
#include "simd/vectors.hpp"
#include "solve/path/continuation.hpp"

namespace riata {
namespace {

constexpr Index directions_per_pass = 6;  // A pass with this many costs little more than reading X.
constexpr Index kept_directions = 3;

}  // namespace

Screen::Screen(Rows& rows, Index target, const ElasticNet& penalty)
    : rows_(rows),
      target_(target),
      penalty_(penalty),
      deviations_(rows.statistics().curvature.cwiseSqrt()),
      rising_(penalty.size()),
      falling_(penalty.size()) {
  for (Index j = 0; j < penalty.size(); ++j) {
    const TermPenalty term = penalty.at(j, 1);
    rising_[j] = term.l1 > 0 && term.upper > 0 ? 1 / term.l1 : 0;
    falling_[j] = term.l1 > 0 && term.lower < 0 ? -1 / term.l1 : 0;
    if (term.l1 > 0) weakest_threshold_ = std::min(weakest_threshold_, term.l1 / deviations_[j]);
  }
  latest_.correlations = rows.statistics().correlations.col(target);
  latest_.lambda = entry_lambda(penalty, -latest_.correlations);
  if (rows.shape().is_dense() && rows.statistics().y_squares[target] > 0) {
    basis_ = rows.centred_target(target);
    images_ = latest_.correlations / basis_.norm();
    basis_.normalize();
  }
}

std::vector<Screen::Verdict> Screen::check(WorkingSet& set, const Solved& solved) {
  const bool has_residuals = solved.residuals.size() > 0;
  if (!has_residuals || basis_.size() == 0) {
    const Matrix all =
        has_residuals ? rows_.correlate(solved.residuals) : Matrix(-rows_.gradients(target_, set.terms(), solved.beta));
    record(solved.lambdas, [&](Index k) -> Vector { return all.col(k); });
    return judge(set, solved, index_range(0, penalty_.size()), all);
  }

  Indices doubtful = suspects(set, solved);
  if (cost::reads_all_columns(rows_, std::ssize(doubtful))) {
    renew_basis(solved);
    doubtful = suspects(set, solved);
  }
  const Matrix exact = rows_.correlate_columns(doubtful, solved.residuals);
  record(solved.lambdas, [&](Index k) {
    Vector estimate = product(images_, inner_product(basis_, solved.residuals.col(k)));
    estimate(IndexSpan(doubtful)) = exact.col(k);
    return estimate;
  });
  return judge(set, solved, doubtful, exact);
}

Indices Screen::suspects(const WorkingSet& set, const Solved& solved) const {
  // Everything is taken per unit of λ, so that each term has one threshold for all the solutions.
  const Matrix scaled = solved.residuals * solved.lambdas.cwiseMax(1e-300).cwiseInverse().asDiagonal();
  const Matrix along = inner_product(basis_, scaled);
  constexpr double rounding = 1e-12;
  const Vector doubt = ((scaled - product(basis_, along)).colwise().norm() + rounding * scaled.colwise().norm()) /
                       std::sqrt(rows_.statistics().weight);

  const bool bounded = doubt.allFinite();
  static constexpr Index height = 256;
  const Index blocks = (penalty_.size() + height - 1) / height;
  std::vector<Indices> found(task_count(static_cast<double>(penalty_.size() * along.size())));
  parallel_ranges(blocks, std::ssize(found), [&](Index task, Index begin, Index end) {
    Matrix estimates(height, along.cols());
    Vector reach(height);
    for (Index first = begin * height; first < std::min(end * height, penalty_.size()); first += height) {
      const Index count = std::min(height, penalty_.size() - first);
      estimates.setZero();
      simd::add_outer_products(
          {&images_(first, 0), images_.rows()}, along.data(), 1, along.rows(),
          {.data = estimates.data(), .stride = height, .m = count, .n = along.cols(), .depth = along.rows()});
      reach.setZero();
      for (Index k = 0; k < along.cols(); ++k) {
        simd::raise_to_reach(&estimates(0, k), doubt[k], &deviations_[first], reach.data(), count);
      }
      for (Index j = first; j < first + count; ++j) {
        const bool cleared = bounded && reach[j - first] <= penalty_.l1()[j];
        if (!cleared && set.slot(j) < 0 && !penalty_.is_held(j)) found[task].push_back(j);
      }
    }
  });
  for (std::size_t task = 1; task < found.size(); ++task)
    found[0].insert(found[0].end(), found[task].begin(), found[task].end());
  return std::move(found[0]);
}

void Screen::renew_basis(const Solved& solved) {
  // Gram and Schmidt with pivoting: each new direction is the largest part of any column that is still left out.
  const auto directions_of = [](Matrix left, Index most) {
    const double negligible = 1e-7 * left.colwise().norm().maxCoeff();
    Matrix directions(left.rows(), 0);
    Index pivot = 0;
    while (directions.cols() < most && left.colwise().norm().maxCoeff(&pivot) > negligible) {
      const Vector direction = left.col(pivot).normalized();
      for (Index k = 0; k < left.cols(); ++k) left.col(k) -= direction.dot(left.col(k)) * direction;
      directions.conservativeResize(Eigen::NoChange, directions.cols() + 1);
      directions.rightCols<1>() = direction;
    }
    return directions;
  };
  // The bound holds whether or not the basis is exactly orthonormal, since what is left out is measured.
  Matrix unit = solved.residuals;
  for (Index k = 0; k < unit.cols(); ++k) unit.col(k).normalize();
  const Matrix rotation = directions_of(inner_product(basis_, unit), kept_directions);
  const Matrix kept = product(basis_, rotation);
  const Matrix fresh = directions_of(unit - product(kept, inner_product(kept, unit)), directions_per_pass);
  if (fresh.cols() == 0) return;
  Matrix images(images_.rows(), kept.cols() + fresh.cols());
  images << product(images_, rotation), rows_.correlate(fresh);
  images_ = std::move(images);
  basis_.resize(Eigen::NoChange, images_.cols());
  basis_ << kept, fresh;
}

std::vector<Screen::Verdict> Screen::judge(WorkingSet& set, const Solved& solved, IndexSpan terms,
                                           const Matrix& correlations) const {
  const Index count = solved.lambdas.size();
  std::vector<Verdict> result(count);
  const Quadratic& quadratic = set.quadratic();
  const Index tasks = std::min(count, task_count(2.0 * static_cast<double>(correlations.size())));
  parallel_ranges(count, tasks, [&](Index, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const double rounding = gradient_rounding(quadratic.y_deviation(), solved.beta.col(k), quadratic.deviations());
      const double lambda = solved.lambdas[k];
      const double surely_screened = lambda - rounding / weakest_threshold_;
      for (Index row = 0; row < correlations.rows(); ++row) {
        const Index j = terms[row];
        const double g = correlations(row, k);
        if (std::max(g * rising_[j], g * falling_[j]) <= surely_screened || set.slot(j) >= 0) continue;
        const TermPenalty term = penalty_.at(j, lambda);
        const double size = std::max(term.upper > 0 ? g : -infinity, term.lower < 0 ? -g : -infinity);
        const double error = rounding * deviations_[j];
        if (const double excess = size + error - term.l1; excess > 2 * error) {
          result[k].violators.push_back(j);
        } else if (excess > 0) {
          result[k].shrinkage = std::max(result[k].shrinkage, excess / (size + error));
          result[k].dual_terms += excess * excess / (2 * term.l2);
        }
      }
    }
  });
  return result;
}

void Screen::record(const Vector& lambdas, const std::function<Vector(Index)>& correlations_of) {
  constexpr double least_spacing = 1.15;  // A slope over a shorter stretch would follow each kink.
  const Index last = lambdas.size() - 1;
  if (lambdas[last] > latest_.lambda) return;
  Index before = last;
  while (before >= 0 && lambdas[before] < least_spacing * lambdas[last]) --before;
  if (before >= 0) {
    earlier_ = {lambdas[before], correlations_of(before)};
  } else if (latest_.lambda >= least_spacing * lambdas[last]) {
    earlier_ = std::move(latest_);
  }
  latest_ = {lambdas[last], correlations_of(last)};
}

Vector Screen::entry_scores(double lambda) const {
  // Between the knots of a lasso path, correlations are linear in λ.
  const bool has_slope = std::isfinite(earlier_.lambda) && lambda < latest_.lambda && earlier_.lambda > latest_.lambda;
  const double ahead = has_slope ? (latest_.lambda - lambda) / (earlier_.lambda - latest_.lambda) : 0;
  const Vector& now = latest_.correlations;
  const Vector& before = has_slope ? earlier_.correlations : now;
  constexpr double least = std::numeric_limits<double>::min();
  const double per_lambda = 1 / std::max(lambda, least);
  const double per_latest = 1 / std::max(latest_.lambda, least);
  Vector result(now.size());
  for (Index j = 0; j < now.size(); ++j) {
    const double foreseen = (now[j] + ahead * (now[j] - before[j])) * per_lambda;
    const double present = now[j] * per_latest;
    result[j] = std::max(std::max(foreseen, present) * rising_[j], std::min(foreseen, present) * falling_[j]);
  }
  return result;
}

}  // namespace riata
