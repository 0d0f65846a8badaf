#pragma once

#include <span>
#include <vector>

#include "riata/dataset.hpp"
#include "riata/options.hpp"

namespace riata {

/// With `Family::automatic`: that the target's labels chose the family, or that another looks apt for its numbers.
/// A `Fit` has these among its own notices.
Notices family_notices(const Dataset& data, const Options& options);

/// The means, probabilities or relative risks of these linear predictors, which are laid out output after output.
std::vector<double> inverse_link(Family family, std::span<const double> predictors, Index outputs = 1);

}  // namespace riata
