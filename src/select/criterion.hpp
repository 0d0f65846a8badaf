#pragma once

#include "riata/fit.hpp"

namespace riata {

/// Fits the grid on all rows into `result`, which gets no curves, and chooses there by `options.validation.criterion`.
Choice choose_by_criterion(const Dataset& data, const Options& options, CrossValidation& result);

/// Throws `Error` unless λ is to be chosen on folds. `job` is the subject of its message.
void require_folds(const Options& options, std::string_view job);

}  // namespace riata
