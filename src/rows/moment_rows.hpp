#pragma once

#include "rows/rows.hpp"

namespace riata {

/// Rows that have been summed into Moments.
class MomentRows final : public Rows {
 public:
  /// Makes the same rows afresh, for the rare fit that needs more digits than moments hold.
  using Reopen = std::function<std::unique_ptr<Rows>()>;

  /// `moments` are of the terms, their indicators and the targets.
  MomentRows(Moments moments, const Terms& terms, bool intercept, Reopen reopen = nullptr);

  [[nodiscard]] bool has_gram() const override { return true; }
  Matrix cross(IndexSpan left, IndexSpan right) override;
  Matrix gradients(Index target, IndexSpan columns, const Matrix& b) override;
  Errors errors(const Path& path, Index target, Metric metric) override;
  std::optional<Matrix> triangular_factor() override;
  std::optional<Residual> precise_residual(Index target, double intercept, const Vector& beta) override;
  std::unique_ptr<RowSums> row_sums(Index target) override;
  HoldOut hold_out(Index target, double share, std::uint64_t seed) override;
  Rows* unsummed() override;

 private:
  Marginals read_marginals() override;
  Moments read_moments() override;

  Moments moments_;
  Reopen reopen_;
  std::unique_ptr<Rows> rows_;
};

}  // namespace riata
