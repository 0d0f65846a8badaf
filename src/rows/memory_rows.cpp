#include "rows/memory_rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/run.hpp"
#include "design/missing.hpp"
#include "design/row_sums.hpp"
#include "design/sparse_design.hpp"
#include "design/tiled_pass.hpp"
#include "rows/sparse_terms.hpp"

namespace riata {
namespace {

Rows::Shape shape_of(const Dataset::Contents& data, const Sample& sample) {
  const double share = static_cast<double>(sample.size) / static_cast<double>(std::max<Index>(data.design->rows(), 1));
  return {.rows = sample.size,
          .targets = data.y.cols(),
          .stored = share * static_cast<double>(data.design->stored()),
          .layout = data.design->layout()};
}

}  // namespace

std::shared_ptr<const Design> filled_design(const Dataset::Contents& data, const Vector& fill) {
  return data.terms.incomplete.empty() ? data.design : data.design->filled(fill);
}

std::vector<Moments> raw_moments(const Dataset::Contents& data, std::span<const Sample> samples, bool with_targets) {
  const Matrix none(data.y.rows(), 0);
  std::vector<Moments> moments = self_filled_moments(*data.design, data.terms, samples, with_targets ? data.y : none);
  for (std::size_t s = 0; s < samples.size(); ++s) {
    const bool finite = moments[s].scatter.diagonal().allFinite() && moments[s].mean.cwiseAbs2().allFinite();
    if (!finite) reject_values(*filled_design(data, placeholders(data.terms)), samples[s]);
  }
  return moments;
}

MemoryRows::MemoryRows(const Dataset::Contents& data, bool intercept)
    : MemoryRows(data, Sample::of(data.design->rows(), data.weights), intercept) {}

MemoryRows::MemoryRows(const Dataset::Contents& data, Sample sample, bool intercept)
    : Rows(data.terms, shape_of(data, sample), intercept), data_(data), sample_(std::move(sample)) {
  if (sample_.size == 0) fail("there are no rows of positive weight");
}

MemoryRows::MemoryRows(const Dataset::Contents& data, Sample sample, Statistics whole)
    : MemoryRows(data, std::move(sample), true) {
  filled_ = filled_design(data, whole.mean);
  whole.weight = sample_.total_weight();
  adopt(std::move(whole));
}

const Design& MemoryRows::design() {
  if (filled_) return *filled_;
  const bool complete = terms().incomplete.empty();
  filled_ = filled_design(data_, complete ? Vector() : observed_cells(*data_.design, terms(), sample_).mean);
  count_pass(static_cast<double>(terms().incomplete.size()) / static_cast<double>(std::max<Index>(terms().count, 1)));
  return *filled_;
}

Marginals MemoryRows::read_marginals() {
  Marginals marginals = design().marginals(sample_, data_.y);
  count_pass();
  if (!marginals.squares.allFinite() || !marginals.mean.cwiseAbs2().allFinite()) reject_values(design(), sample_);
  return marginals;
}

Moments MemoryRows::read_moments() {
  Moments raw = std::move(raw_moments(data_, {&sample_, 1}, shape().targets <= most_summed_targets)[0]);
  count_pass();
  return without_indicators(std::move(raw));
}

Vector MemoryRows::centred_target(Index target) {
  return sample_.shifted(data_.y.col(target), statistics().y_centre.segment(target, 1));
}

Matrix MemoryRows::multiply(IndexSpan columns, const Matrix& b) {
  return design().multiply(sample_, statistics().centre, columns, b);
}

Matrix MemoryRows::correlate_columns(IndexSpan columns, const Matrix& r) {
  count_pass(static_cast<double>(columns.size()) / static_cast<double>(terms().count));
  return design().correlate_columns(sample_, statistics().centre, columns, r / statistics().weight);
}

Matrix MemoryRows::row_gram(const Vector& scale) {
  count_pass();
  return design().row_gram(sample_, statistics().centre, scale);
}

void MemoryRows::read_columns(IndexSpan columns, MatrixRef out) {
  design().read_columns(sample_, statistics().centre, columns, out);
}

SparseTerms MemoryRows::sparse_columns(IndexSpan columns) {
  const CentredColumns x(*design().sparse(), sample_, statistics().centre);
  SparseTerms result{std::vector<SparseLine>(columns.size()), Vector(columns.size())};
  CentredColumns::Scratch scratch;
  Indices copied;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    const auto [line, offset] = x.column(columns[k], scratch);
    result.lines[k] = line;
    result.offsets[k] = offset;
    if (!scratch.holds(line)) continue;
    result.own.append(line);
    copied.push_back(k);
  }
  for (Index c = 0; c < result.own.size(); ++c) result.lines[copied[c]] = result.own[c];
  return result;
}

Matrix MemoryRows::correlate(const Matrix& r) {
  const Statistics& stats = statistics();
  count_pass();
  return correlate_centred(design(), sample_, stats.centre, has_large_offsets(), r / stats.weight);
}

Matrix MemoryRows::cross(IndexSpan left, IndexSpan right) {
  if (has_gram()) return gram()(left, right);
  const Statistics& stats = statistics();
  count_pass(static_cast<double>(left.size()) / static_cast<double>(terms().count));
  return design().cross(sample_, stats.centre, left, right) / stats.weight;
}

Matrix MemoryRows::gradients(Index target, IndexSpan columns, const Matrix& b) {
  if (has_gram()) return gradients_from_gram(target, columns, b);
  Matrix r = multiply(columns, b);
  r.colwise() -= centred_target(target);
  return correlate(r);
}

std::unique_ptr<RowSums> MemoryRows::row_sums(Index target) { return row_sums(target, sample_); }

std::unique_ptr<RowSums> MemoryRows::row_sums(Index target, const Sample& sample) {
  const Statistics& stats = statistics();
  return std::make_unique<RowSums>(design(), sample, stats.centre, data_.y.col(target).data(), stats.y_centre[target],
                                   data_.offset.size() > 0 ? data_.offset.data() : nullptr);
}

Vector MemoryRows::centres() {
  Vector both(terms().count + shape().targets);
  both << statistics().centre, statistics().y_centre;
  return both;
}

std::optional<Matrix> MemoryRows::triangular_factor() {
  count_pass();
  return riata::triangular_factor(design(), sample_, centres(), data_.y) / std::sqrt(statistics().weight);
}

std::optional<DoubledMatrix> MemoryRows::precise_products(Index target, IndexSpan terms) {
  count_pass();
  return precise_product_sums(design(), sample_, centres(), data_.y, target, terms);
}

std::optional<Rows::Residual> MemoryRows::precise_residual(Index target, double intercept, const Vector& beta) {
  const Statistics& stats = statistics();
  count_pass();
  const Residual sums = precise_residual_sums(design(), sample_, stats.centre, data_.y.col(target), intercept, beta);
  return Residual{sums.correlations / stats.weight, sums.mean / stats.weight, sums.mean_square / stats.weight};
}

}  // namespace riata
