#include "model/outcomes.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/run.hpp"
#include "loss/metrics.hpp"
#include "model/baseline.hpp"
#include "model/model.hpp"

namespace riata {
namespace {

constexpr Index rows_per_block = 4096;
constexpr double work_per_value = 20;  // That of an exponential.

void check_survival(const Model& model, std::span<const double> times) {
  if (model.family != Family::cox)
    fail("survival curves need a cox model, and this one is {}", family_name(model.family));
  if (!model.baseline)
    fail("the model has no baseline hazard, and so no survival curves: it was made without its training rows");
  if (times.empty()) fail("a survival curve needs at least one time");
  if (as_vector(times).hasNaN()) fail("a time of the survival curve is NaN");
}

}  // namespace

Outcomes::Outcomes(const Model& model, const PredictOptions& options)
    : model_(&model), kind_(options.kind), times_(options.times) {
  checked_encoding(model);
  if (kind_ == PredictionKind::label && !has_classes(model.family))
    fail("only a binomial or multinomial model predicts a class, and this one is {}", family_name(model.family));
  if (kind_ == PredictionKind::survival) check_survival(model, times_);
  if (kind_ != PredictionKind::survival && !times_.empty()) fail("times are only for a survival curve");
}

std::vector<std::string> Outcomes::names() const {
  std::vector<std::string> names;
  if (kind_ == PredictionKind::survival) {
    for (const double time : times_) names.push_back(fmt::format("survival_{}", time));
  } else if (kind_ != PredictionKind::label && model_->outputs() > 1) {
    for (Index k = 0; k < model_->outputs(); ++k) names.push_back("prediction_" + class_name(*model_, k));
  } else {
    names.emplace_back("prediction");
  }
  return names;
}

std::vector<double> Outcomes::of(const Matrix& eta, IndexSpan strata) const {
  const Index columns = std::ssize(names());
  std::vector<double> values(eta.rows() * columns);
  Eigen::Map<Matrix> by_row(values.data(), columns, eta.rows());
  parallel_ranges(
      eta.rows(), task_count(work_per_value * static_cast<double>(values.size())), [&](Index, Index begin, Index end) {
        for (Index first = begin; first < end; first += rows_per_block) {
          const Index rows = std::min(rows_per_block, end - first);
          by_row.middleCols(first, rows) =
              of_block(eta.middleRows(first, rows), strata.empty() ? strata : strata.subspan(first, rows)).transpose();
          checkpoint();
        }
      });
  return values;
}

Matrix Outcomes::of_block(const ConstMatrixRef& eta, IndexSpan strata) const {
  if (kind_ == PredictionKind::link) return eta;
  if (kind_ == PredictionKind::mean) return means_of(*model_, eta);
  if (kind_ == PredictionKind::label) {
    return Matrix::NullaryExpr(eta.rows(), 1, [&](Index row, Index) {
      Index best = eta(row, 0) > 0 ? 1 : 0;
      if (eta.cols() > 1) eta.row(row).maxCoeff(&best);
      return static_cast<double>(best);
    });
  }
  return Matrix::NullaryExpr(eta.rows(), std::ssize(times_), [&](Index row, Index column) {
    return model_->baseline->strata[strata.empty() ? 0 : strata[row]].survival(eta(row, 0), times_[column]);
  });
}

}  // namespace riata
