// What rows in memory do for any loss.
#include "design/sparse_design.hpp"
#include "design/tiled_pass.hpp"
#include "loss/loss.hpp"
#include "rows/memory_rows.hpp"

namespace riata {
namespace {

/// Those of a sample's rows. Empty stays empty.
Vector of_rows(const ConstVectorRef& values, const Sample& sample) {
  if (values.size() == 0 || sample.rows.empty()) return values.head(std::min(values.size(), sample.size));
  return values(sample.rows);
}

/// Some columns over the rows of a sample that has no weights. Dense ones lose their centres.
std::shared_ptr<const Design> compact_copy(const Design& design, const Sample& sample, const Vector& centre,
                                           IndexSpan terms) {
  if (!design.is_sparse()) {
    const auto values = std::make_shared<Matrix>(sample.size, std::ssize(terms));
    design.read_columns(sample, centre, terms, *values);
    return make_design(DenseMatrix::column_major(values->data(), values->rows(), values->cols()), values);
  }
  const Vector no_centre = Vector::Zero(design.cols());
  const CentredColumns x(*design.sparse(), sample, no_centre);
  Index stored = 0;
  for (const Index term : terms) stored += design.sparse()->by_columns().stored(term);
  SparseLines lines;
  lines.indices.reserve(stored);
  lines.values.reserve(stored);
  CentredColumns::Scratch scratch;
  for (const Index term : terms) lines.append(x.column(term, scratch).entries);
  return std::make_shared<SparseDesign>(Compressed(std::move(lines), sample.size), SparseMatrix::Order::csc);
}

}  // namespace

struct MemoryRows::KeptResponse {
  Family family;
  double power;
  Index target;
  Response response;
};

Response MemoryRows::response(const Loss& loss, Index target) const {
  const Vector weights = sample_.weights.size() > 0 ? sample_.weights : Vector::Ones(sample_.size);
  return loss.prepared({of_rows(data_.y.col(target), sample_), weights / sample_.total_weight(),
                        of_rows(data_.offset, sample_), of_rows(data_.event, sample_), of_rows(data_.strata, sample_)});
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
  if (data_.offset.size() > 0) eta.colwise() += of_rows(data_.offset, sample_);
  return eta;
}

std::vector<Rows::Evaluation> MemoryRows::evaluate(const Loss& loss, Index target, const Predictors& at) {
  const Index outputs = loss.outputs();
  const Index count = at.levels.size() / outputs;
  const Response& observed = kept_response(loss, target);
  const Sample unweighted{sample_.size, sample_.rows, {}};
  const Vector& centre = statistics().centre;
  const Index tasks = pass_tasks(design(), unweighted, at.levels.size());
  std::vector<std::vector<Loss::Sums>> sums(tasks, std::vector<Loss::Sums>(count));
  std::vector<Vector> level_gradients(tasks, Vector::Zero(at.levels.size()));
  const auto differentiate = [&](Index task, Index first, MatrixRef eta) {
    for (Index m = 0; m < count; ++m) {
      auto own = eta.middleCols(m * outputs, outputs);
      own.rowwise() += at.levels.segment(m * outputs, outputs).transpose();
      if (observed.offset.size() > 0) own.colwise() += observed.offset.segment(first, eta.rows());
      sums[task][m] += loss.differentiate(observed, first, own);
      level_gradients[task].segment(m * outputs, outputs) += own.colwise().sum();
    }
  };
  Matrix gradients;
  if (loss.is_sum()) {
    gradients =
        correlate_transformed(design(), unweighted, centre, has_large_offsets(), at.terms, at.slopes, differentiate);
  } else {
    Matrix eta = design().multiply(unweighted, centre, at.terms, at.slopes);
    differentiate(0, 0, eta);
    gradients = correlate_centred(design(), unweighted, centre, has_large_offsets(), eta);
  }
  count_pass();

  const double mean_offset = observed.offset.size() > 0 ? observed.weights.dot(observed.offset) : 0;
  std::vector<Evaluation> results;
  for (Index m = 0; m < count; ++m) {
    Loss::Sums all;
    Matrix gradient(1 + terms().count, outputs);
    gradient.row(0).setZero();
    for (Index task = 0; task < tasks; ++task) {
      all += sums[task][m];
      gradient.row(0) += level_gradients[task].segment(m * outputs, outputs);
    }
    gradient.bottomRows(terms().count) = gradients.middleCols(m * outputs, outputs);
    results.push_back(
        {all.value, std::move(gradient), all.peak_curvature, all.error_squares, all.pearson, mean_offset});
  }
  return results;
}

std::unique_ptr<Curvature> MemoryRows::curvature(const Loss& loss, Index target, const Predictors& at) {
  return loss.curvature(kept_response(loss, target), linear_predictors(design(), statistics().centre, at));
}

std::unique_ptr<Rows> MemoryRows::narrowed(IndexSpan terms) {
  const auto copy = std::make_shared<Dataset::Contents>();
  copy->design = compact_copy(design(), {sample_.size, sample_.rows, {}}, statistics().centre, terms);
  copy->terms.count = std::ssize(terms);
  copy->y.resize(sample_.size, data_.y.cols());
  for (Index t = 0; t < data_.y.cols(); ++t) copy->y.col(t) = of_rows(data_.y.col(t), sample_);
  copy->offset = of_rows(data_.offset, sample_);
  copy->event = of_rows(data_.event, sample_);
  copy->strata = of_rows(data_.strata, sample_);
  count_pass(static_cast<double>(terms.size()) / static_cast<double>(this->terms().count));
  auto rows =
      std::make_unique<MemoryRows>(*copy, Sample{.size = sample_.size, .weights = sample_.weights}, intercept());
  rows->filled_ = {copy, copy->design.get()};  // Which keeps all of the copy alive.
  rows->response_ = response_;
  return rows;
}

}  // namespace riata
