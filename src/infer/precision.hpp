#pragma once

#include <memory>

#include "riata/model.hpp"

namespace riata {

/// What the intervals of an exact, unbounded and unpenalised model need, where its solver has not left that: for a
/// family with a link, and for least squares with filled cells. It is that of the complete rows, or null.
std::shared_ptr<const CovarianceFactor> measure_precision(const Dataset& data, const Model& model);

}  // namespace riata
