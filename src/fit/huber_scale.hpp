#pragma once

#include "solve/task.hpp"

namespace riata {

/// Huber's proposal 2 (1964): the σ at which the residuals of a pilot fit, clipped at kσ, have the mean square that
/// normal ones would. The pilot has that threshold itself. It has no penalty where rows are plenty, and is else the
/// lasso at the universal λ (Sun and Zhang, 2012), so σ depends on the rows alone.
double robust_scale(Rows& rows, Index target, double k);

/// The σ that minimises (1/W) Σ w (σ/2 + huber(r; kσ)/σ) + λ·penalty together with the coefficients (Owen, 2007).
/// They are then those of the threshold kσ and the strength λσ.
double joint_scale(Rows& rows, Index target, double k, const Penalty& penalty, double lambda);

}  // namespace riata
