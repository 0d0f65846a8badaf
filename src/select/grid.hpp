#pragma once

#include "fit/solve.hpp"

namespace riata {

/// The user's λ values for these rows, or else a falling geometric grid from where the first term enters.
/// `depth` multiplies the automatic grid's smallest value.
std::vector<double> make_grid(Rows& rows, Index target, double l1_ratio, const Options& options, double depth = 1);

/// The objective's mixes that cross-validation chooses among.
std::vector<double> mixes_of(const Options& options);

}  // namespace riata
