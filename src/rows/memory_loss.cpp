// What rows in memory do for any loss.
#include "linalg/product.hpp"
#include "loss/loss.hpp"
#include "rows/memory_rows.hpp"

namespace riata {

struct MemoryRows::KeptResponse {
  Family family;
  double power;
  Index target;
  Response response;
};

Response MemoryRows::response(const Loss& loss, Index target) const {
  const auto own = [&](const ConstVectorRef& values) -> Vector {
    if (values.size() == 0 || sample_.rows.empty()) return values.head(std::min(values.size(), sample_.size));
    return values(sample_.rows);
  };
  const Vector weights = sample_.weights.size() > 0 ? sample_.weights : Vector::Ones(sample_.size);
  return loss.prepared({own(data_.y.col(target)), weights / sample_.total_weight(), own(data_.offset), own(data_.event),
                        own(data_.strata)});
}

const Response& MemoryRows::kept_response(const Loss& loss, Index target) {
  const double power = loss.options().power;
  if (!response_ || response_->family != loss.family() || response_->power != power || response_->target != target) {
    response_ = std::make_shared<const KeptResponse>(loss.family(), power, target, response(loss, target));
  }
  return response_->response;
}

Matrix MemoryRows::linear_predictors(const Design& design, const Vector& centre, const Predictors& at) const {
  Matrix eta = design.multiply({sample_.size, sample_.rows, {}}, centre, at.terms, at.slopes);
  eta.rowwise() += at.levels.transpose();
  if (data_.offset.size() == 0) return eta;
  eta.colwise() += sample_.rows.empty() ? Vector(data_.offset.head(sample_.size)) : Vector(data_.offset(sample_.rows));
  return eta;
}

std::vector<Rows::Evaluation> MemoryRows::evaluate(const Loss& loss, Index target, const Predictors& at) {
  const Index outputs = loss.outputs();
  const Response& observed = kept_response(loss, target);
  // Each η gives way to its derivative, scaled as `correlate` expects of a residual.
  Matrix eta = linear_predictors(design(), statistics().centre, at);
  const Vector scale = statistics().weight * sample_.roots().cwiseInverse();
  const double mean_offset = observed.offset.size() > 0 ? observed.weights.dot(observed.offset) : 0;
  std::vector<Evaluation> results;
  for (Index first = 0; first < eta.cols(); first += outputs) {
    auto own = eta.middleCols(first, outputs);
    const Loss::Sums found = loss.differentiate(observed, 0, own);
    results.push_back({found.value, Matrix(1 + terms().count, outputs), found.peak_curvature, found.error_squares,
                       found.pearson, mean_offset});
    results.back().gradient.row(0) = own.colwise().sum();
    own.array().colwise() *= scale.array();
  }
  const Matrix gradients = correlate(eta);
  for (Index m = 0; m < std::ssize(results); ++m) {
    results[m].gradient.bottomRows(terms().count) = gradients.middleCols(m * outputs, outputs);
  }
  return results;
}

std::unique_ptr<Curvature> MemoryRows::curvature(const Loss& loss, Index target, const Predictors& at) {
  return loss.curvature(kept_response(loss, target), linear_predictors(design(), statistics().centre, at));
}

Matrix MemoryRows::hessian(const Loss& loss, Index target, const Predictors& at, IndexSpan coefficients,
                           double /*share*/) {
  const Index outputs = loss.outputs();
  const std::unique_ptr<Curvature> second = curvature(loss, target, at);
  Indices terms(coefficients.begin(), coefficients.end());
  Indices classes = index_range(0, outputs);
  for (Index& term : terms) {
    classes.push_back(term % outputs);
    term /= outputs;
  }
  Matrix x = Matrix::Ones(sample_.size, std::ssize(classes));
  if (!terms.empty())
    design().read_columns({sample_.size, sample_.rows, {}}, statistics().centre, terms, x.rightCols(std::ssize(terms)));
  const Matrix scaled = x.cwiseProduct(second->diagonal(Eigen::all, classes));
  Matrix result = inner_product(x, scaled);
  for (Index a = 0; a < result.rows(); ++a) {
    for (Index b = 0; b < result.rows(); ++b) result(a, b) *= classes[a] == classes[b] ? 1 : 0;
  }
  const Matrix shared = outputs > 1 ? Matrix(x.cwiseProduct(second->coupling(Eigen::all, classes))) : second->pooled(x);
  return result - riata::gram(Operand::of(shared));
}

std::unique_ptr<Rows> MemoryRows::narrowed(IndexSpan terms) { return Rows::narrowed(terms); }

}  // namespace riata
