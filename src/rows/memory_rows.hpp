#pragma once

#include "rows/rows.hpp"
#include "table/dataset.hpp"

namespace riata {

struct Response;

/// Some rows of a Dataset in memory, with their own centres and fill values. The Dataset must outlive it.
class MemoryRows final : public Rows {
 public:
  /// All the rows of positive weight.
  MemoryRows(const Dataset::Contents& data, bool intercept);
  MemoryRows(const Dataset::Contents& data, Sample sample, bool intercept);
  /// One block of a stream, centred and filled as all its rows are. Only the weight of `whole` gives way to its own.
  MemoryRows(const Dataset::Contents& data, Sample sample, Statistics whole);

  /// The terms alone, with missing cells filled from these rows.
  const Design& design();
  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const Dataset::Contents& data() const { return data_; }
  /// What a loss needs of these rows.
  [[nodiscard]] Response response(const Loss& loss, Index target) const;
  /// η, offset included, with a row for each of these. The design is the data's, with its missing cells filled.
  [[nodiscard]] Matrix linear_predictors(const Design& design, const Vector& centre, const Predictors& at) const;

  Matrix cross(IndexSpan left, IndexSpan right) override;
  Matrix gradients(Index target, IndexSpan columns, const Matrix& b) override;
  std::vector<Evaluation> evaluate(const Loss& loss, Index target, const Predictors& at) override;
  Matrix hessian(const Loss& loss, Index target, const Predictors& at, IndexSpan coefficients, double share) override;
  Errors errors(const Path& path, Index target, Metric metric) override;
  std::optional<Matrix> triangular_factor() override;
  std::optional<Residual> precise_residual(Index target, double intercept, const Vector& beta) override;
  std::unique_ptr<RowSums> row_sums(Index target) override;
  HoldOut hold_out(Index target, double share, std::uint64_t seed) override;
  std::optional<DoubledMatrix> precise_products(Index target, IndexSpan terms) override;

  std::unique_ptr<Rows> narrowed(IndexSpan terms) override;
  std::unique_ptr<Curvature> curvature(const Loss& loss, Index target, const Predictors& at) override;
  Vector root_weights() override { return sample_.roots(); }
  Vector centred_target(Index target) override;
  Matrix multiply(IndexSpan columns, const Matrix& b) override;
  Matrix correlate(const Matrix& r) override;
  Matrix correlate_columns(IndexSpan columns, const Matrix& r) override;
  Matrix row_gram(const Vector& scale) override;
  void read_columns(IndexSpan columns, MatrixRef out) override;
  SparseTerms sparse_columns(IndexSpan columns) override;
  DoubledMatrix precise_columns(IndexSpan columns) override;

 private:
  Marginals read_marginals() override;
  Moments read_moments() override;
  /// Of the terms, then of the targets.
  Vector centres();
  /// `response`, kept for the passes of one fit.
  const Response& kept_response(const Loss& loss, Index target);
  /// Of any rows of the data, with the centres and fill values of these.
  std::unique_ptr<RowSums> row_sums(Index target, const Sample& sample);

  const Dataset::Contents& data_;
  Sample sample_;
  std::shared_ptr<const Design> filled_;
  struct KeptResponse;
  std::shared_ptr<const KeptResponse> response_;
};

/// The moments over each sample that `MomentRows` takes. NaN and infinite values are refused here.
std::vector<Moments> raw_moments(const Dataset::Contents& data, std::span<const Sample> samples,
                                 bool with_targets = true);

/// The design of the terms alone, with missing cells at `fill`.
std::shared_ptr<const Design> filled_design(const Dataset::Contents& data, const Vector& fill);

/// The next three serve rows that come in blocks, with centres from all of them: results of blocks combine.

/// R with RᵀR = [X̃ ỹ]ᵀ[X̃ ỹ], for a centre of the terms and targets. Blocks merge by `stack_triangular`.
Matrix triangular_factor(const Design& design, const Sample& sample, const Vector& centre, const Matrix& y);

/// Those of `Rows::precise_products`, for a centre of the terms and targets. Blocks merge by adding.
DoubledMatrix precise_product_sums(const Design& design, const Sample& sample, const Vector& centre, const Matrix& y,
                                   Index target, IndexSpan terms);

/// Sums where `Rows::Residual` has means. `rounding` gets what was rounded off the correlations and then the mean.
Rows::Residual precise_residual_sums(const Design& design, const Sample& sample, const Vector& centre,
                                     const ConstVectorRef& y, double intercept, const Vector& beta,
                                     Vector* rounding = nullptr);

}  // namespace riata
