#pragma once

#include <cstdint>

#include "riata/summary.hpp"

namespace riata::cli {

enum class Criterion : std::uint8_t { cross_validation, aic, bic, leave_one_out, gcv };

/// The λ that a criterion without folds prefers.
struct Choice {
  double lambda = 0;
  bool converged = true;
  Summary::Section reason;
  Summary::Section path;
};

Choice choose_lambda(const Dataset& data, Criterion criterion, const Options& options);

}  // namespace riata::cli
