#pragma once

#include "penalty/elastic_net.hpp"

namespace riata {

enum class Remedy : std::uint8_t {
  none,   ///< The coefficients stay as they are.
  refit,  ///< A solution that rounding has held back is solved again from the rows, in doubled precision.
};

/// Has the last word on the certificates of a least-squares path. Afterwards `converged` is true of no wrong answer.
///
/// It costs nothing unless some terms are unpenalised, or a solver has met the limit of its digits. Such solutions are
/// certified again, with a bound on the Newton step that is left and with the loss from the rows. Any that still falls
/// short gets the remedy, and failing that `Status::precision_limit`.
void vouch(Rows& rows, Index target, const ElasticNet& penalty, const SolverOptions& options, Remedy remedy,
           Path& path);

}  // namespace riata
