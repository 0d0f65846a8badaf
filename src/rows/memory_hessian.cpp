// The Hessian of any loss, from rows in memory: weighted Gram matrices.
#include "base/hash.hpp"
#include "linalg/product.hpp"
#include "loss/loss.hpp"
#include "rows/memory_rows.hpp"

namespace riata {
namespace {

/// About this share of a sample, in runs that are cheap to read and that follow no period of the rows.
Sample thinned(const Sample& sample, double share) {
  constexpr Index run = 32;
  constexpr std::uint64_t draws = 1024;
  Sample part;
  std::vector<double> weights;
  for (Index first = 0; first < sample.size; first += run) {
    if (first > 0 && static_cast<double>(stable_hash(first) % draws) >= share * draws) continue;
    for (Index i = first; i < std::min(first + run, sample.size); ++i) {
      part.rows.push_back(sample.row(i));
      weights.push_back(sample.weight(i));
    }
  }
  part.size = std::ssize(weights);
  part.weights = as_vector(weights);
  return part;
}

/// The rows with h > 0, weighted by it.
Sample weighted_by(const Sample& sample, const Vector& h) {
  if (h.minCoeff() > 0) return {sample.size, sample.rows, h};
  Sample part{.weights = Vector((h.array() > 0).count())};
  for (Index i = 0; i < sample.size; ++i) {
    if (!(h[i] > 0)) continue;
    part.rows.push_back(sample.row(i));
    part.weights[part.size++] = h[i];
  }
  return part;
}

/// Σ w·u·vᵀ over a sample, where u and v are 1 and then some centred terms.
Matrix products(const Design& design, const Sample& sample, const Vector& centre, IndexSpan left, IndexSpan right) {
  const Index rows = std::ssize(left);
  const Index columns = std::ssize(right);
  Matrix result = Matrix::Zero(1 + rows, 1 + columns);
  if (sample.size == 0) return result;
  const double weight = result(0, 0) = sample.total_weight();
  const bool symmetric = std::ranges::equal(left, right);
  // Moments take one reading and half the products, but of all the terms.
  const Index wanted = symmetric ? rows * columns * 3 / 2 : rows * columns * 2;
  if (rows > 0 && wanted >= design.cols() * design.cols()) {
    const Moments moments = std::move(design.moments({&sample, 1}, Matrix(design.rows(), 0))[0]);
    const Vector shift = moments.mean - centre;
    result.col(0).tail(rows) = weight * shift(left);
    result.row(0).tail(columns) = weight * shift(right);
    result.bottomRightCorner(rows, columns) = moments.scatter(left, right);
    for (Index k = 0; k < columns; ++k) result.col(1 + k).tail(rows) += shift[right[k]] * result.col(0).tail(rows);
    return result;
  }
  const auto sums = [&](IndexSpan terms) -> Vector {
    return terms.empty() ? Vector() : Vector(design.correlate_columns(sample, centre, terms, sample.roots()));
  };
  result.col(0).tail(rows) = sums(left);
  result.row(0).tail(columns) = symmetric ? Vector(result.col(0).tail(rows)) : sums(right);
  if (rows * columns > 0) result.bottomRightCorner(rows, columns) = design.cross(sample, centre, left, right);
  return result;
}

/// R·[1 X], for the part of a Hessian that joins the rows. A few columns are read at a time.
Matrix pooled_columns(const Design& design, const Sample& sample, const Vector& centre, const Curvature& curvature,
                      IndexSpan terms) {
  constexpr Index at_once = 32;
  const Matrix level = curvature.pooled(Vector::Ones(sample.size));
  Matrix result(level.rows(), 1 + std::ssize(terms));
  result.col(0) = level;
  for (Index first = 0; first < std::ssize(terms); first += at_once) {
    Matrix columns(sample.size, std::min(at_once, std::ssize(terms) - first));
    design.read_columns({sample.size, sample.rows, {}}, centre, terms.subspan(first, columns.cols()), columns);
    result.middleCols(1 + first, columns.cols()) = curvature.pooled(columns);
  }
  return result;
}

}  // namespace

Matrix MemoryRows::hessian(const Loss& loss, Index target, const Predictors& at, IndexSpan coefficients, double share) {
  const Index outputs = loss.outputs();
  const Vector& centre = statistics().centre;
  std::optional<MemoryRows> part;
  if (share < 1 && loss.is_sum()) part.emplace(data_, thinned(sample_, share), intercept());
  const Sample& sample = part ? part->sample_ : sample_;
  const std::unique_ptr<Curvature> second =
      part ? loss.curvature(part->response(loss, target), part->linear_predictors(design(), centre, at))
           : curvature(loss, target, at);

  std::vector<Indices> terms_of(outputs);
  std::vector<Indices> places_of(outputs);
  for (Index k = 0; k < outputs; ++k) places_of[k] = {k};
  for (Index c = 0; c < std::ssize(coefficients); ++c) {
    terms_of[coefficients[c] % outputs].push_back(coefficients[c] / outputs);
    places_of[coefficients[c] % outputs].push_back(outputs + c);
  }
  Matrix result(outputs + std::ssize(coefficients), outputs + std::ssize(coefficients));
  for (Index k = 0; k < outputs; ++k) {
    for (Index l = 0; l <= k; ++l) {
      // Between two outputs the second derivatives are negative.
      Vector h = outputs > 1 ? Vector(second->coupling.col(k).cwiseProduct(second->coupling.col(l))) : Vector();
      if (l == k) h = outputs > 1 ? Vector(second->diagonal.col(k) - h) : Vector(second->diagonal);
      const Matrix block =
          (l == k ? 1 : -1) * products(design(), weighted_by(sample, h), centre, terms_of[k], terms_of[l]);
      result(places_of[k], places_of[l]) = block;
      if (l != k) result(places_of[l], places_of[k]) = block.transpose();
    }
  }
  if (!loss.is_sum())
    result -= riata::gram(Operand::of(pooled_columns(design(), sample, centre, *second, terms_of[0])));
  count_pass(share);
  return result;
}

}  // namespace riata
