#include "infer/equations.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/run.hpp"
#include "infer/row_map.hpp"
#include "linalg/lapack.hpp"

namespace riata {
namespace {

/// For each output, a map from a row to the coordinates of its linear predictor.
class OutputMaps {
 public:
  OutputMaps(MemoryRows& view, const Indices& terms, const Matrix& whitening, RowDerivatives rows)
      : unweighted_{view.sample().size, view.sample().rows, {}}, rows_(std::move(rows)) {
    const Index side = std::ssize(terms) + 1;
    for (Index top = 0; top < whitening.rows(); top += side) {
      maps_.emplace_back(view.design(), unweighted_, view.statistics().centre, terms, whitening.middleRows(top, side));
    }
  }

  /// The leverage is the mean eigenvalue of the row's block of the hat matrix.
  [[nodiscard]] Scores at(IndexSpan positions) const {
    constexpr double rounding = 1e-8;
    const Index count = std::ssize(positions);
    const Index outputs = std::ssize(maps_);
    Scores result{Matrix::Zero(maps_[0].width(), count), Vector::Ones(count), Vector::Zero(count)};
    Matrix mean = result.directions;
    for (Index k = 0; k < outputs; ++k) {
      const Matrix z = maps_[k].at(positions);
      const Vector scores = rows_.scores.col(k)(positions);
      result.leverage += rows_.diagonal.col(k)(positions).cwiseProduct(z.colwise().squaredNorm().transpose());
      if (rows_.coupling.cols() == 0) return {z, scores, snap_leverage(result.leverage, rounding)};
      result.directions += z * scores.asDiagonal();
      mean += z * rows_.coupling.col(k)(positions).asDiagonal();
    }
    result.leverage -= mean.colwise().squaredNorm();
    result.leverage = snap_leverage(result.leverage.cwiseMax(0) / static_cast<double>(outputs - 1), rounding);
    return result;
  }

 private:
  Sample unweighted_;
  RowDerivatives rows_;
  std::vector<RowMap> maps_;
};

}  // namespace

Index Equations::tasks() const {
  const double work = static_cast<double>(rows) * static_cast<double>(to_coefficients.size());
  return std::min(task_count(work), 1 + rows / RowMap::block_rows);
}

void Equations::for_each_block(const std::function<void(Index, Index, const Scores&)>& visit) const {
  for_each_row_block(rows, tasks(),
                     [&](Index task, Index first, Index last) { visit(task, first, at(index_range(first, last))); });
}

Vector snap_leverage(const Vector& leverage, double rounding) {
  return (leverage.array() > 1 - rounding).select(1, leverage);
}

Information::Information(const Matrix& information, const Vector& ridge, const Indices& free, const Vector& scales)
    : whitening(scales.size(), 0) {
  // Per unit of weight and on standardised terms, the curvatures of these losses are of order 1 or less.
  constexpr double flat = 1e-12;
  constexpr double least_part = 1e-8;  // Of a flat direction's squared length.
  if (free.empty()) return;
  const Vector units = scales(free).cwiseInverse();
  Matrix vectors = information;
  vectors.diagonal() += ridge;
  vectors = units.asDiagonal() * vectors * units.asDiagonal();
  const Vector values = symmetric_eigen(vectors);
  const Index rank = (values.array() > flat * std::max(values.maxCoeff(), 1.0)).count();
  whitening.setZero(scales.size(), rank);
  whitening(free, Eigen::all) =
      units.asDiagonal() * vectors.rightCols(rank) * values.tail(rank).cwiseSqrt().cwiseInverse().asDiagonal();
  parameters = static_cast<double>(rank);
  for (Index k = 0; k < std::ssize(free); ++k) {
    parameters -= ridge[k] * whitening.row(free[k]).squaredNorm();
    if (vectors.row(k).head(values.size() - rank).squaredNorm() > least_part) uninformed.push_back(free[k]);
  }
}

Equations equations_of(MemoryRows& view, const Indices& terms, const Information& information, RowDerivatives rows) {
  const Index count = std::ssize(terms);
  const Eigen::RowVectorXd centre = view.statistics().centre(terms);
  Matrix map = information.whitening;
  for (Index top = 0; top < map.rows(); top += count + 1) map.row(top + count) -= centre * map.middleRows(top, count);
  const auto maps = std::make_shared<const OutputMaps>(view, terms, information.whitening, std::move(rows));
  return {std::move(map), [maps](IndexSpan positions) { return maps->at(positions); }, view.sample().size};
}

}  // namespace riata
