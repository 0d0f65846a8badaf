#pragma once

#include "penalty/elastic_net.hpp"

namespace riata {

/// Solves again in doubled precision, on a working set that grows until no other term objects. False, with the
/// solutions untouched, if the rows cannot be read again or the set would be too large.
bool refit_precisely(Rows& rows, Index target, const ElasticNet& penalty, double tolerance,
                     std::vector<Solution>& solutions);

}  // namespace riata
