#pragma once

#include <string>
#include <vector>

#include "linalg/types.hpp"
#include "riata/model.hpp"

namespace riata {

/// Turns linear predictors into the kind of prediction that was asked for.
class Outcomes {
 public:
  /// Throws unless the model, which must outlive it, is sound and has that kind.
  Outcomes(const Model& model, const PredictOptions& options);

  /// As `Predictor::names`.
  [[nodiscard]] std::vector<std::string> names() const;
  /// As `Predictions::values`. `strata` has each row's position in the baseline hazard, or is empty for the first.
  [[nodiscard]] std::vector<double> of(const Matrix& eta, IndexSpan strata) const;

 private:
  [[nodiscard]] Matrix of_block(const ConstMatrixRef& eta, IndexSpan strata) const;

  const Model* model_;
  PredictionKind kind_;
  std::vector<double> times_;
};

}  // namespace riata
