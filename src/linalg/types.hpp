#pragma once

#include <Eigen/Core>
#include <limits>
#include <span>
#include <vector>

#include "riata/matrix.hpp"

namespace riata {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using VectorRef = Eigen::Ref<Vector>;
using MatrixRef = Eigen::Ref<Matrix>;
using ConstVectorRef = Eigen::Ref<const Vector>;
using ConstMatrixRef = Eigen::Ref<const Matrix>;
using Indices = std::vector<Index>;
using IndexSpan = std::span<const Index>;

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

inline Eigen::Map<const Vector> as_vector(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

inline std::vector<double> to_std(const ConstVectorRef& values) { return {values.begin(), values.end()}; }

/// begin, begin + 1, ..., end − 1.
inline Indices index_range(Index begin, Index end) {
  Indices indices(end - begin);
  for (Index i = begin; i < end; ++i) indices[i - begin] = i;
  return indices;
}

}  // namespace riata
