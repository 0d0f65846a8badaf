#pragma once

#include "penalty/elastic_net.hpp"
#include "solve/stochastic/risk.hpp"

namespace riata::descent {

/// What `Start::automatic` stands for in least squares, on these rows at this λ.
Start choose_start(Rows& rows, Index target, const ElasticNet& penalty, double lambda);

/// The coefficients of a start other than the automatic one, unless the options give their own. They may break bounds.
Vector starting_point(Rows& rows, Index target, const Risk& risk, double lambda, Start start, const Options& options);

}  // namespace riata::descent
